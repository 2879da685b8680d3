#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollar signs in single quotes are jq's
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own JSON, and run sets stderr
load helpers

teardown() {
    [[ -z ${RUNNING:-} ]] || kill -KILL "$RUNNING" 2>/dev/null || true
}

# start ARGS...: runs mb os in the background as $RUNNING, until its measuring thread exists.
start() {
    JSON=$BATS_TEST_TMPDIR/started.json
    "$MB" os "$@" -q -o "$JSON" 2>"$BATS_TEST_TMPDIR/stderr" 3>&- &
    RUNNING=$!
    for _ in {1..500}; do
        (($(find "/proc/$RUNNING/task" -mindepth 1 -maxdepth 1 | wc -l) < 2)) || break
        kill -0 "$RUNNING"
        sleep 0.01
    done
    sleep 0.3
}

@test "the kernel counts a fault for each page touched, and a switch for each round trip" {
    need_plain_build
    mb_json os fault switch -t 0.2 --repeat 2
    holds '.results[] | select(.name == "os/fault") | .counters.page_faults | (.value / .ops - 1 | fabs) < 0.02'
    holds '.results[] | select(.name == "os/switch") | .params.partner_cpu == (.params.cpus | tonumber)
        and (.counters.context_switches | (.value / .ops - 1 | fabs) < 0.2)'
    holds 'all(.results[] | select(.skipped | not); (.histograms[0].columns[1].values | add) == .threads[0].metrics.ops.value)'
}

@test "the system calls that it counts are the ones that it makes" {
    need_plain_build
    need_program strace
    JSON=$BATS_TEST_TMPDIR/calls.json
    strace -f -o "$BATS_TEST_TMPDIR/calls" -e trace=getppid -e inject=getppid:delay_enter=100us \
        "$MB" os syscall -t 0.001 --repeat 1 -q -o "$JSON"
    # The warm-up makes one batch too.
    holds ".results[0] | .threads[0].metrics.ops.value * 2 == $(grep -c getppid "$BATS_TEST_TMPDIR/calls")
        and .metrics.latency_ns.value > 1e5"
}

@test "a wake-up crosses CPUs, and on one CPU it is skipped with the reason" {
    cpu=$(mb os --dry-run | awk '{ print $4 }')
    JSON=$BATS_TEST_TMPDIR/one.json
    run -0 taskset -c "$cpu" "$MB" os wakeup switch -t 0.02 -o "$JSON"
    says "$output" "Skipped os/wakeup: it needs two CPUs" "context switch and back"
    check_schema "$JSON"
    holds '.results[] | select(.params.test == "wakeup") | .metrics.latency_ns.source == "unavailable"'
    run -0 taskset -c "$cpu" "$MB" survey --only os -t 0.05
    says "$output" "Skipped os wakeup: it needs two CPUs" "System call"
    (($(nproc) > 1)) || skip "needs two CPUs"
    mb_json os wakeup -t 0.02
    holds '.results[0] | .params.partner_cpu != (.params.cpus | tonumber) and .metrics.latency_ns.value > 0'
}

@test "without a loopback interface, only tcp is skipped" {
    unshare -n true || skip "needs a network namespace"
    run -0 unshare -n "$MB" os tcp syscall -t 0.02
    says "$output" "Skipped os/tcp: cannot connect over the loopback interface" "system call"
}

@test "small pages never pass for huge ones" {
    need_plain_build
    # 41 is PR_SET_THP_DISABLE, which a program keeps across exec.
    run -0 "$PYTHON" -c 'import ctypes, os, sys; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0); os.execv(sys.argv[1], sys.argv[1:])' \
        "$MB" os fault -t 0.02
    says "$output" "Skipped os/fault/huge: " "page fault, "
}

@test "the timer is late by its slack" {
    need_root
    JSON=$BATS_TEST_TMPDIR/slack.json
    (echo 20000000 >"/proc/$BASHPID/timerslack_ns" && exec "$MB" os timer --interval 50ms -t 0.3 --repeat 1 -q -o "$JSON")
    holds '.results[0] | .name == "os/timer/interval=50000us" and (.explanation | contains("20.0 ms"))
        and .metrics.latency_max_ns.value > 5e5 and .metrics.latency_p99_ns.source == "unavailable"'
}

@test "jitter sees a pause of known length" {
    start jitter -t 1.5 --repeat 1
    kill -STOP "$RUNNING"
    sleep 0.3
    kill -CONT "$RUNNING"
    wait "$RUNNING"
    holds '.results[0].metrics | .latency_max_ns.value > 2.5e8 and .lost_share.value > 15 and .lost_share.value < 100'
}

@test "a signal keeps what was measured, and no process is left" {
    start switch tcp -t 30 --repeat 3000
    partners=$(pgrep -d , -P "$RUNNING")
    kill -TERM "$RUNNING"
    wait "$RUNNING" || (($? == 143))
    holds '.interrupted and (.results | length) == 2 and all(.results[]; .partial and .metrics.latency_ns.value > 0)'
    run -1 ps -p "$partners"
}

@test "a partner that is killed is an error, not a hang" {
    start switch -t 30
    kill -KILL "$(pgrep -P "$RUNNING")"
    code=0
    wait "$RUNNING" || code=$?
    ((code == 3))
    says "$(<"$BATS_TEST_TMPDIR/stderr")" "answers the round trips, has ended"
}

@test "an ordinary user gets every figure on one screen, with the settings behind them" {
    need_root
    run -0 --separate-stderr as_nobody os -t 0.2 --repeat 2
    fits_80_columns "$output"
    says "$output" "system call" "starting a process" "TCP round trip" "mitigation" "timer slack" "A spinning thread loses" \
        "The clock source is $(</sys/devices/system/clocksource/clocksource0/current_clocksource)"
}

@test "a page shows the percentiles and the settings behind them" {
    mb_json os syscall switch -t 0.02
    says "$(mb report "$JSON" --html -)" "context switch and back" "<th>99%</th>" "mitigation"
}

@test "-v says what every metric means" {
    mb_json os jitter -t 0.02
    diff <(jq -r '.results[0].metrics | keys[] | "os " + .' "$JSON" | sort) \
        <(mb report -v "$JSON" 2>/dev/null | sed -n '/^What the metrics mean/,$s/^\(os [^ ]*\): .*/\1/p' | sort)
}

@test "bad options are refused" {
    refuses "did you mean syscall" os syscal
    refuses "--interval is for" os fork --interval 1ms
    refuses "--interval" os --interval 0
    refuses "--cpus" os --threads 2
    refuses "no effect" os --pages 4k
    refuses "does not exist" os --cpus 9999
}
