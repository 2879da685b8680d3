#!/usr/bin/env bats
# mb mem. Nothing here depends on how fast the machine is.
load helpers

need_two_cpus() {
    (($(nproc) > 1)) || skip "needs two CPUs"
}

first_cpu() {
    sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status
}

# Runs mb for its text, which is left in $output.
show() {
    run -0 --separate-stderr mb "$@"
    fits_80_columns "$output"
}

@test "rand reports latency in ns and in cycles for a chain through every line" {
    mb_json mem --rand --size 16K -t 0.03
    holds '.results[0] | .name == "mem/rand/size=16K" and .params.size_bytes == 16384
           and .params.chains == 1 and .check.ok and .metrics.latency_ns.aggregate == "p10"
           and .metrics.latency_cycles.value > 0 and .metrics.core_ghz.value > 0'
    holds '.results[0].check.lines == 16384 / (.machine.caches[0].line_bytes // 64)'
}

@test "beyond the private caches the latency is the median, and the time is run in full" {
    mb_json mem --rand --size 12M -t 0.05 --repeat 7
    holds '.results[0].metrics | .latency_ns.aggregate == "median" and .time_s.value >= 0.05
           and (.latency_ns.samples | length) == 7'
}

@test "threads share a chain, or with --local have their own" {
    mb_json mem --rand --size 64K -m 3 --chains 4 -t 0.02 --repeat 3
    holds '.results[0] | .name == "mem/rand/size=64K/chains=4/threads=3" and .params.local == false
           and (.metrics.step_ns.value / .metrics.latency_ns.value - 4 | fabs) < 1e-6'
    mb_json mem --rand --size 6M -m 2 --local -t 0.02 --repeat 3
    holds '.results[0] | .name == "mem/rand/size=6M/local/threads=2" and .params.local'
}

@test "a stride is set beside a random order" {
    mb_json mem --stride 256 --size 1M -t 0.02
    holds '(.results | length) == 1 and (.results[0] | .name == "mem/stride/size=1M/stride=256"
           and (.metrics | 100 * (1 - .latency_ns.value / .random_latency_ns.value) - .hidden.value
                | fabs) < 1e-6)'
}

@test "seq runs each operation, with and without streaming stores, and checks its arrays" {
    for op in write copy triad; do
        mb_json mem --seq --op "$op" --size 100K -m 2 -t 0.01 --repeat 2
        holds ".results[0] | .params.op == \"$op\" and .check.ok and .metrics.bytes_per_s.value > 0"
    done
    mb_json mem --op triad --nt --size 13M -t 0.01 --repeat 2
    holds '.results[0] | .name == "mem/seq/size=13M/op=triad/nt" and .check.ok'
}

@test "seq with no size goes well past the last cache, and a small size says that it measured cache" {
    mb_json mem --seq --size 8K -t 0.01 --repeat 1
    [[ $(jq '.machine.caches | length' "$JSON") -gt 0 ]] || skip "the machine names no caches"
    holds '.results[0].params | .cache == "L1" and .times_cache <= 1'
    show mem --seq --size 8K -t 0.01 --repeat 1
    says "$output" "measures cache, not main memory"
    need_plain_build
    mb_json mem --seq -t 0.01 --repeat 1
    holds '.results[0] | .params.size_bytes >= 268435456 and .params.times_cache >= 4
           or any(.warnings[]; .code == "near_cache")'
}

@test "seq sweeps sizes and thread counts" {
    mb_json mem --seq --sweep --size 64K -m 3 -t 0.04 --repeat 1
    holds '[.results[].axis | [.name, .value]] == [["size_bytes", 24576], ["size_bytes", 49152],
           ["size_bytes", 65536], ["threads", 1], ["threads", 2], ["threads", 3]]'
    holds '[.results[3:][].params.threads] == [1, 2, 3]'
}

@test "a sweep runs from 4K up, in order, and ends with its levels" {
    mb_json mem --size 96K -t 0.05 --repeat 2
    holds '[.results[].axis.value // empty] | . == unique and .[0] == 4096 and .[-1] == 98304'
    holds '[.results[] | select(.name | startswith("mem/level/"))] | length > 0 and all(
           (.metrics.size_bytes.source == "estimated") == .params.open_ended
           and .metrics.size_bytes.value <= 98304 and .metrics.latency_cycles.value > 0)'
}

