#!/usr/bin/env bats
# The history on a page: changes, disturbed runs, CI runners, labels, and the table of runs.
# shellcheck disable=SC2016 # $n belongs to jq
load helpers
load surveys
load ../browser/browser

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    JSON=seen.json
}

# runs COUNT FILTER: writes runs/001.json and so on, a day apart, at 100 ns with 2% of noise. The jq
# filter changes each; it has the run's number in $n, and `ns` is the path of its figure.
runs() {
    mkdir -p runs
    jq -nc --argjson count "$1" 'def ns: .results[0].metrics.latency_ns.value;
        range(1; $count + 1) as $n | {schema: "mb/1", started: (1767225600 + $n * 86400 | todate),
            command: ["mb", "mem", "--rand"], machine: {hostname: "db", cpu: {model: "Xeon", cores: 4}},
            results: [{name: "mem/rand", probe: "mem", check: {ok: true}, metrics: {latency_ns:
                {value: (100 + 2 * ($n * $n | sin)), unit: "ns", source: "measured", better: "lower"}}}]}
        | '"$2" | split -l 1 -a 3 --numeric-suffixes=1 --additional-suffix .json - runs/
}

# look: the page of the folder runs, as a browser shows it, in $JSON.
look() {
    mb report runs --html page.html
    in_browser runs page.html >"$JSON"
}

# ticks: the labels under the history's chart, one a line.
ticks() {
    mb report runs --html - | grep -oP 'class="x-tick[^>]*>\K[^<]*'
}

@test "in a browser, 120 runs that are slower from run 71 have the change found, marked and tabulated" {
    need_browser
    runs 120 '.tags.commit = "c\($n)" | if $n >= 71 then ns *= 1.3 else . end'
    look
    holds '(.changes | length) == 1 and (.changes[0] |
        test("^\\+(29|30|31)%, worse: mem/rand went from .* at run 71 \\(commit=c71, 071.json"))'
    holds '.charts[0] | .points == 120 and (.notes[0] | endswith("% at c71")) and .markedAt == 70'
    holds '(.runs | length) == 120 and (.runs[49] | .[0] == "71" and .[2] == "commit=c71" and
        .[4] == "071.json" and (.[-1] | startswith("mem/rand +")))'
}

@test "a machine keeps its history though another's newest survey used other vectors" {
    mkdir runs
    for n in {10..29}; do
        survey "host$((n % 2))" 2 100 $((n % 2 == 0 && n >= 20 ? 10 : 20)) "
            .started = \"2026-01-${n}T00:00:00Z\" |
            (.results[1].name, .summary[1].result) += \"/isa=avx$((n % 2 ? 512 : 2))\"" >"runs/$n.json"
    done
    page=$(mb report runs --html -)
    says "$page" '1 lasting change found' 'Reading, 2 cores on host0 went from 20.0 GB/s to 10.0 GB/s'
    [[ $page != *'Left out:'* ]]
}

@test "noise and one spike are no change" {
    runs 120 'if $n == 71 then ns *= 2 else . end'
    says "$(mb report runs --html -)" 'No lasting change found in 120 runs'
}

@test "in a browser, CI runners with changing host names give a history for each kind of machine" {
    need_browser
    runs 30 '.machine.hostname = "runner-\($n)" |
        if $n % 3 == 0 then .machine.cpu.model = "EPYC" | ns *= 2 else . end'
    look
    holds '.title == "Xeon and EPYC" and .changes == []'
    holds '.charts[0] | .points == 30 and .legend == ["Xeon", "EPYC"]'
    holds '.runs[0] | index("runner-30") != null'
}

@test "runners are known by their commits within an hour too, and hosts that come back stay apart" {
    runs 6 '.machine.hostname = "runner-\($n)" | .started = "2026-01-01T00:00:0\($n)Z" | .tags.commit = "c\($n)"'
    says "$(mb report runs --html -)" '<h1>Xeon</h1>' '6 hosts' 'id="run-6"'
    runs 20 '.machine.hostname = "db\($n % 4)"'
    says "$(mb report runs --html -)" '<h1>4 machines</h1>'
}

@test "in a browser, older runs with a warning are marked as disturbed, and make no change" {
    need_browser
    runs 30 '.results[0].warnings = [{code: "no_huge_pages", message: "always so"}] |
        if $n >= 12 and $n <= 17 then ns *= 2 |
            .results[0].warnings += [{code: "steal_time", message: "the host took 40%"}] else . end'
    look
    holds '.changes == [] and .charts[0].disturbed == 6'
    holds '.charts[0].cautions[0] == "Run 17 (017.json) was disturbed: the host took 40%"'
    holds '[.runs[] | select(.[-1] == "Disturbed: the host took 40%") | .[0] | tonumber] == [range(17; 11; -1)]'
}

@test "in a browser, tags keep whole characters and stay distinct" {
    need_browser
    runs 7 '.tags.commit = "release-1.\($n)"'
    look
    holds '.charts[0].ticks == [range(1; 8) | "release-1.\(.)"]'
    runs 7 '.tags.commit = ["исправление", "修正した不具合の一覧です", "🐢🐢🐢🐢🐢🐢🐢", "a", "b", "c", "ускорение"][$n - 1]'
    look
    holds '.charts[0].ticks[:3] == ["исправление", "修正した不…", "🐢🐢🐢🐢🐢…"]'
}

@test "a long tag is shortened where the runs' tags agree" {
    runs 3 '.tags.commit = "\($n)f3a9c01d2e4b5a6978c0d1e2f3a4b5c6d7e8f90"'
    [[ $(ticks) == $'1f3a9c0\n2f3a9c0\n3f3a9c0' ]]
    runs 3 '.tags.version = "nightly-build-2026.0\($n)"'
    [[ $(ticks) == $'…ld-2026.01\n…ld-2026.02\n…ld-2026.03' ]]
    runs 3 '.tags.version = "nightly-build-\($n)-for-x86-64-linux"'
    [[ $(ticks) == $'…1-for-x86-…\n…2-for-x86-…\n…3-for-x86-…' ]]
}

@test "a history of surveys follows their key numbers" {
    mkdir runs
    for i in 1 2 3; do survey db 2 10$i 20 ".started = \"2026-01-0${i}T00:00:00Z\"" >runs/$i.json; done
    history=$(mb report runs --html - | sed -n '/<section id="History"/,/<\/section>/p')
    says "$history" '<h3>DRAM latency, loaded</h3>' '>102 ns<'
    [[ $history != *'77.0 ns'* ]]
}
