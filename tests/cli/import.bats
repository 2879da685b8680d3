#!/usr/bin/env bats
# Results of other benchmarking tools, in files and as printed by commands.
# shellcheck disable=SC2154,SC2016 # bats sets stderr, and the dollars are jq's
load helpers
load compare

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    LOGS=$ROOT/tests/fuzz/seeds/benchmarks
    THEIRS=$SHARED/data/imports
}

# imports FILE [CODE]: mb report --json exits with CODE. What it printed is in $JSON.
imports() {
    local code=0
    JSON=$BATS_TEST_TMPDIR/imported.json
    mb report --json "$1" >"$JSON" || code=$?
    check_schema "$JSON"
    [[ $code -eq ${2:-0} ]]
}

# figures_are METRIC JSON: that metric of each result, to six digits.
figures_are() {
    holds "[.results[].metrics.$1.value] as \$got | $2 as \$want | (\$got | length) == (\$want | length)
        and ([\$got, \$want] | transpose | all(.[0] == .[1] or (.[0] / .[1] - 1 | fabs) < 1e-6))"
}

# go_log NS...: one process of go test, with these samples.
go_log() {
    echo 'goos: linux'
    printf 'BenchmarkGet-8\t1000\t%s ns/op\n' "$@"
}

@test "Google Benchmark's table gives samples, counters and gaps, and no aggregates" {
    imports "$LOGS/google.txt" 1
    holds '[.results[].name] == ["copy<int, 2>/n:8", "row_mean", "disk", "gpu", "tiny"]'
    figures_are latency_ns '[1600, 250, null, null, 2000]'
    holds '.results[0] | .params.n == 8 and (.metrics | .latency_ns.samples == [1500, 1700] and
        .bytes_per_s.value == 2147483648 and .ops_per_s.value == 1.5e6 and .hits.value == 1250)'
    holds '.results[2].check.message == "no disk" and
        [.results[3, 4].warnings[0].code] == ["skipped", "few_digits"]'
}

@test "Google Benchmark's JSON may have only aggregates, and a bare NaN" {
    imports "$LOGS/google.json"
    figures_are latency_ns '[2e6, null]'
    holds '.started == "2026-03-01T10:00:00Z" and .results[0].metrics.latency_ns.ci95 == [1.9e6, 2.1e6]'
}

@test "Go's text gives its units, packages, failures and skips, through a benchmark's chatter" {
    imports "$LOGS/go.txt" 1
    holds '[.results[].name] == ["BenchmarkOpen/k=v-8", "cache.BenchmarkGet/size=4-8",
        "BenchmarkTalk-8", "BenchmarkGPU-8", "store.BenchmarkGet/size=4-8"]'
    figures_are latency_ns '[null, 50.5, 700, null, 900]'
    holds '.results[1] | .params.size == 4 and .params.gomaxprocs == 8 and (.metrics |
        [.bytes_per_s, .allocated_bytes, .allocations, .hits_per_op] | map([.value, .better]))
        == [[2.5e6, "higher"], [16, "lower"], [1, "lower"], [3, "higher"]]'
    holds '.results[0].check.message == "a_test.go:6: no file" and .machine.cpu.model == "Model Z"'
}

@test "cargo bench gives both harnesses, throughput and failures" {
    imports "$LOGS/cargo.txt" 1
    holds '[.results[] | [.name, .check.ok]] == [["scan", true], ["write", false],
        ["hash/a rather long name/10", true], ["walk", true], ["open", false]]'
    figures_are latency_ns '[1234567.5, null, 1000, 2e6, null]'
    figures_are bytes_per_s '[378e6, null, 2097152, null, null]'
    figures_are ops_per_s '[null, null, null, 1500, null]'
}

@test "JMH's forks count once each, and its modes keep their units and directions" {
    imports "$LOGS/jmh.json"
    holds '[.results[].name] ==
        ["a.Map.get/kind=tree/size=10/mode=avgt/threads=2", "a.Map.get", "a.Map.put/mode=sample"]'
    figures_are latency_ns '[2000, null, 15]'
    figures_are ops_per_s '[null, 4000, null]'
    holds '.results[0].metrics | .latency_ns.processes == [0, 0, 0, 0, 0, 1, 2] and
        .latency_ns.ci95 == null and .gc_alloc_rate_norm.value == 24'
}

