#!/usr/bin/env bats
# mb survey --for.
# shellcheck disable=SC2016 # the dollar signs in single quotes are jq's
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own JSON, and run sets stderr
load helpers
load cgroups

teardown() {
    [[ -z ${RUNNING:-} ]] || kill -KILL "$RUNNING" 2>/dev/null || true
    remove_cgroup
}

# The threads that keep the CPUs busy start just before the run's clock does.
await_busy_threads() {
    until [[ $(ps -L -o cls= -p "$RUNNING") == *IDL* ]]; do
        kill -0 "$RUNNING"
        sleep 0.02
    done
}

# Sets $QUOTA to the file that takes the group's microseconds of CPU time in every 100 ms.
new_cpu_cgroup() {
    local file=cpu.cfs_quota_us
    if [[ $(findmnt -n -t cgroup -O cpu) ]]; then new_cgroup cgroup cpu; else new_cgroup cgroup2 && file=cpu.max; fi
    QUOTA=$GROUP/$file
    [[ -w $QUOTA ]] || skip "needs a mount of a cgroup with the cpu controller"
}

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
    says "$output" "Random 4K reads, long run" "OVER TIME" "█"
    [[ $(mb report "$JSON" 2>/dev/null) == "$output" ]]
    says "$(mb report "$JSON" --html -)" "Random 4K reads" "Time from the start"
}

@test "a signal keeps the readings so far, and every CPU was kept busy" {
    JSON=$BATS_TEST_TMPDIR/cut.json
    "$MB" survey --for 60s --only cpu -o "$JSON" >/dev/null 2>"$BATS_TEST_TMPDIR/stderr" 3>&- &
    RUNNING=$!
    await_busy_threads
    sleep 2
    (($(ps -L -o cls=,stat= -p "$RUNNING" | grep -c 'IDL *R') == $(nproc)))
    kill -TERM "$RUNNING"
    wait "$RUNNING" || (($? == 143))
    says "$(<"$BATS_TEST_TMPDIR/stderr")" "It will write nothing but its result"
    check_schema "$JSON"
    holds '.interrupted and (.results[0] | .partial and .params.readings >= 1) and .findings[0].code == "too_short"'
}

@test "a CPU quota that begins halfway is a step down at that time" {
    new_cpu_cgroup
    JSON=$BATS_TEST_TMPDIR/throttled.json
    in_cgroup "$GROUP" "$MB" survey --for 12s --only cpu --threads 1 -q -o "$JSON" >/dev/null 3>&- &
    RUNNING=$!
    await_busy_threads
    started=$EPOCHREALTIME
    sleep 6
    echo 5000 >"$QUOTA" # of every 100 ms
    at="($EPOCHREALTIME - $started)"
    wait "$RUNNING"
    check_schema "$JSON"
    holds '.results[0].series[1].columns | map(.values) | transpose | min_by(.[3]) as [$at, $before, $after, $change]
        | ($at - '"$at"' | fabs) < 0.75 and $change < -60'
    holds 'any(.findings[]; .code == "step_down" and (.message | contains("CPU quota")))'
}

@test "no more CPUs are kept busy than a quota pays for" {
    new_cpu_cgroup
    echo 150000 >"$QUOTA"
    in_cgroup "$GROUP" "$MB" survey --for 60s --only cpu -q >/dev/null 3>&- &
    RUNNING=$!
    await_busy_threads
    sleep 0.5
    (($(ps -L -o cls= -p "$RUNNING" | grep -c IDL) == 1))
    kill -TERM "$RUNNING"
    wait "$RUNNING" || (($? == 143))
}

@test "options that contradict a long run are refused" {
    refuses "--full does not go with --for" survey --for 1h --full
    refuses "--timeout does not go with --for" survey --for 1h -t 5
    refuses "mb record" survey --for 1h --monitor
    refuses "only these steps: cpu, bandwidth, storage" survey --for 1h --only cpu,locks
    refuses "only these steps" survey --for 1h --skip cpu,bandwidth,storage
    refuses "--for" survey --for soon
}
