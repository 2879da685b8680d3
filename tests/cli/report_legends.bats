#!/usr/bin/env bats
# The legends of a page's curves.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    SAVED=$ROOT/tests/released/saved
    zcat "$SAVED/survey.json.gz" |
        jq 'del(.summary, .findings) | .results |= map(select(.probe == "lock"))' >locks.json
}

# legend FILE...: the first legend on the page of those files, with a semicolon after each line's label.
legend() {
    mb report --html - "$@" | grep -o '<ul class="legend">.*</ul>' | sed -n '1{s|</li>|;|g; s|<[^>]*>||g; p}'
}

@test "curves are named by their params, whatever their results are called" {
    jq '.results[] |= (.name = "x" + (.name | @base64) | .axis.sweep |= @base64)' locks.json >renamed.json
    [[ $(legend renamed.json | tr ";" '\n' | sort | xargs) == 'atomic false-sharing mutex padded spinlock' ]]
}

@test "a legend gives the params in which runs differ, and no others" {
    jq '.results |= map(select(.params.mode == "mutex"))' locks.json >a.json
    jq '.results[].params |= (.critical = 100 | .seed = 2)' a.json >b.json
    [[ $(legend a.json b.json) == 'a.json · critical=0;b.json · critical=100;' ]]
}

@test "the curves of an unknown probe are told apart by any param" {
    jq '.results |= map(select(.params.mode | IN("mutex", "atomic")) | .probe = "other")' locks.json >a.json
    says "$(legend a.json)" "mode=mutex;" "mode=atomic;"
}

@test "TLB curves are named by their layout, in a released file and in a new one" {
    says "$(legend "$SAVED/mem-tlb.json.gz")" "huge, pages=thp;" "packed, pages=thp;" "small, pages=4k;"
    mb_json mem --tlb --size "$((64 * $(getconf PAGESIZE)))" -t 0.03 --repeat 1
    holds '[.results[].params.layout] | contains(["small", "packed"])'
}
