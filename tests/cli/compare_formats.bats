#!/usr/bin/env bats
# What mb compare writes for CI services, read back by independent parsers.
# shellcheck disable=SC2016 # jq's variables, and names that must not be expanded

load helpers
load compare

NAME='=1+1 <b>&"x"|*y* `z` [l](u)'

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    local named
    named=".results[0].name = $(jq -n --arg name "$NAME" '$name')"
    made base.json "$named"' | .results += [.results[1] | .name = "gone"]'
    made new.json "$named"' | latency(2) | .results[1].metrics.bytes_per_s.ci95 = [9e9, 11e9]'
    made_many fleet 5 '.machine.hostname = "<i>|\($i)" | latency(if $i == 3 then 2 else 1 end)'
}

setup() {
    cd "$BATS_FILE_TMPDIR" || return
}

@test "markdown is one table in which names stay text" {
    need_program cmark-gfm
    run -1 --separate-stderr mb compare base.json new.json --format markdown
    run -0 cmark-gfm --unsafe -e table <<<"$output"
    says "$output" '<td>=1+1 &lt;b&gt;&amp;&quot;x&quot;|*y* `z` [l](u)</td>' \
        '<td><strong>regression</strong></td>' '<li>gone: missing from the new results</li>'
    run -0 mb compare --fleet fleet --format markdown
    run -0 cmark-gfm --unsafe -e table <<<"$output"
    says "$output" 'Outlier 1: &lt;i&gt;|3'
}

# Prints the counts that the file claims, and each case with its standing.
read_junit() {
    "$PYTHON" -c '
import sys, junitparser
for suite in junitparser.JUnitXml.fromstring(sys.stdin.buffer.read()):
    print(suite.tests, suite.failures, suite.skipped)
    for case in suite:
        print(case.classname, case.name, *[type(r).__name__ for r in case.result], sep=";")'
}

@test "junit has a case for each verdict and gap, and counts them right" {
    "$PYTHON" -c 'import junitparser' || skip "needs python3-junitparser"
    run -1 --separate-stderr mb compare base.json new.json --format junit
    run -0 read_junit <<<"$output"
    [[ $output == "3 1 1"$'\n'"$NAME;latency_ns;Failure"$'\nstream;bytes_per_s\ngone;missing;Skipped' ]]
    run -1 mb compare --fleet fleet --format junit --strict
    run -0 read_junit <<<"$output"
    says "$output" "5 1 0" "Z, 4 cores;<i>|3;Failure"
}

@test "csv keeps a name from becoming a formula" {
    run -1 --separate-stderr mb compare base.json new.json --format csv
    run -0 "$PYTHON" -c '
import csv, sys
for row in csv.DictReader(sys.stdin):
    if row["gated"] != "false":
        print(row["name"], row["ratio"], row["verdict"], sep=";")' <<<"$output"
    [[ $output == "'$NAME;2;regression"$'\nstream;1;unchanged\ngone;;missing' ]]
}

@test "github-benchmark has the action's fields, and smaller is better in every entry" {
    mb compare --format github-benchmark new.json >github.json
    holds 'map(del(.extra)) | .[0].value == 200 and .[0].unit == "ns" and length == 2 and
        .[1] == {name: "stream bytes_per_s", unit: "ns/byte", value: 0.1, range: "± 0.01"}' github.json
}

@test "bencher maps benchmarks to measures, and leaves out what failed its check" {
    run -1 --separate-stderr mb compare base.json new.json --format bencher
    holds 'length == 2 and
        .stream == {bytes_per_s: {value: 1e10, lower_value: 9e9, upper_value: 11e9}}' /dev/stdin \
        <<<"$output"
    made odd.json '.results[0].check.ok = false | .results[1].name = "x" + "é" * 600'
    run -1 --separate-stderr mb compare --format bencher odd.json
    holds 'keys[0] | test("^xé{507}~[0-9a-f]{8}$")' /dev/stdin <<<"$output"
}
