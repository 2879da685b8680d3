#!/usr/bin/env bats
# mb lock.
load helpers

@test "every mode keeps its count with more threads than most machines have to spare" {
    mb_json lock -m 3 --count 500 --critical 20 --rwmix 1 --repeat 2
    holds '[.results[].params.mode] == ["spinlock", "mutex", "ticket", "rwlock", "atomic", "cas",
           "mfence", "false-sharing", "padded"]'
    holds 'all(.results[]; .check.ok and .check.count == 1500 and .check.expected == 1500
           and .metrics.fairness.value >= 1 / 3 and .metrics.fairness.value <= 1)'
}

@test "a lock that excludes nobody fails the check" {
    need_plain_build
    LD_PRELOAD=$RIGS/preload_no_lock.so run -1 mb lock -M spinlock -m 2 --critical 1M -t 0.1 --repeat 1
    says "$output" "the protected count is"
}

@test "only the writers of a rwlock count" {
    mb_json lock -M rwlock --count 10000 --rwmix 25% --repeat 1
    holds '.results[0] | .name == "lock/rwlock/count=10K/rwmix=0.25"
           and .check.count > 2200 and .check.count < 2800'
}

@test "on one thread latency and throughput are each other's inverse, and fairness is 1" {
    mb_json lock -M mutex -t 0.02 --repeat 3
    holds '.results[0] | .name == "lock/mutex" and .metrics.fairness.value == 1
           and (.metrics.latency_ns.value * .metrics.ops_per_s.value / 1e9 - 1 | fabs) < 1e-6'
}

@test "a sweep doubles the threads up to the most" {
    mb_json lock -M atomic --sweep -m 5 --count 100 --repeat 1
    holds '[.results[] | [.axis.value, .check.count]] == [[1, 100], [2, 200], [4, 400], [5, 500]]'
}

@test "one mode and many read well in 80 columns" {
    run -0 --separate-stderr mb lock -M false-sharing -m 2 -C 10 -N 1000 -c 100
    fits_80_columns "$output"
    says "$output" "no update lost" "fairness" "of it, work"
    run -0 --separate-stderr mb lock -c 100 --repeat 1
    fits_80_columns "$output"
    says "$output" "THROUGHPUT" "padded"
}

@test "bad options are refused" {
    refuses "spinlock" lock -M spinlok
    refuses "--mode" lock -M mutex,
    refuses "--rwmix is for" lock -M mutex --rwmix 0.5
    refuses "--count" lock -c 0
    refuses "--cpus" lock --sweep -a 0:n0
    refuses "no effect" lock --pages 4k
}

@test "as micbench it takes micbench's defaults and prints its lines" {
    ln -s "$MB" "$BATS_TEST_TMPDIR/micbench"
    run -0 --separate-stderr "$BATS_TEST_TMPDIR/micbench" lock -m 2 -c 100
    [[ $(cut -f1 <<<"$output" | xargs) == "multiplicity mode count critical_job_size noncritical_job_size clk_0 ops_0 clk_per_ops_0 clk_1 ops_1 clk_per_ops_1" ]]
    says "$output" $'mode\tspinlock' $'\ncritical_job_size\t10\n' $'noncritical_job_size\t1000' $'ops_1\t100\n'
    run -0 --separate-stderr "$BATS_TEST_TMPDIR/micbench" lock -M mfence -c 10
    says "$output" $'ops_0\t1280\n'
}