@test "published outputs of each tool give the figures that they state" {
    need_shared data/imports
    imports "$THEIRS/cargo-bench.txt" && figures_are latency_ns '[329, 3268, 12314, 1672496]'
    imports "$THEIRS/criterion.txt"
    figures_are latency_ns '[0.3239, 0.42966, 18019, 20930, 20.93]'
    imports "$THEIRS/go-two-packages.txt" && figures_are latency_ns '[55.76, 174, 0.3733, 4.36]'
    imports "$THEIRS/google-benchmark.json" && figures_are latency_ns '[214.9898, 27455.6]'
    imports "$THEIRS/hyperfine.json" && figures_are time_s '[0.10652535, 0.20866152]'
    imports "$THEIRS/jmh.json" && figures_are ops_per_s '[3376519889]'
    imports "$THEIRS/pytest-benchmark.json"
    figures_are latency_ns '[143.76, 28053, 3471104, 2005124843]'
}

@test "benchstat's example gives its -17.2%" {
    need_shared data/imports
    judged 0 "$THEIRS/go-old.txt" "$THEIRS/go-new.txt"
    holds '.comparisons[0] | .verdict == "improvement" and (1000 * (.ratio - 1) | round) == -172'
    holds '.comparisons[1].ci95 | .[0] < 1 and .[1] > 1'
}

@test "thousands of samples of one process are no evidence of 6%, but ten processes are" {
    go_log $(seq 1000 0.001 1002) >old.txt
    go_log $(seq 1060 0.001 1062) >new.txt
    judged 0 old.txt new.txt
    verdicts_are inconclusive
    for i in {0..9}; do go_log "100$i" "100$i"; done >old.txt
    for i in {0..9}; do go_log "106$i" "106$i"; done >new.txt
    judged 1 old.txt new.txt
}

