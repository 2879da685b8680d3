#!/usr/bin/env bats
# libmb: benchmarks, regions, its manners as a guest, its ABI, and an installed copy.
load helpers

setup() {
    [[ -z ${MB_EMULATED:-} ]] || skip "needs a native build without sanitisers"
    cd "$BATS_TEST_TMPDIR" || return
    PROGRAMS=$MB_BUILD/tests/library
    BENCH=$PROGRAMS/benchmarks
    JSON=$PWD/result.json
}

bench_json() {
    "$BENCH" --json -q -t 0.05 "$@" >"$JSON"
    check_schema "$JSON"
}

install_copy() {
    need_plain_build
    env -u MAKEFLAGS make -s -C "$ROOT" BUILD="$MB_BUILD" -o all -o "$MB" PREFIX="$PWD/prefix" install
    export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
    read -ra FLAGS < <(pkg-config --cflags --libs mb)
}

@test "an iteration is timed without its set-up, and rates follow from it" {
    bench_json --filter '^spin' --repeat 50
    holds '.results[0] | .name == "spin" and .probe == "bench" and .metrics.latency_ns.main'
    holds '.results[0].metrics.latency_ns.samples | length == 50 and min >= 20000 and min < 25000'
    holds '.results[0].metrics | [.latency_ns, .ops_per_s] | map(.samples[0]) | .[0] * .[1] / 1e9 - 1 | fabs < 0.001'
    holds '.results[0].metrics | .bytes_per_s.value / .ops_per_s.value - 1000 | fabs < 0.01'
    holds '.results[0].metrics | .items_per_s.value / .ops_per_s.value - 4 | fabs < 0.01'
    holds '.results[0].metrics | .latency_cycles.value > 0'
}

@test "a batch's set-up is neither timed nor counted" {
    bench_json --filter '^(batches|faults)$'
    holds '.results[0].metrics.latency_ns.samples | min >= 19900 and min < 30000'
    holds '.results[0].counters.page_faults.value < 8'
    holds '.results[1] | .counters.page_faults.value * (.metrics.latency_ns.samples | length) /
        .metrics.iterations.value | . >= 1.99 and . < 2.5'
}

@test "arguments make one result for each combination" {
    [[ $("$BENCH" --list --filter grid | sed 's/grid.size=//' | xargs) == "$(echo {8,64,512,1K}/step={0,3,5,9})" ]]
    bench_json --filter 'size=1K/step=3'
    holds '.results[0].params.arguments == {size: 1024, step: 3}'
    holds '.results[0].metrics | .bytes_per_s.value / .ops_per_s.value | round == 1027'
}

@test "bad arguments are refused with the benchmark's name" {
    local row
    for row in 'size|is not NAME=VALUES' 'n=8..2|must rise' 'n=1..8*1|must rise' 'n=1 n=2|given twice' \
        'n=1,1|two benchmarks are named added/n=1' 'threads=0|threads must be' 'n=x|the arguments of added' \
        'n=0..1G+1|more than 10000' 'a=1..200+1 b=1..200+1|more than 10000'; do
        ARGUMENTS=${row%|*} run -2 "$BENCH" --list
        says "$output" "${row#*|}"
    done
}

@test "threads share what the first one set up, and their work adds up" {
    bench_json --filter '^shared'
    holds '[.results[] | [.name, .params.threads]] == [["shared/threads=1", 1], ["shared/threads=3", 3]]'
    bench_json --filter '^spin' --threads 2
    holds '.results[0] | .name == "spin/threads=2" and ([.threads[].metrics.ops.value] | add) == .metrics.iterations.value'
    run -2 "$BENCH" --filter shared --threads 2
    says "$output" "shared chooses its own threads"
}

@test "removed work, short batches and a build without optimisation are warned of" {
    need_plain_build
    ARGUMENTS='' bench_json --filter '^(short_batches|removed|kept|added)$'
    # shellcheck disable=SC2016 # it is jq's variable
    local with='def with($code): [.results[] | select(any(.warnings[]; .code == $code)) | .name];'
    holds "$with"' with("work_removed") - ["short_batches"] == ["removed"]'
    holds "$with"' with("short_batches") == ["short_batches"] and with("not_optimized") == ["added"]'
}

