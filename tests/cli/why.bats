#!/usr/bin/env bats
# mb why: the command, its targets, and the causes that lie outside user code. The programs are those
# of tests/why; scripts/score_why.py runs all of them with each compiler.
load helpers
load why

@test "the command keeps its input, output and exit status, and runs once" {
    run -7 --separate-stderr mb why -- sh -c 'cat; echo ran >>runs; exit 7' <<<hello
    [[ $output == hello && $(<runs) == ran ]]
    # shellcheck disable=SC2154 # run sets it
    says "$(flat "$stderr")" "too briefly to judge" "too_short" "exited with status 7"
}

@test "the text is one screen that leads with the cause, the place and the advice" {
    build sleep_polling
    run -0 mb why -- ./sleep_polling
    says "$(flat "$output")" "Sleeping on a timer: " "in await_ready (sleep_polling.c:" \
        "clock_nanosleep" "Try: wait for the event"
    fits_80_columns "$output"
    ((${#lines[@]} <= 26))
}

@test "a saved result prints the same verdict, and has mb stat's metrics" {
    why -- sleep 0.2
    diagnosis '.probe == "why" and .metrics.time_s.value >= 0.2 and .metrics.user_s.value >= 0'
    diagnosis 'cause("sleep") | .firm and .share.unit == "percent"'
    run -0 mb report "$JSON"
    says "$output" "Sleeping on a timer"
}

@test "shares add up to the whole, stacks to the time accounted for, and a thread's parts to its time" {
    build lock_long_hold
    why -- ./lock_long_hold
    diagnosis '[.causes[].share.value] | add - 100 | fabs < 1'
    diagnosis '([.stacks[].time_ns] | add) / 1e9 / .metrics.accounted_s.value - 1 | fabs < 0.001'
    diagnosis '(.frames | length) > ([.stacks[].frames[]] | max)'
    diagnosis '.threads | length == 5 and all(.metrics | .time_s.value > 0.3 and
        (([.[].value] | add) - 2 * .time_s.value | fabs) < 0.001)'
    diagnosis '([.threads[].metrics | .user_s.value + .sys_s.value] | add) /
        (.metrics | .user_s.value + .sys_s.value) - 1 | fabs < 0.15'
}

@test "a lock is charged to its caller and its line, also at -O0 and whatever it is made of" {
    build lock_long_hold -O0
    why -- ./lock_long_hold
    finds lock_wait update_account
    diagnosis "first.line == $(grep -n pthread_mutex_lock "$ROOT/tests/why/lock_long_hold.c" | cut -d: -f1)"
    build lock_semaphore
    WHY_SECONDS=1 why -- ./lock_semaphore
    finds lock_wait use_printer
}

@test "idle pools, joins, timers and readers of a busy writer are never the verdict" {
    local program
    for program in near_lock_idle_pool near_sleep_housekeeping near_peer_pipeline; do
        build "$program"
        why -- "./$program"
        diagnosis '.metrics.idle_s.value > .metrics.accounted_s.value / 2'
        diagnosis 'all(.causes[]; (.code | test("_wait|sleep") | not) or .share.value < 10)'
    done
}

@test "a pool that shares one CPU with the thread that feeds it is idle too" {
    build near_lock_idle_pool -DPREEMPTED_FEEDER
    local cpu
    cpu=$(awk -F'[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)
    why -- taskset -c "$cpu" ./near_lock_idle_pool
    diagnosis 'all(.causes[]; .code != "lock_wait" or .share.value < 10)'
}

@test "a shell that waits for its child is idle" {
    why -- sh -c 'sleep 0.2; sleep 0.1; true'
    diagnosis 'first | .code == "sleep" and (.module | endswith("sleep") or endswith("coreutils"))'
    diagnosis '.threads[] | select(.name == "sh").metrics.idle_s.value > 0.25'
}

@test "a slow peer is found behind a join, beside a heartbeat" {
    build peer_slow_input
    while echo record && sleep 0.02; do :; done 2>/dev/null | why -- ./peer_slow_input
    finds peer_wait next_record
    diagnosis 'first.details | .call == "read on a pipe" and .mean_wait_ns > 1e7'
}

@test "a flush is a wait for storage, and names its call" {
    [[ $(stat -fc %T .) != tmpfs ]] || skip "this tmpfs has no direct I/O"
    build storage_flush
    why -- ./storage_flush
    finds storage_wait commit
    diagnosis 'first | (.evidence | contains("fdatasync")) and (.advice | contains("Flush less"))'
}

@test "system calls come with their name and their rate" {
    why -- dd if=/dev/zero of=/dev/null bs=1 count=1500k status=none
    diagnosis 'first.code == "system_calls" and (first.details.call | IN("read", "write"))'
    diagnosis 'first.details.calls_per_s * .metrics.time_s.value / 1536000 | . > 0.6 and . < 1.5'
}

@test "the rate of a call that is no read or write is counted too" {
    need_root
    build calls_stat
    WHY_SECONDS=0.8 why -- ./calls_stat
    finds system_calls file_exists
    diagnosis 'first.details | (.call | contains("stat")) and .calls_per_s > 1e4 and .calls_per_s < 1e7'
}

@test "an ordinary user gets page faults, system calls and waits, each with its place" {
    without_privileges
    build faults_fresh_buffers
    why -- ./faults_fresh_buffers
    finds page_faults fill_buffer
    diagnosis '.sampling.scope == "user" and warns("kernel_not_sampled")'
    build calls_unbuffered
    why -- ./calls_unbuffered
    finds system_calls log_line
    build lock_writers
    why -- ./lock_writers
    finds lock_wait rewrite
}

@test "the rings shrink to fit the limit on locked memory" {
    without_privileges
    build near_faults_start_up
    ulimit -l 0
    why -- ./near_faults_start_up
    diagnosis '.sampling.samples > 20 and first.function == "solve"'
}

@test "without perf_event it still tells the waits apart, and names the setting" {
    without_perf_event
    build lock_writers
    why -- sh -c './lock_writers; true'
    finds lock_wait rewrite
    diagnosis '.warnings[] | select(.code == "no_sampling").message | contains("seccomp")'
    build peer_socket
    # From /proc alone, some tenths of a second go to the server's sleep, so a short run is a toss-up.
    WHY_SECONDS=2 why -- ./peer_socket
    finds peer_wait ask_server
    build near_sleep_housekeeping
    why -- ./near_sleep_housekeeping
    diagnosis 'first | .code == "unknown" and .function == null and (.firm | not)'
}

@test "the only wait of a short command is seen" {
    for _ in 1 2 3; do
        why -- sleep 0.1
        diagnosis '(first | .code == "sleep") and all(.causes[]; .code != "peer_wait")'
    done
}

@test "too many threads queue for the CPU" {
    build queue_too_many_threads
    # On a busy machine, so short a run can end before mb sees an affinity that it sets itself.
    # shellcheck disable=SC2034 # why() reads it
    WRAPPER=(taskset -c "$(awk -F'[\t,-]' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)")
    why -- ./queue_too_many_threads
    diagnosis '.causes[0] | .code == "cpu_queue" and .function == "simulate" and .share.value > 75 and
        .details.cpus == 1'
}

@test "a quota is told from a queue, with and without perf_event" {
    new_cpu_cgroup
    if [[ -e $GROUP/cpu.max ]]; then echo 1000 20000 >"$GROUP/cpu.max"; else
        echo 20000 >"$GROUP/cpu.cfs_period_us" && echo 1000 >"$GROUP/cpu.cfs_quota_us"
    fi
    build near_lock_uncontended
    export WHY_SECONDS=1.5
    export -f in_cgroup
    why -- bash -c "in_cgroup $GROUP ./near_lock_uncontended"
    diagnosis '.causes[0] | .code == "throttled" and .function == "tally" and .details.quota_cpus == 0.05'
    without_perf_event
    why -- bash -c "in_cgroup $GROUP ./near_lock_uncontended"
    diagnosis '.causes[0].code == "throttled"'
}

@test "children that live for a few milliseconds are seen" {
    build near_wait_short_children
    why -- ./near_wait_short_children
    diagnosis 'first.function == "convert" and (.threads | length) > 4'
}

@test "-p watches a running process and its descendants, and leaves them running" {
    build lock_writers
    WHY_SECONDS=20 background timeout 20 ./lock_writers
    until pgrep -P "$PID" >/dev/null; do sleep 0.01; done
    sleep 0.1
    why -t 0.4 -p "$PID"
    finds lock_wait rewrite
    diagnosis '.metrics.time_s.value < 2 and (.name | startswith("why/process=timeout"))'
    kill -0 "$PID"
}

@test "a server that waits for requests is idle, and has no cause" {
    background "$PYTHON" -c 'import select, socket
server = socket.create_server(("127.0.0.1", 0))
open("ready", "w")
while True: select.select([server], [], [], 0.05)'
    until [[ -e ready ]]; do sleep 0.02; done
    why -t 0.4 -p "$PID"
    diagnosis '.causes == [] and warns("idle") and (.idle.call | contains("select"))'
    says "$(mb report "$JSON" 2>&1)" "It was idle, waiting in"
}

watches_cgroup() {
    build sleep_workers
    WHY_SECONDS=20 background in_cgroup "$GROUP" ./sleep_workers
    until (($(wc -l <"$GROUP/cgroup.procs"))) && sleep 0.1; do sleep 0.01; done
    why -t 0.4 --cgroup "$GROUP"
    finds sleep back_off
}

@test "--cgroup watches a cgroup as a whole" {
    new_cgroup cgroup2
    watches_cgroup
}

@test "--cgroup watches a version 1 cgroup through its processes" {
    new_cgroup cgroup cpu
    watches_cgroup
}

@test "a crash, and an exec, keep what was seen" {
    build sleep_polling
    # shellcheck disable=SC2016 # the inner shell expands it
    run -139 ./mb why -o "$JSON" -- sh -c './sleep_polling; kill -SEGV $$'
    says "$(flat "$output")" "died of signal 11"
    finds sleep await_ready
    why -- sh -c 'exec ./sleep_polling'
    finds sleep await_ready
}

@test "an interrupt ends the command and still gives the verdict" {
    run timeout --foreground -s TERM 0.6 ./mb why -o "$JSON" -- sleep 30
    diagnosis 'first.code == "sleep" and .partial and .metrics.time_s.value < 10'
}

@test "lost samples are counted and shown, and change no total" {
    build near_faults_start_up
    # shellcheck disable=SC2016 # the inner shell expands it
    why -F 5000 -- sh -c 'kill -STOP $PPID; WHY_SECONDS=1 ./near_faults_start_up; kill -CONT $PPID
        sleep 0.1; exec ./near_faults_start_up'
    diagnosis '.sampling.lost > 100 and warns("lost_samples") and first.function == "solve"'
}

@test "names stay text, and nothing of a stack's contents is saved" {
    cat >secret.c <<'C'
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>
int main(void)
{
    volatile char secret[64];
    strcpy((char *)secret, "hunter2hunter2");
    prctl(PR_SET_NAME, "\033[2J<b>\xff");
    usleep(200000);
    return secret[0] != 'h';
}
C
    cc -g -o secret secret.c
    run -0 ./mb why -v -o "$JSON" -- ./secret
    [[ $output == *'\x1b[2J<b>'* && $output != *$'\033'* ]]
    run -1 grep -ci -e hunter2 -e 68756e746572 -e 7265746e7568 "$JSON"
}

@test "--try measures each change in pairs, and says why one cannot be made" {
    echo input >input
    # shellcheck disable=SC2016 # the inner shell expands it
    why --try -- sh -c 'read -r line && case $GLIBC_TUNABLES in *hugetlb*) sleep 0.02;; *) sleep 0.1;; esac' <input
    diagnosis '.experiments | map(.code) == ["huge_pages", "allocator", "fewer_cpus", "one_node"] and
        all(.speedup | .reason or (.ci95[0] <= .value and .value <= .ci95[1]))'
    diagnosis '.experiments[0].speedup | .ci95[0] > 1.2 or .reason == "transparent huge pages are off"'
}

@test "options that contradict each other are refused" {
    refuses "name a command" why
    refuses "no such program" why -- no-such-program
    refuses "cannot be run again" why --try -p $$
    refuses "--timeout is for" why -t 1 -- true
    refuses "choose one" why -t 1 -p $$ -- true
    refuses "only a part" why -C 0 --dry-run
    refuses "--frequency" why -F 0 -- true
    refuses "would replace" why -o data -- cat data
}
