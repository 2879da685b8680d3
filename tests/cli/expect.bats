#!/usr/bin/env bats
# --expect on the measuring commands.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    TEN_IOS=(io --engine null --count 10)
}

@test "a limit that is met passes, and one that is not exits 1 with the result printed and saved" {
    mb_json "${TEN_IOS[@]}" --expect 'ios>=10' --expect 'latency_p99_ns<10s'
    holds '[.results[0].expectations[].ok] == [true, true]'
    run -1 --separate-stderr mb "${TEN_IOS[@]}" --expect 'ios>10' -o out.json
    [[ $output == *IOPS* && $stderr == *"expected ios>10, but it is 10"* ]]
    holds '.results[0].expectations == [{"expect": "ios>10", "value": 10, "ok": false}]' out.json
    run -1 mb compare out.json out.json
}

@test "every command that measures takes it, and refuses a mistyped metric before it runs" {
    local command
    for command in cpu mem lock os io groupby join survey; do
        refuses "no result has a metric or counter latncy" "$command" --expect 'latncy<1'
    done
    for command in stat why; do
        refuses "the nearest is time_s" "$command" --expect 'tim_s<1' touch ran
    done
    [[ ! -e ran ]]
    refuses "the nearest is iops" "${TEN_IOS[@]}" --expect 'iop>1'
    refuses "write a metric" "${TEN_IOS[@]}" --expect iops
}

@test "around a command, the command's own failure comes first" {
    run -0 mb stat --expect 'time_s<1h' true
    run -1 mb stat --expect 'time_s>1h' true
    run -7 mb stat --expect 'time_s>1h' sh -c 'exit 7'
}

@test "a limit that applies to no result is an error, and the result is kept" {
    run -2 --separate-stderr mb "${TEN_IOS[@]}" --expect 'write_iops>1' -o out.json
    [[ $stderr == *"no result has a metric or counter write_iops"* && -s out.json ]]
    run -2 --separate-stderr mb "${TEN_IOS[@]}" --expect 'iops>1 in log'
    [[ $stderr == *"no result, job or test is named log"* ]]
    run -1 mb "${TEN_IOS[@]}" --expect "ios>10 in $(jq -r '.results[0].name' out.json)"
}
