#!/usr/bin/env bats
# mb survey --for.
# shellcheck disable=SC2016 # the dollar signs in single quotes are jq's
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own JSON, and run sets stderr
load helpers

@test "it says what it will write, writes no more, and shows a timeline as text and as a page" {
    cd "$BATS_TEST_TMPDIR"
    mkdir scratch
    JSON=long.json
    run -0 --separate-stderr mb survey --for 4s --only storage --dir scratch -o "$JSON"
    says "$stderr" "It will write at most 512 MiB, once, to a scratch file in scratch"
    [[ -z $(ls -A scratch) ]]
    check_schema "$JSON"
    holds 'all(.results[]; .params.mode == "read" and .params.size_bytes <= 512 * 1048576
        and .metrics.sustained_rate.value > 0 and (.series[0].columns[1].values | length) == .params.readings)'
    holds '[.summary[].result] == ["survey/for/storage-random", "survey/for/storage-sequential"]'
    fits_80_columns "$output"
    says "$output" "Random 4K reads, sustained" "OVER TIME" "█"
    [[ $(mb report "$JSON" 2>/dev/null) == "$output" ]]
    says "$(mb report "$JSON" --html -)" "Random 4K reads" "Time from the start"
}