@test "tlb compares the same lines on small pages, on huge pages and packed" {
    mb_json mem --tlb --size "$((64 * $(getconf PAGESIZE)))" -t 0.03 --repeat 1
    holds '[.results[] | select(.axis.sweep == "mem/tlb/small")] | length >= 7
           and all(.metrics.huge_page_share.value == 0)'
    holds '.results[-1] | (.name | startswith("mem/tlb/size="))
           and (.metrics | has("reach_bytes") and has("walk_ns") and has("huge_speedup"))'
}

@test "mlp gives an interval, stays under the chain count, and agrees with its two times" {
    mb_json mem --mlp --size 6M -t 0.03
    holds '.results[-1].metrics | (.misses_in_flight | .ci95[0] <= .value and .value <= .ci95[1]
           and .ci95[1] <= 64) and (.best_ns_per_load.ci95 | length) == 2
           and (.misses_in_flight.value - .latency_ns.value / .best_ns_per_load.value | fabs) < 1e-6'
    holds '.results[-2].params.chains == 64'
}

@test "threads that take turns on a CPU are said to measure cache" {
    JSON=$BATS_TEST_TMPDIR/turns.json
    run -0 taskset -c "$(first_cpu)" "$MB" mem --seq --size 32M --threads 32 -t 0.02 --repeat 1 -o "$JSON"
    says "$output" "32 MiB (1 MiB at a time)" "measures a cache"
    holds 'any(.results[0].warnings[]; .code == "turns_in_cache")'
    mb_json mem --seq --size 1M -t 0.01 --repeat 1
    holds 'all(.results[0].warnings[]; .code != "turns_in_cache")'
}

@test "loaded steps from no load to all, and paces the steps between" {
    need_two_cpus
    mb_json mem --loaded --rwmix 0.5 --size 2M -m 2 -t 0.06 --repeat 1
    holds '[.results[].axis.value // empty] == [range(0; 101; 10)]'
    holds '.results[0].metrics.load_bytes_per_s.value == 0
           and .results[5].metrics.load_bytes_per_s.value <= 0.51 * .results[10].metrics.load_bytes_per_s.value'
    holds '.results[-1].name == "mem/loaded/rwmix=0.5/size=2M/threads=2"'
}

@test "numa verifies every page of every pair" {
    mb_json mem --numa --size 4M -m 1 -t 0.02 --repeat 1
    holds '.results[-1].series[0].name == "matrix" and all(.results[:-1][];
           .check.pages_verified * .params.page_bytes >= 4194304)'
}

@test "c2c gives a row for each pair that it measured" {
    need_two_cpus
    mb_json mem --c2c -t 0.03
    holds '.results[0] | .name == "mem/c2c" and .metrics.latency_ns.value > 0
           and .params.pairs == .params.cpu_count * (.params.cpu_count - 1) / 2
           and (.series[0].columns[0].values | length) == .params.pairs_measured'
}

@test "every mode reads well in 80 columns" {
    show mem --size 64K -t 0.03 --repeat 1
    says "$output" "Latency against size" "LEVEL" "┬"
    show mem --rand --size 16K --chains 2 -t 0.01
    show mem --tlb --size 4M -t 0.03 --repeat 1
    show mem --mlp --size 64K -t 0.02 --repeat 1
    show mem --seq --op triad --nt --sweep --size 32K -t 0.02 --repeat 1
    show mem --numa --size 1M -m 1 -t 0.02 --repeat 1
    need_two_cpus
    show mem --loaded --size 1M -m 2 -t 0.03 --repeat 1
    show mem --c2c -t 0.02
}

@test "on one CPU, what needs two is refused" {
    for mode in --c2c --loaded; do
        run -2 taskset -c "$(first_cpu)" "$MB" mem "$mode"
        says "$output" "needs two"
    done
}

@test "small pages are read back as 0% huge" {
    mb_json mem --rand --size 4M --pages 4k -t 0.01 --repeat 1
    holds '.results[0] | .metrics.huge_page_share.value == 0 and .params.pages == "4k"'
}

@test "huge pages that are not there are refused, with the way to reserve them" {
    [[ -d /sys/kernel/mm/hugepages/hugepages-2048kB ]] || skip "no pool of 2 MiB pages"
    refuses "nr_hugepages" mem --rand --size 900T --pages 2m
    refuses "is not on a hugetlbfs" mem --rand -H "$BATS_TEST_TMPDIR/file"
    [[ ! -e $BATS_TEST_TMPDIR/file ]]
}