@test "colour, time stamps, trailing spaces and CRLF make no difference" {
    for log in "$LOGS"/*; do
        mb report --format csv "$log" >clean.csv || [[ $? -eq 1 ]]
        for stamp in '2026-03-01T10:00:00.1234567Z ' '[10:00:00] ' 'Mar  1 10:00:00 ' \
            'job\tstep one\t2026-03-01T10:00:00.1Z ' '2026-03-01T10:00:00.123456Z 01O '; do
            sed -e 's/[0-9]\+/\x1b[1;32m&\x1b[0m/' -e "s/^/$stamp/" -e 's/$/  \r/' "$log" >dirty.log
            diff clean.csv <(mb report --format csv dirty.log)
        done
    done
}

@test "a truncated, mixed or unknown file is refused with its line and the formats" {
    head -c 300 "$LOGS/google.json" >cut.json
    refuses "cut.json: line 5: the JSON of Google Benchmark is truncated" report cut.json
    says "$(<refused.err)" hyperfine JMH pytest-benchmark Criterion "go test"
    for bytes in 2 7 9 14; do
        go_log 1500 1500 | head -c -$bytes >cut.txt
        refuses "line 3: the figures of BenchmarkGet-8 are truncated" report cut.txt
    done
    head -c -15 "$LOGS/google.txt" >cut.txt
    refuses "line 16: the table of Google Benchmark is truncated" report cut.txt
    head -n 6 "$LOGS/cargo.txt" >cut.txt
    refuses "line 6: the log is truncated" report cut.txt
    cat "$LOGS/jmh.json" <(go_log 5) >mixed.txt
    refuses "line 11: this output of Go is mixed with that of JMH at line 1" report mixed.txt
    cat "$ROOT/tests/samples/result-1.json" <(go_log 5) >mixed.txt
    refuses "mixed with that of mb" report mixed.txt
    echo 'Benchmark 1 took 5 ms' >other.txt
    refuses "no line is of a known format" report other.txt
}

@test "a failed or skipped benchmark is a gap, in files and under --exec" {
    judged 0 "$LOGS/google.txt" "$LOGS/google.txt"
    holds '[.gaps[] | [.name, .kind]] | unique == [["disk", "failed_check"], ["gpu", "no_metric"]]'
    cp "$LOGS/google.txt" .
    judged 1 --exec 'cat google.txt' --exec 'cat google.txt' --strict
    verdicts_are unchanged unchanged unchanged
    holds 'any(.gaps[]; .message == "the new run skipped it: no device")'
}

@test "a folder of logs is a history, whatever their names, and a first run is explained" {
    mkdir history
    go_log 2000 2001 >new.txt
    refuses "a first run has no history" compare history new.txt
    for i in {1..8}; do go_log "100$i" "100$i" >"history/day$i"; done
    echo 'Nightly runs.' >history/README
    judged 1 history new.txt
    holds '.base_runs == 8'
    mb report --html page.html history
    grep -q BenchmarkGet page.html
}

@test "--exec compares what is printed, not the time of the process, and says so" {
    go_log 100 >old.txt
    go_log 270 >new.txt
    run -1 mb compare --exec 'sleep 0.02; cat old.txt' --exec 'cat new.txt'
    says "${output//$'\n'/ }" "+170%" regression "Go printed"
    refuses "add -rf json" compare --exec 'echo "# JMH version: 1.37"' --exec true
}

@test "a suite's stat line gives what its program prints, and goes on past a failed benchmark" {
    cp "$LOGS/go.txt" .
    echo "stat -- sh -c 'cat go.txt; exit 1'" >suite
    run -1 mb run suite --rounds 3 -o out.json
    check_schema out.json
    holds '[.results[].check.ok] == [false, true, true, true, true] and
        .results[2].metrics.latency_ns.processes == [0, 1, 2]' out.json
    go_log 100 >go.txt
    echo "stat --expect 'latency_ns<50' -- cat go.txt" >suite
    run -1 mb run suite --rounds 2
    says "$output" BenchmarkGet-8 "Expectations met: 0 of 1"
}

# is_caught COMMAND: with ten times the work, the real tool's program is a regression.
is_caught() {
    judged 1 --exec "env LINKS=1000 $1" --exec "env LINKS=10000 $1"
    holds '.comparisons | length == 1 and .[0].metric == "latency_ns" and .[0].ratio > 3'
}

@test "a real Google Benchmark program is read in both forms" {
    need_plain_build
    need_program c++
    pkg-config --exists benchmark || skip "needs Google Benchmark"
    c++ -O1 -o chain "$ROOT/tests/tools/google_chain.cc" -lbenchmark -pthread
    is_caught './chain --benchmark_min_time=0.005 --benchmark_color=true'
    LINKS=1000 ./chain --benchmark_min_time=0.002 --benchmark_repetitions=3 \
        --benchmark_out=out.json >out.txt
    local median
    median=$(jq '.benchmarks[] | select(.aggregate_name == "median").real_time' out.json)
    for file in out.json out.txt; do
        imports $file
        holds "[.results[].metrics.latency_ns.value / $median - 1 | fabs < 0.01] == [true]"
    done
}

@test "a real Go program is read, and its failure is named" {
    need_plain_build
    need_program go
    GOCACHE=${GOCACHE:-$MB_BUILD/go-cache} go test -c -vet=off -o chain "$ROOT/tests/tools/chain_test.go"
    is_caught './chain -test.bench=. -test.benchtime=5ms'
    refuses "LINKS is not set" compare --exec './chain -test.bench=.' --exec './chain -test.bench=.'
}

@test "the real hyperfine is read from a pipe, and a failed command is a failed check" {
    need_program hyperfine
    hyperfine -N -i --runs 6 -L program true,false '{program}' --export-json /dev/stdout | cat >out
    imports out 1
    holds '[.results[] | [.params.program, .check.ok, .metrics.time_s.processes]] ==
        [["true", true, [range(6)]], ["false", false, [range(6)]]]'
}

@test "the real pytest-benchmark is read from a pipe" {
    need_plain_build
    "$PYTHON" -c 'import pytest_benchmark' || skip "needs pytest-benchmark"
    printf '%s\n' 'import time' 'def test_nap(benchmark):' '    benchmark(time.sleep, 0.002)' >test_a.py
    "$PYTHON" -m pytest --benchmark-max-time=0.01 --benchmark-json /dev/stdout | cat >out
    imports out
    holds '.results[0] | .name == "test_a.py::test_nap" and
        (.metrics.latency_ns | .value > 2e6 and .value < 2e9 and (.samples | length) >= 5)'
}
