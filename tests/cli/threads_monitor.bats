#!/usr/bin/env bats
# The monitor's sampling thread beside a probe's threads or a command, and the dashboard under
# several clients. These also run under ThreadSanitizer.
load helpers
load monitor

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    stop_started
}

@test "the monitor samples while threads work and mark their phases" {
    mb_json groupby -q --radix --rows 200k --threads 2 --repeat 3 --monitor=0.01
    holds '.timeline | (.series | length) > 0 and (.marks | length) > 0'
    mb_json io -q --threads 2 --size 1M -t 0.1 --monitor=0.01 .
    holds '.timeline.series | length > 0'
}

@test "the monitor samples and records while a command runs" {
    mb_json stat --monitor=0.01 -l log.jsonl -- sleep 0.2
    holds '.timeline.series | length > 0'
    has_intervals log.jsonl 1
}

@test "a signal ends a monitored run, and a recording" {
    start "$MB" stat --json --monitor=0.01 -l log.jsonl -- sleep 60 >result.json
    eventually has_intervals log.jsonl 2
    ends_with TERM 143
    start "$MB" record -i 0.01 -l alone.jsonl.gz
    eventually has_intervals alone.jsonl.gz 2
    ends_with TERM 143
}

@test "the dashboard serves several clients while it samples" {
    [[ -x $MB_BUILD/mb-dashboard ]] || skip "needs libmicrohttpd, to build mb-dashboard"
    [[ -z ${MB_EMULATED:-} ]] || skip "needs a native build"
    start "$MB" server -i 0.01 --port 0 >url
    eventually test -s url
    curl --silent --noproxy '*' --max-time 60 --parallel --parallel-immediate --parallel-max 8 \
        --output 'page-#1-#2' --write-out '%{http_code}\n' "$(<url)/{cards,samples}?[1-20]" >codes
    [[ $(grep -cx 200 codes) -eq 40 ]]
    ends_with TERM 143
}
