# shellcheck shell=sh disable=SC2016,SC2317 # the dollars are jq's, and check calls the functions
# mb why's waits on aarch64, and what needs a machine of one's own: the whole system, and sysctls.
# needs: tests/why/lock_writers tests/why/peer_socket tests/why/calls_stat libdw.so.1 libcapstone.so.4
# Emulation is slow, so the busy programs run briefly.

finds() {
    holds ".results[0].causes | map(select(.code != \"cpu_queue\"))[0]
        | .code == \"$1\" and .function == $2"
}

warns() {
    holds ".results[0].warnings | any(.code == \"$1\" and (.message | contains(\"$2\")))"
}

waits_are_told_apart_and_placed() {
    mb why -q -o out.json -- lock_writers && finds lock_wait '"rewrite"' &&
        mb why -q -o out.json -- peer_socket && finds peer_wait '"ask_server"'
}

a_system_call_is_named() {
    WHY_SECONDS=0.1 mb why -q -o out.json -- calls_stat && finds system_calls '"file_exists"' &&
        holds '.results[0].causes[] | select(.code == "system_calls").details.call | contains("stat")'
}

the_whole_system_shows_the_busy_process_and_no_idle_one() {
    WHY_SECONDS=60 calls_stat &
    mb why -q -o out.json -a -t 0.25
    kill $!
    finds system_calls '"file_exists"' && holds '.results[0].threads | all(.name != "mb")'
}

a_quota_of_cgroup_v2_is_found() {
    group=/sys/fs/cgroup/limited
    mkdir $group && echo 2000 50000 >$group/cpu.max
    WHY_SECONDS=60 sh -c "echo \$\$ >$group/cgroup.procs && exec calls_stat" &
    mb why -q -o out.json --cgroup $group -t 1
    kill $!
    holds '.results[0].causes[0] | .code == "throttled" and .details.quota_cpus == 0.04'
}

# as_user_at PARANOID 'COMMAND LINE'
as_user_at() {
    rm -f out.json
    echo "$1" >/proc/sys/kernel/perf_event_paranoid && as_user "$2"
}

an_ordinary_user_sees_system_calls() {
    # Only samples in user code can name the caller, and it has about 1% of the time.
    as_user_at 2 'WHY_SECONDS=0.3 mb why -F 9973 -q -o out.json -- calls_stat' &&
        finds system_calls '"file_exists"' &&
        warns kernel_not_sampled perf_event_paranoid=1
}

debians_paranoid_3_leaves_the_waits() {
    as_user_at 3 'mb why -q -o out.json -- lock_writers' && finds lock_wait '"rewrite"' &&
        warns no_sampling perf_event_paranoid
}

yama_leaves_the_kind_of_wait_but_not_its_place() {
    echo 1 >/proc/sys/kernel/yama/ptrace_scope &&
        as_user_at 2 'WHY_SECONDS=60 peer_socket & sleep 0.2; mb why -q -o out.json -t 1 -p $!; kill $!' &&
        finds peer_wait null && warns waits_not_placed ptrace_scope
}

check waits_are_told_apart_and_placed
check a_system_call_is_named
check the_whole_system_shows_the_busy_process_and_no_idle_one
check a_quota_of_cgroup_v2_is_found
check an_ordinary_user_sees_system_calls
check debians_paranoid_3_leaves_the_waits
check yama_leaves_the_kind_of_wait_but_not_its_place