@test "a region that cannot fit is refused, and an earlier result is kept" {
    echo earlier >"$BATS_TEST_TMPDIR/out.json"
    for mode in --rand --seq --sweep --mlp --numa; do
        refuses "needs 900 TiB" mem "$mode" --size 900T -o "$BATS_TEST_TMPDIR/out.json"
    done
    refuses "available" mem --rand --local -m 4096 --size 64000T
    [[ $(<"$BATS_TEST_TMPDIR/out.json") == earlier ]]
}

@test "within a memory limit the default shrinks, and a size that was asked for is refused" {
    need_memory_cgroup
    in_memory_limit 48M "$MB" mem --seq --json -t 0.01 >"$BATS_TEST_TMPDIR/small.json"
    holds '.results[0].params.size_bytes < 48 * 1048576' "$BATS_TEST_TMPDIR/small.json"
    run -2 in_memory_limit 48M "$MB" mem --rand --local -m 2 --size 30M
    says "$output" "needs 60 MiB"
}

@test "a CPU or node that is not there is refused" {
    refuses "CPU 9999" mem --rand --cpus 9999
    refuses "node 999" mem --rand -a "0:c$(first_cpu):999"
}

@test "a machine of 2048 CPUs can be planned for, but not bound to" {
    export HWLOC_SYNTHETIC="pack:8 [numa] core:128 pu:2"
    mb mem --c2c --dry-run -q
    mb mem --numa --size 64M --pages 4k --dry-run -q
    mb mem --seq --size 64M --pages 4k -m 2048 --dry-run -q
    refuses "describes another machine" mem --c2c
}

@test "options that contradict each other are refused" {
    refuses "--rand does not go with --seq" mem --rand --seq
    refuses "--tlb" mem --tlb --mlp
    refuses "--op does not go with --rand" mem --rand --op copy
    refuses "--size does not go with --c2c" mem --c2c --size 1M
    refuses "either strided or random" mem --rand --stride 64
    refuses "a read stores nothing" mem --seq --nt
    refuses "add --rwmix" mem --loaded --nt
    refuses "no streaming stores" mem --op copy --nt --isa scalar
    refuses "multiple of 8" mem --stride 100
    refuses "at least twice" mem --stride 1M --size 1M
    refuses "too few for 64 chains" mem --chains 64 --size 1K
    refuses "for each thread" mem --op triad --size 1K
    refuses "add --seq" mem --sweep=threads
    refuses "--threads" mem --mlp -m 2
    refuses "needs --hugetlbfile" mem --rand -z 1G
    refuses "micbench has a format only" mem --tlb --format micbench
}

@test "an interrupted sweep saves the points that it has" {
    need_plain_build
    run timeout --preserve-status -s INT 0.4 "$MB" mem --size 64K -t 1.5 -o "$BATS_TEST_TMPDIR/cut.json"
    [[ $status -eq 130 ]]
    check_schema "$BATS_TEST_TMPDIR/cut.json"
    holds '.interrupted and all(.results[]; .params.mode == "sweep")' "$BATS_TEST_TMPDIR/cut.json"
}

@test "as micbench, the examples of its README print its lines" {
    ln -s "$MB" "$BATS_TEST_TMPDIR/micbench"
    [[ $(first_cpu) == 0 ]] || skip "needs CPU 0"
    for size in 32 128; do
        run -0 --separate-stderr "$BATS_TEST_TMPDIR/micbench" mem --local -m 1 -t 0.02 -R -a 0:c0:0 -s "${size}KB" -v
        [[ $(cut -f1 <<<"$output" | xargs) == "access_pattern multiplicity local page_size size use_hugepages total_ops total_clk exec_time ops_per_sec clk_per_op total_exec_time" ]]
        awk '{ v[$1] = $2 } END { r = v["total_ops"] / v["exec_time"] / v["ops_per_sec"]
             exit !(r > 0.999 && r < 1.001 && v["exec_time"] >= 0.02) }' <<<"$output"
        says "$output" $'access_pattern\trandom' $'local\ttrue' $'size\t'$((size * 1024))
    done
    run -0 --separate-stderr "$BATS_TEST_TMPDIR/micbench" mem -t 0.01
    says "$output" $'access_pattern\tsequential' $'size\t1048576' $'stride_size\t16'
}

@test "with a cycle counter the cycles are counted, not estimated" {
    load fake_machine
    fake_zen4
    faked_json mem --rand --size 16K -t 0.02 --repeat 4
    holds '.results[0] | .metrics.latency_cycles.source == "derived"
           and .metrics.latency_cycles.value == .counters.cycles_per_load.value'
}