@test "a benchmark that fails or skips has a reason and no figures, and the others still run" {
    run -1 --separate-stderr "$BENCH" -t 0.01 --filter 'wrong|skipped|kept' -o "$JSON"
    check_schema "$JSON"
    # shellcheck disable=SC2154 # bats sets it
    says "$stderr" "needs 9 sockets"
    fits_80_columns "$output"
    holds '[.results[] | select(.metrics.latency_ns.value) | .name] == ["kept"]'
    holds '[.results[] | select(.check.ok) | .name] == ["kept", "skipped"]'
    says "$(jq -r '.results[] | "\(.name): \(.check.message)"' "$JSON")" "afterwards: the sum is wrong" \
        "threads=2: the second thread" "break: it left its loop early" "no_loop: it returned without" \
        "two_loops: it has a second" "batch: each call of mb_batch" "argument: it has no argument named rows"
    [[ $(mb report "$JSON" 2>/dev/null) == "$output" ]]
}

@test "mb compare gates the iteration, not the process" {
    run mb compare --exec "$BENCH -t 0.02 --filter ^spin" --exec "env SPIN_US=60 $BENCH -t 0.02 --filter ^spin" -t 5 -o verdict.json
    holds '.comparisons | length == 1 and (.[0] | .name == "spin" and .metric == "latency_ns" and .ratio > 2)' verdict.json
    # On a loaded machine the gate withholds its verdict.
    [[ $status == 1 ]] || holds '.comparisons[0].verdict == "inconclusive" and (.warnings | length > 0)' verdict.json
}

@test "mb run takes the results of a stat line's program" {
    echo "stat -- $BENCH -t 0.01 --filter ^spin" >suite.txt
    mb run suite.txt --rounds 2 -q -o "$JSON"
    holds '[.results[] | select(.probe == "bench") | .metrics.latency_ns.value >= 20000] == [true]'
}

@test "mb_main returns to its host, whose signals, environment and limits are as they were" {
    run -0 "$PROGRAMS/host" -t 0.01 --monitor
    says "$output" "returned 0 and 0"
    need_plain_build # a refusal leaves the option parser's few bytes allocated
    run -0 "$PROGRAMS/host" --help
    says "$output" "--filter" "returned 0 and 0"
    local words
    for words in --filtr --timeout '-t soon' word '--filter (' '--filter none' '--pages 4k' '--counters simulated' '-o /'; do
        # shellcheck disable=SC2086 # several words
        run -0 "$PROGRAMS/host" $words
        says "$output" "host: " "returned 2 and 2"
    done
    run -0 bash -c "'$PROGRAMS/host' -t 0.01 >/dev/full"
    says "$output" "returned 3 and 3"
}

@test "JSON has decimal points in a host whose locale has commas" {
    printf 'LC_NUMERIC\ndecimal_point "<U002C>"\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n' >comma.def
    localedef -c -i comma.def ./comma 2>/dev/null || [[ -e comma/LC_NUMERIC ]]
    run -0 env -u LC_ALL LANG=C LOCPATH="$PWD" LC_NUMERIC=comma "$PROGRAMS/host" -t 0.01 -o "$JSON"
    says "$output" "returned 0 and 0; a half is 0,5"
    check_schema "$JSON"
    holds '.results[0].metrics.latency_ns.value > 0'
}

@test "regions are the phases of mb stat and mb why, over threads and processes" {
    local command
    for command in why 'stat --repeat 2'; do
        # shellcheck disable=SC2086 # several words
        run -0 mb $command -o "$JSON" -- sh -c "'$PROGRAMS/regions'; true"
        check_schema "$JSON"
        says "$output" REGION "    read " "too short to count"
        holds '[.results[0].phases[] | [.name, .metrics.calls.value, .threads]] ==
            [["load", 1, 1], ["load/read", 3, 1], ["load/row", 5000, 1], ["work", 3, 3]]'
        # shellcheck disable=SC2016 # they are jq's variables
        holds '.results[0].phases | map(.metrics.time_s.samples[0]) as [$load, $read, $row, $work] |
            $read >= 0.03 and $work >= 0.03 and (.[0].metrics.self_s.samples[0] - ($load - $read - $row) | fabs < 1e-6)'
        holds '.results[0].phases[1] | .counters.task_clock_ns.value < 0.015e9 and .counters.context_switches.value >= 3'
        holds '[.results[0].warnings[].code | select(startswith("region"))] == []'
    done
    holds '.results[0].phases[0].metrics.time_s.samples | length == 2'
}

@test "wrongly marked regions are warned of, and an unwatched program touches no file" {
    mb_json stat -- "$PROGRAMS/regions" wrongly
    holds '[.results[0].warnings[].code | select(startswith("region"))] | sort == ["region_open", "region_unmatched", "regions_dropped"]'
    echo earlier >file
    MB_REGIONS=$PWD/file run -0 "$PROGRAMS/regions"
    [[ -z $output && $(<file) == earlier ]]
}

