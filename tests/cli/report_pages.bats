#!/usr/bin/env bats
# The pages of mb report --html for many kinds of result, as a browser shows them.
# shellcheck disable=SC2016 # jq's variables
load helpers
load monitor
load ../browser/browser

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    "$PYTHON" "$BATS_TEST_DIRNAME/synthetic_server.py" db7 128 8 >server.json
}

teardown() {
    stop_started
}

# changed NAME FILTER: NAME.json is the invented server's survey after the jq filter.
changed() {
    jq "del(.summary, .findings, .skipped) | $2" server.json >"$1.json"
}

widen_three_intervals() {
    changed wide 'del(.timeline) | {"2": 22, "8": 166, "32": 40} as $spreads |
        .results |= map(select(.axis.sweep == "mem/mlp") | $spreads["\(.axis.value)"] as $spread |
            if $spread then .metrics.latency_ns |= (.ci95 = [.value, .value * (1 + $spread / 50)]) |
                .warnings = [{code: "wide_interval", message: "latency_ns is uncertain by ±\($spread)%"}]
            else . end)'
}

invent_results() {
    widen_three_intervals
    changed locks 'del(.timeline) | .results |= [range(20) as $n | .[] | select(.axis.sweep == "lock/mutex") |
        .axis.sweep += "\($n)" | .name += "/\($n)" | .params.mode = "mode\($n)" |
        .metrics.ops_per_s |= {value: (.value * pow(1.3; $n)), unit}]'
    changed caches '(.results[] | select(.params.level == "L2").metrics.size_bytes.value) = 1310720 |
        (.results[] | select(.params.level == "L3").metrics.size_bytes.value) = 2621440'
    changed long 'def column(name; unit; values): {name: name, unit: unit, source: "measured", values: [values]};
        def times: column("time_s"; "s"; range(1; 61) * 120);
        .timeline.series = [{name: "cpu", columns: [times, column("user"; "percent"; range(60) | . % 23 / 100)]}] |
        .timeline.marks = [range(60) | {result: "groupby/radix", phase: ["partition", "aggregate"][. % 2],
            start_s: (120 * .), end_s: (120 * . + 120)}] |
        .results = [.results[-1] | {name: "long", probe: "survey", label: "Storage, 4K reads", metrics, check,
            series: [{name: "timeline", columns: [times, column("rate"; "1/s"; range(60) | if . < 30 then 100 else 60 end)]},
                {name: "steps", columns: [column("at_s"; "s"; 3600), column("change"; "percent"; -40)]}]}]'
    jq '.results[0].metrics.tsc_ghz = {value: 2.5, unit: "GHz", source: "measured"} | .results |= .[:1] |
        del(.results[0].axis)' <(zcat -f "$ROOT/tests/released/saved/lock.json") >lock.json
}

# Surveys from a real machine, whose results have long names, under other host names.
compare_machines() {
    mkdir hosts
    for n in {0..9}; do jq ".machine.hostname = \"db$n\"" "$ROOT/results/survey.json" >"hosts/$n.json"; done
    mb report -q hosts/[01].json --html two.html
    mb report -q hosts/*.json --html ten.html
}

run_for_results() {
    mb groupby -q --naive --radix --rows 123456 --groups 12345 --explain --monitor=0.05 -o kernels.json >/dev/null
    mb cpu -q clock -o cpu.json >/dev/null
    printf '%s\n' 'stat --name quick -- true' 'mem --rand --size 16K -t 0.02' >suite
    mb run -q suite --rounds 3 -o suite.json >/dev/null
    run -143 mb stat -o interrupted.json -- sh -c 'kill -TERM $PPID; exec sleep 20'
}

@test "in a browser, every kind of result can be read on a phone, on a desktop and in print" {
    need_browser
    need_program pdftotext
    invent_results
    compare_machines
    run_for_results
    gzip <"$SAMPLE" >recording.gz
    head -n 4 "$SAMPLE" >cut.jsonl
    for input in *.json recording.gz cut.jsonl; do
        mb report -q "$input" --html "${input%.*}.html" || [[ $input == interrupted.json ]]
    done
    in_browser report_cases
}

@test "in Firefox, a report and the dashboard work too" {
    need_browser
    firefox=$(command -v firefox-esr) || skip "needs firefox-esr"
    [[ -x $MB_BUILD/mb-dashboard ]] || skip "needs libmicrohttpd, to build mb-dashboard"
    mb report -q server.json --html server.html
    start "$MB" server -i 0.25 --port 0 >url
    eventually test -s url
    HOME=$PWD in_browser firefox "$firefox" server.html "$(<url)"
}

@test "the terminal, too, quotes the worst of many wide intervals" {
    widen_three_intervals
    run -0 mb report wide.json
    says "$output" "±166%" "chains=8"
    [[ $output != *"uncertain by ±22%"* ]]
}

@test "a recording that has no rate is refused, and a page never replaces a recording" {
    head -n 2 "$SAMPLE" >one.jsonl
    refuses "fewer than two samples" report one.jsonl --html page.html
    cp "$SAMPLE" kept
    refuses "holds a recording" report --html kept server.json
    cmp kept "$SAMPLE"
}
