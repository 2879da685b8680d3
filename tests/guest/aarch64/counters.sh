# shellcheck shell=sh disable=SC2016,SC2317 # the dollars are jq's, and check calls the functions
# Known counts on the kernel's own PMU driver. A turn of known_work's loop is two instructions, and
# each instruction takes one cycle and one nanosecond.
# needs: tests/rigs/known_work

counters() {
    holds ".results[0].counters | $1"
}

# await FILE
await() {
    until [ -e "$1" ]; do sleep 0.01; done
}

a_pinned_thread_counts_an_instruction_for_each_nanosecond() {
    mb mem --rand --size 64K -t 0.05 -o out.json &&
        holds '.results[0] | .metrics.latency_ns.value as $ns | .counters
            | (.instructions_per_load.value | near($ns; 0.03)) and (.ipc.value | near(1; 0.001))'
}

each_phase_gets_its_own_counts() {
    mb groupby --radix --rows 200000 --groups 50000 --threads 1 --repeat 3 -o out.json &&
        holds '.results[0] | [.phases[] | select(.setup != true)] as $phases | ($phases | length > 1)
            and all($phases[]; .metrics.time_s.value as $s | .counters.instructions.value - 1e9 * $s | fabs < 2e7 * $s + 2e4)
            and (.counters.instructions.value | near($phases | map(.counters.instructions.value) | add; 0.001))'
}

# This CPU has no caches, so any time that a smaller input saves is instructions and not stalls.
saved_instructions_are_not_taken_for_stalls() {
    for work in 'groupby --rows 200K' 'groupby --rows 600K --groups 3000' 'join --scale 0.05'; do
        # shellcheck disable=SC2086 # the words of a command
        mb $work --no-total --repeat 1 -o out.json &&
            holds 'all(.results[].metrics.memory_stall_share; .value != null and .value < 5)' || return
    done
}

a_command_is_counted_with_its_children_and_threads() {
    mb stat -o out.json --events instructions:u -- known_work loop 10000000 fork loop 20000000 thread loop 30000000 &&
        counters '(.["instructions:u"].value | near(120e6; 0.02)) and (.instructions.value | near(120e6; 0.03))'
}

more_events_than_counters_are_scaled_and_say_so() {
    events=r8:u,r08:u,r008:u,r0008:u,r00008:u,r000008:u,r0000008:u,r00000008:u,r000000008:u
    mb stat -o out.json --events $events -- known_work loop 150000000 &&
        counters '[to_entries[] | select(.key | test("^r0*8:u$")).value] | length == 9
            and all(.[]; (.value | near(300e6; 0.03)) and .source == "estimated" and .running < 0.7)'
}

events_that_the_pmu_lacks_are_never_0() {
    mb stat -o out.json -- known_work loop 1000000 &&
        counters '[.branch_misses, .cache_misses, .tlb_misses] | all(.value == null and .reason != null)'
}

a_running_server_is_counted_with_its_children() {
    rm -f ready go end
    known_work fork touch ready await go loop 50000000 touch end await "done" &
    await ready
    mb stat -o out.json -p $! --children -I 20 -- known_work touch go await end
    touch "done"
    wait
    counters '.instructions.value | near(100e6; 0.02)' &&
        holds '.results[0] | .counters.instructions.value as $all | .series[0].columns[]
            | select(.name == "instructions").values | length > 3 and (add | near($all; 0.001))'
}

the_whole_system_includes_other_processes() {
    rm -f go end
    known_work await go loop 50000000 touch end &
    mb stat -o out.json -a -- known_work touch go loop 25000000 await end
    wait
    holds '.results[0] | (.counters.instructions.value | near(150e6; 0.06))
        and (.counters.task_clock_ns.value | near(150e6; 0.15))'
}

idle_time_is_not_cpu_time() {
    mb stat -o out.json -a -t 1 --events cpu-clock &&
        counters '.task_clock_ns.value < 1e8 and (.["cpu-clock"].value | near(1e9; 0.02))'
}

# counts_only_the_cgroup FOLDER NAME: while another process does as much work.
counts_only_the_cgroup() {
    rm -f ready go end
    mkdir -p "$1/worker"
    known_work await go loop 50000000 &
    sh -c 'echo $$ >"$0/worker/cgroup.procs"; exec known_work touch ready await go fork loop 50000000 touch end' "$1" &
    await ready
    mb stat -o out.json --cgroup "$2" -- known_work touch go await end
    wait
    rmdir "$1/worker" "$1"
    holds '.results[0] | all(.warnings[]; .code != "cgroup_by_process")
        and (.counters.instructions.value | near(100e6; 0.03))
        and (.counters.task_clock_ns.value | near(100e6; 0.03))'
}

a_version_2_cgroup_is_counted_by_its_unit_s_name() {
    counts_only_the_cgroup /sys/fs/cgroup/system.slice/db.service db && rmdir /sys/fs/cgroup/system.slice &&
        holds '.results[0].metrics.user_s.value | near(0.1; 0.15)'
}

a_version_1_cgroup_is_counted() {
    mkdir -p /v1
    # The controller is free once the kernel has finished removing the last version 2 cgroup.
    sleep 1
    mount -t cgroup -o perf_event,cpuacct none /v1 && counts_only_the_cgroup /v1/db /db &&
        holds '.results[0].metrics.user_s.value | near(0.1; 0.15)'
}

the_self_check_passes_and_knows_a_guest() {
    mb events --check -o out.json &&
        holds '.machine.hypervisor == "unknown" and ([.checks[] | select(.verdict == "right").counter]
            == ["task_clock_ns", "page_faults", "context_switches", "instructions", "cycles", "ipc"])'
}

# an_ordinary_user_at_paranoid LEVEL SCOPE WHOLE_CPUS: the scope of the counts, or none; and the
# exit code of -a.
an_ordinary_user_at_paranoid() {
    echo "$1" >/proc/sys/kernel/perf_event_paranoid
    rm -f out.json
    as_user 'mb stat -o out.json -- known_work loop 50000000 naps 20 faults 100' || return
    counters '.context_switches.value >= 20 and .page_faults.value >= 100' || return
    if [ "$2" = none ]; then
        counters '.instructions | .value == null and (.reason | contains("perf_event_paranoid is 3"))'
    else
        counters ".instructions | .scope == \"$2\" and (.value | near(100e6; 0.03))"
    fi || return
    as_user 'mb stat -a -t 0.01' 2>error
    code=$?
    cat error
    [ $code -eq "$3" ] && { [ $code -eq 0 ] || grep -q perf_event_paranoid=0 error; }
}

check a_pinned_thread_counts_an_instruction_for_each_nanosecond
check each_phase_gets_its_own_counts
check saved_instructions_are_not_taken_for_stalls
check a_command_is_counted_with_its_children_and_threads
check more_events_than_counters_are_scaled_and_say_so
check events_that_the_pmu_lacks_are_never_0
check a_running_server_is_counted_with_its_children
check the_whole_system_includes_other_processes
check idle_time_is_not_cpu_time
check a_version_2_cgroup_is_counted_by_its_unit_s_name
check a_version_1_cgroup_is_counted
check the_self_check_passes_and_knows_a_guest
check an_ordinary_user_at_paranoid -1 user+kernel 0
check an_ordinary_user_at_paranoid 0 user+kernel 0
check an_ordinary_user_at_paranoid 1 user+kernel 3
check an_ordinary_user_at_paranoid 2 user 3
check an_ordinary_user_at_paranoid 3 none 3
