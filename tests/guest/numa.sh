#!/bin/sh
# The init of the guests that scripts/check-numa boots. The kernel's command line sets $guest to the
# list of checks to run.
# shellcheck disable=SC2317 # the checks are called through check()
# shellcheck source=checks.sh
. /checks.sh
mkdir -p /mnt/hugetlbfile
mount -t hugetlbfs none /mnt/hugetlbfile
echo '+cpuset +memory' >/sys/fs/cgroup/cgroup.subtree_control

# gives FILTER ARGS...: the jq filter is true of the JSON of mb mem.
gives() {
    filter=$1
    shift
    mb mem --json -t 0.2 "$@" >/tmp/json && jq -e "$filter" /tmp/json
}

refuses() {
    part=$1
    shift
    mb mem -t 0.1 "$@" 2>/tmp/error
    code=$?
    cat /tmp/error
    [ "$code" -eq 2 ] && grep -q "$part" /tmp/error
}

pairs_are() {
    expected=$1
    shift
    gives "[.results[] | select(.name | startswith(\"mem/numa/latency\")) | .params
            | [.cpu_node, .memory_node]] == $expected
           and all(.results[:-1][]; .check.ok and .check.pages_verified >= 4096)" \
        --numa --size 16M "$@"
}

reserve() {
    echo "$2" >"/sys/devices/system/node/node$1/hugepages/hugepages-2048kB/nr_hugepages"
}

# in_cgroup FILE VALUE COMMAND...
in_cgroup() (
    group=$(mktemp -d /sys/fs/cgroup/test.XXXXXX)
    echo "$2" >"$group/$1" && echo 0 >"$group/cgroup.procs" || exit 1
    shift 2
    "$@"
)

# The kernel's own count of anonymous pages on a node, read while mb runs, owes nothing to mb's check.
lands_on_node() {
    mb mem --rand --size 96M -t 60 -a "0:c$1:$2" >/dev/null &
    pid=$! pages=0 tries=0
    while [ "$pages" -lt 24576 ] && [ $((tries += 1)) -le 100 ]; do
        sleep 0.2
        pages=$(sed -n "s/.* bind:$2 .* N$2=\([0-9]*\).*/\1/p" "/proc/$pid/numa_maps" | head -1)
        pages=${pages:-0}
    done
    kill "$pid"
    wait "$pid"
    [ "$pages" -ge 24576 ]
}

all_four_pairs_are_measured_and_verified() { pairs_are '[[0,0],[1,0],[0,1],[1,1]]'; }
memory_lands_on_the_far_node() { lands_on_node 0 1 && lands_on_node 3 0; }
threads_may_each_have_their_own_node() {
    gives '.results[0].check.pages_verified >= 4096' --rand --local --size 8M -a 0:c0:1+1:c2:0
}
a_shared_region_cannot_be_on_two_nodes() { refuses 'add --local' --rand -s 8M -a 0:c0:0+1:c2:1; }
more_than_a_node_has_is_refused() { refuses 'node 1' --rand --size 1600M -a 0:c0:1; }
threads_together_must_fit_their_node() { refuses 'node 1' --seq -L -s 800M -a 0-1:c0-1:1; }
a_missing_node_is_refused() { refuses 'node 2' --rand --size 8M -a 0:c0:2; }
core_pairs_are_grouped_by_package() {
    gives '.results[0] | .params.pairs_measured == 6 and (.metrics | has("other_package_ns"))' --c2c
}
a_cpuset_narrows_the_matrix() {
    in_cgroup cpuset.cpus 2-3 pairs_are '[[1,0],[1,1]]' &&
        in_cgroup cpuset.mems 0 pairs_are '[[0,0],[1,0]]'
}
a_node_outside_the_cpuset_is_refused() {
    in_cgroup cpuset.mems 0 refuses 'node 1' --rand --size 8M -a 0:c0:1
}
a_memory_limit_shrinks_the_default_and_refuses_more() {
    in_cgroup memory.max 100M gives '.results[0].params.size_bytes < 100e6' --rand &&
        in_cgroup memory.max 100M refuses available --rand --size 200M
}
huge_pages_on_the_wrong_node_are_refused() {
    reserve 0 16 && refuses 'node 1' --rand --size 16M --pages 2m -a 0:c0:1
}
reserved_huge_pages_back_everything() {
    gives '.results[0].metrics.huge_page_share.value == 100' --rand --size 16M --pages 2m -a 0:c2:0
}
a_hugetlbfs_with_other_pages_is_refused() {
    refuses '2 MiB' --rand --size 16M -H /mnt/hugetlbfile/file -z 1G
}
micbench_s_dram_examples_run() {
    reserve 0 520 && reserve 1 520 || return 1
    for node in 0 1; do
        micbench mem --local -m 1 -t 1 -R -a "0:c0:$node" -s 1GB \
            --hugetlbfile /mnt/hugetlbfile/file -v >/tmp/out || return 1
        grep -q '^use_hugepages.true' /tmp/out && grep -q '^hugepage_size.2097152' /tmp/out ||
            return 1
    done
    [ -z "$(ls /mnt/hugetlbfile)" ]
}

# Linux numbers the nodes with CPUs first: 0 has both, 1 only CPUs, and 2 only memory.
nodes_lacking_cpus_or_memory_are_measured() { pairs_are '[[0,0],[1,0],[0,2],[1,2]]'; }
memory_lands_on_the_node_without_cpus() { lands_on_node 2 2; }
memory_on_a_node_without_any_is_refused() { refuses 'node 1' --rand --size 8M -a 0:c2:1; }
a_thread_on_a_node_without_cpus_is_refused() { refuses 'node 2' --rand --size 8M -a 0:n2; }
a_cpu_without_memory_runs_by_default() { gives '.results[0].check.ok' --seq --size 8M --cpus 3; }

if [ "${guest:-}" = two_nodes ]; then
    check all_four_pairs_are_measured_and_verified
    check memory_lands_on_the_far_node
    check threads_may_each_have_their_own_node
    check a_shared_region_cannot_be_on_two_nodes
    check more_than_a_node_has_is_refused
    check threads_together_must_fit_their_node
    check a_missing_node_is_refused
    check core_pairs_are_grouped_by_package
    check a_cpuset_narrows_the_matrix
    check a_node_outside_the_cpuset_is_refused
    check a_memory_limit_shrinks_the_default_and_refuses_more
    check huge_pages_on_the_wrong_node_are_refused
    check reserved_huge_pages_back_everything
    check a_hugetlbfs_with_other_pages_is_refused
    check micbench_s_dram_examples_run
else
    check nodes_lacking_cpus_or_memory_are_measured
    check memory_lands_on_the_node_without_cpus
    check memory_on_a_node_without_any_is_refused
    check a_thread_on_a_node_without_cpus_is_refused
    check a_cpu_without_memory_runs_by_default
fi
mb mem --numa --size 16M -t 0.2 2>/dev/null
finish
