# shellcheck shell=sh disable=SC2016,SC2317 # the dollars are jq's, and check calls the functions
# Work that is pinned to one of two CPUs is counted there, and not on the other. Whole CPUs and
# cgroups are counted as perf stat counts them.
# needs: tests/rigs/known_work perf
# cpus: 2
taskset -p 1 $$ >/dev/null

only_the_chosen_cpu_is_counted() {
    mb stat -o out.json -C 1 -- taskset 2 known_work faults 5000 &&
        holds '.results[0].counters.page_faults.value | near(5050; 0.02)' &&
        mb stat -o out.json -C 0 -- taskset 2 known_work faults 5000 &&
        holds '.results[0].counters.page_faults.value < 500'
}

each_cpu_gets_its_own_counts() {
    mb stat -o out.json -a --per-cpu -- taskset 2 known_work faults 5000 loop 50000000 &&
        holds '.results[0] | .counters.page_faults.value as $all | .cpus | map(.counters)
            | (map(.page_faults.value) | add == $all and .[0] < 500 and .[1] >= 5000)
            and .[1].task_clock_ns.value > 5 * .[0].task_clock_ns.value'
}

# agrees_with_perf 'OUR TARGET' 'ITS TARGET' CLOCK: both tools count the same work. perf's window
# holds mb's, and so the start of mb, which must be a small part of it.
agrees_with_perf() {
    mkdir -p /sys/fs/cgroup/work
    # shellcheck disable=SC2086 # the targets are several words
    perf stat -x, -o perf.csv -e "$3",page-faults,context-switches $2 -- mb stat -o out.json --events "$3" $1 -- \
        sh -c 'echo $$ >/sys/fs/cgroup/work/cgroup.procs; known_work faults 80000 naps 8000 fork loop 50000000' ||
        return
    cat perf.csv
    awk -F, 'NF > 3 { printf "%s %.0f\n", $3, $1 * ($2 == "msec" ? 1e6 : 1) }' perf.csv >theirs
    [ "$(wc -l <theirs)" -eq 3 ] || return
    while read -r event count; do
        holds ".results[0].counters | (.[\"$event\"] // .$(echo "$event" | tr - _)).value | near($count; 0.02)" || return
    done <theirs
}

check agrees_with_perf -a -a cpu-clock
check agrees_with_perf '--cgroup work' '-a -G work' task-clock
check only_the_chosen_cpu_is_counted
check each_cpu_gets_its_own_counts
