#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollar signs in single quotes are jq's
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own JSON, and run sets stderr
load helpers

@test "a survey runs every step, cites its figures, leaves no file, and shows as one screen" {
    mkdir "$BATS_TEST_TMPDIR/scratch"
    mb_json survey -t 1 --dir "$BATS_TEST_TMPDIR/scratch"
    [[ -z $(ls -A "$BATS_TEST_TMPDIR/scratch") ]]
    holds '[.results[].name | split("/")[0:2] | join("/")] as $ran
        | ["cpu/flops", "cpu/clock", "mem/level", "mem/tlb", "mem/mlp", "mem/seq", "mem/numa", "lock/mutex", "io/rand", "io/seq",
           "groupby/naive", "groupby/radix"] - $ran == []'
    (($(nproc) < 2)) || holds 'any(.results[]; .name == "mem/c2c")'
    holds '[.results[].name] | length == (unique | length)'
    holds 'all(.results[]; .reproduce | startswith("mb "))'
    holds '(.results | map({(.name): .metrics}) | add) as $metrics
        | (.summary | length) >= 12 and (.findings | length) >= 2
          and all(.summary[], .findings[]; $metrics[.result][.metric].value > 0)'
    run -0 --separate-stderr mb report "$JSON"
    says "$output" "Core clock" "Peak FLOPs" "L1 latency" "GROUP BY rows, radix" "• "
    fits_80_columns "$output"
    ((${#lines[@]} <= 52))

    while read -ra words; do
        mb "${words[@]:1}" --dry-run -q
    done < <(jq -r '[.results[].reproduce] | unique[]' "$JSON")
}

@test "a survey takes one sample of each figure in every round, and its intervals span them" {
    mb_json survey -t 1.6 --only locks,storage --dir "$BATS_TEST_TMPDIR"
    holds '(.results | map({(.name): .}) | add) as $results | (.summary | length) >= 4
        and all(.summary[]; . as $item | $results[.result] | .params.rounds == 6
            and (.metrics[$item.metric] | (.samples | length) == 6 and .ci95 == (.samples | [min, max])))'
    holds 'all(.results[] | select(.probe == "io"); .metrics.ios.value == (.histograms[0].columns[1].values | add)
        and .metrics.latency_p9999_ns.aggregate == "pooled")'
}

@test "a step sits out three rounds exactly when its first four agree" {
    mb_json survey -t 1.3 --only cpu,locks
    holds '(.results | map({(.name): .}) | add) as $results
        | [.summary[] | . as $item | $results[.result] | {probe, samples: .metrics[$item.metric].samples}]
        | group_by(.probe) | length == 2 and all(.[];
            (if all(.[].samples[:4] | sort; .[3] - .[0] <= 0.04 * (.[1] + .[2])) then 6 else 9 end) as $rounds
            | all(.[]; .samples | length == $rounds))'
}

@test "in rounds, the levels and the TLB's steps are read from the merged curves" {
    need_memory_cgroup
    JSON=$BATS_TEST_TMPDIR/curves.json
    in_memory_limit 200M "$MB" survey -t 1.1 --only caches,tlb -q -o "$JSON"
    check_schema "$JSON"
    holds '[.results[].axis | select(.sweep == "mem/sweep") | .value] | . == unique and .[0] == 4096'
    holds '.results[0].set as $set | any(.results[]; .name == "mem/level/L1" and .set == $set
        and .params.rounds == 6 and .reproduce == "mb mem --sweep")'
    holds '.results[-1] | .name == "mem/tlb" and (.metrics | has("reach_bytes"))
        and (.metrics.small_latency_ns.samples | length) >= 6'
}

@test "the screen spells out the warnings of its figures" {
    mb_json survey -t 0.1 --only locks
    jq '.summary[0].result as $name | .findings = [] | .results |= map(.warnings = [])
        | (.results[] | select(.name == $name)) |= (.warnings = [{code: "preempted", message: "a backup ran"}]
            | .metrics.latency_ns += {value: 100, ci95: [78, 122]})' "$JSON" >"$BATS_TEST_TMPDIR/warned.json"
    run -0 --separate-stderr mb report "$BATS_TEST_TMPDIR/warned.json"
    says "$output" "78.0 to 122 ns" "! varied by ±22%"
    says "$stderr" "! Mutex, " ": a backup ran (preempted)"
}

@test "on one CPU, what needs two is skipped with the reason" {
    cpu=$(mb mem --rand --dry-run | awk '{ print $4 }')
    JSON=$BATS_TEST_TMPDIR/one.json
    run -0 taskset -c "$cpu" "$MB" survey -t 0.1 --only c2c,loaded,locks -o "$JSON"
    says "$output" "Skipped c2c: " "Mutex, 1 thread "
    check_schema "$JSON"
    holds '[.skipped[].step] == ["loaded", "c2c"] and all(.skipped[]; .reason | test("CPU|core"))'
    run -2 taskset -c "$cpu" "$MB" survey --only c2c
}

@test "within a memory limit it shrinks its work" {
    need_memory_cgroup
    JSON=$BATS_TEST_TMPDIR/small.json
    in_memory_limit 200M "$MB" survey -t 3 --only groupby --repeat 1 -q -o "$JSON"
    holds '.skipped == [] and .results[0].params.rows < 5e6'
}

@test "storage that is really memory is a finding" {
    [[ $(stat -f -c %T /dev/shm) == tmpfs ]] || skip "needs a tmpfs on /dev/shm"
    mb io /dev/shm --size 1M --direct -t 0.01 -q >/dev/null || skip "this tmpfs has no direct I/O"
    mb_json survey -t 0.2 --only storage --dir /dev/shm
    holds 'any(.findings[]; .code == "not_a_disk") and all(.findings[]; .code != "commit_rate")'
}

@test "where asynchronous I/O is forbidden, only the queued reads are skipped" {
    need_plain_build
    need_program strace
    JSON=$BATS_TEST_TMPDIR/sync.json
    strace -f --seccomp-bpf -o /dev/null -e trace=io_uring_setup,io_setup \
        -e inject=io_uring_setup,io_setup:error=ENOSYS \
        "$MB" survey -t 0.2 --only storage --dir "$BATS_TEST_TMPDIR" -o "$JSON"
    holds '(.summary | length) == 3 and [.skipped[].step] == ["storage"]'
}

@test "options that suit only some steps reach those, and cost no other" {
    mb_json survey -t 0.2 --only locks,bandwidth --pages 4k --threads 4000
    holds '.skipped == [] and any(.results[]; .params.pages == "4k") and any(.results[]; .probe == "lock")'
    holds '.machine.cpu.cores as $cores | all(.results[]; .params.threads <= $cores)'
}

@test "a bad folder or choice of steps is refused before the run" {
    touch "$BATS_TEST_TMPDIR/file"
    refuses "is not a folder" survey --dir "$BATS_TEST_TMPDIR/file"
    refuses "No such file" survey --dir "$BATS_TEST_TMPDIR/absent"
    refuses "did you mean locks" survey --only lock
    refuses "contradict" survey --only tlb --skip tlb
    refuses "leaves out" survey --skip storage --dir .
}