@test "ABI: both libraries export the names of version 0 and nothing else" {
    need_plain_build
    local names
    names=$(grep -oE '\bmb_[a-z_]+' "$ROOT/tests/library/abi_0.c" | grep -vx mb_bench | sort -u)
    diff <(echo "$names") <(nm -D --defined-only "$MB_BUILD/lib/libmb.so.0" | awk '$2 != "A" { print $3 }' | sed 's/@@MB_0$//' | sort)
    diff <(echo "$names") <(nm -g --defined-only "$MB_BUILD/lib/libmb.a" | awk 'NF == 3 { print $3 }' | sort)
    says "$(readelf -d "$MB_BUILD/lib/libmb.so")" "[libmb.so.0]"
}

@test "ABI: a program of version 0 runs, and today's header agrees with its declarations" {
    cc -fsyntax-only -Werror -include "$ROOT/src/lib/mb.h" "$ROOT/tests/library/abi_0.c"
    mb stat -o stat.json -- "$PROGRAMS/abi_0" -t 0.01 -o "$JSON"
    holds '.results[0].metrics.latency_ns.reason == "skipped: n is 1"'
    holds '.results[1].metrics | .bytes_per_s.value / .items_per_s.value / 4294967296 - 1 | fabs < 1e-6'
    holds '.results[0].phases[0].name == "all"' stat.json
}

@test "the README's and the manual's examples build from an installed copy with pkg-config alone" {
    install_copy
    # shellcheck disable=SC2016 # Markdown's fences
    sed -n '/^```c$/,/^```$/{/^```/!p}' "$ROOT/README.md" >bench.c
    (($(wc -l <bench.c) <= 10))
    cc -O2 -Wall -Wextra -Werror -o bench bench.c "${FLAGS[@]}"
    ./bench -t 0.01 -o "$JSON"
    holds '.results | length > 1 and all(.metrics.latency_ns.value > 0 and all(.warnings[]; .code != "work_removed"))'

    read -ra private < <(pkg-config --static --libs-only-l mb | sed 's/-lmb//; s/$/ -pthread/')
    sed -n '/^#include/,/^\.Ed/{/^\.Ed/!p}' prefix/share/man/man3/mb_batch.3 >sort.c
    cc -O2 -std=c99 -pedantic -Wall -Werror -o sort -Iprefix/include sort.c prefix/lib/libmb.a "${private[@]}"
    says "$(./sort -t 0.01 --filter 1K)" "sort/n=1K"
    sed -n '/^#include/,/^\.Ed/{/^\.Ed/!p}' prefix/share/man/man3/mb_region_end.3 >load.c
    cc -o load -Iprefix/include load.c prefix/lib/libmb.a -pthread
    says "$(prefix/bin/mb stat -- ./load 2>&1)" "  wait"
}

@test "C++ keeps objects, and an exception fails only its benchmark" {
    need_program c++
    install_copy
    cat >bench.cc <<'END'
#include <mb.h>
#include <stdexcept>
#include <string>
MB_BENCH(throws, b) { MB_LOOP(b) throw std::runtime_error("no such key"); }
MB_BENCH(text, b) { double x = 1; MB_LOOP(b) { mb_hide(x); mb_keep(std::string(100, 'x')); } }
int main(int argc, char **argv) { mb_region_begin("a"); mb_region_end("a"); return mb_main(argc, argv); }
END
    c++ -O2 -std=c++11 -pedantic -Wall -Wextra -Wshadow -Werror -o bench bench.cc "${FLAGS[@]}"
    run -1 ./bench -t 0.01 -o "$JSON"
    holds '.results | .[0].check.message == "it threw an exception: no such key" and .[1].metrics.latency_ns.value > 1'
}

@test "mb_keep loads a number from memory, and does not copy a large object" {
    need_program c++
    cat >keep.c <<'END'
#include "lib/mb.h"
struct table { char bytes[65536]; } table;
void change(void) { table.bytes[0]++; mb_keep(table); }
int *volatile nowhere;
int main(void) { int *row = nowhere; mb_keep(row[1]); }
END
    local language
    ulimit -c 0
    for language in c c++; do
        cc -x "$language" -O2 -Wall -Werror -Wframe-larger-than=1024 -I"$ROOT/src" -o keep keep.c
        run -139 ./keep # only the load can fault
    done
}
