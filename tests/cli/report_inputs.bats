#!/usr/bin/env bats
# mb report on files that are not plain results.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    RESULT=$ROOT/tests/samples/result-1.json
}

@test "a recording, a comparison and perf's output are each called by their name" {
    gzip <"$ROOT/tests/samples/recording-v1.jsonl" >recording.gz
    refuses "recording.gz is a recording, not a result; open it with mb summary" report recording.gz
    mb compare --json "$RESULT" "$RESULT" >verdict.json
    refuses "verdict.json is a comparison" report verdict.json
    refuses "mb report --perf" report "$ROOT/tests/samples/perf/zen4.txt"
    mb fingerprint -o machine.tar.gz >/dev/null
    refuses "that mb fingerprint wrote" report machine.tar.gz
    gzip <"$RESULT" >result.json.gz
    diff <(mb report result.json.gz) <(mb report "$RESULT")
}

@test "a comparison among a folder's results is left out, with a note" {
    mkdir runs
    cp "$RESULT" runs/a.json
    mb compare --json "$RESULT" "$RESULT" >runs/verdict.json
    mb doctor --json >runs/doctor.json || true
    mb events --json >runs/events.json
    run -0 --separate-stderr mb report runs
    [[ $output == "$(mb report "$RESULT")" ]]
    says "$stderr" "left out runs/verdict.json: it is a comparison" \
        "doctor.json: it is the output of mb doctor" "events.json: it is the output of mb events"
    mb compare runs "$RESULT"
}

# padded COUNT: a result with that many empty objects.
padded() {
    printf '{"schema": "mb/1", "results": [], "note": "\\"{[,\\\\", "padding": ['
    yes '{},' | head -n "$1" | tr -d '\n'
    echo '{}]}'
}

@test "a file of millions of empty objects is refused before it is parsed" {
    need_plain_build
    padded 2100000 >big.json
    limited() { (ulimit -v 150000 && "$MB" report "$1"); }
    run -2 limited big.json
    says "$output" "more than the limit of 2,000,000 objects"
    padded 1500000 >big.json
    run -3 limited big.json
    says "$output" "out of memory"
}

@test "characters that XML forbids reach neither a page nor a JUnit report" {
    jq '"\uffff\ufffe\u0001" as $odd | (.machine.hostname, .machine.cpu.model, .command[-1],
        .results[].name) += $odd | .tags = {($odd): $odd} |
        .results[].warnings += [{code: $odd, message: $odd}]' "$RESULT" >odd.json
    mb report odd.json "$RESULT" --html page.html
    mb compare odd.json odd.json --format junit >junit.xml
    "$PYTHON" -c 'import re, xml.etree.ElementTree as tree
tree.parse("junit.xml")
page = open("page.html", encoding="utf-8").read()
assert "\ufffd" in page and not re.search("[\uffff\ufffe\x01]", page)'
}

@test "an interval that is wider than its figure is called noisy, and not given as a percentage" {
    jq '.results[].metrics[] |= if .value > 0 then .ci95 = [.value / 2, .value * 30] else . end' \
        "$RESULT" >wide.json
    for format in text markdown; do
        run -0 mb report --format "$format" wide.json
        [[ $output == *noisy* && ! $output =~ ±[0-9]{3} ]]
    done
}
