# Cgroups that a test makes for the processes that it starts.

# new_cgroup TYPE [CONTROLLER]: a new cgroup below this process's own, as $GROUP.
new_cgroup() {
    need_root
    local mount own
    mount=$(findmnt -nf -t "$1" ${2:+-O "$2"} -o TARGET) || skip "needs a mount of $*"
    own=$(awk -F: -v controller="${2:-}" '$2 == controller || (controller && index("," $2 ",", "," controller ",")) { print $3 }' /proc/self/cgroup)
    GROUP=$mount${own%/}/mb-test-$BASHPID.service
    mkdir "$GROUP" || skip "needs to make a cgroup"
}

in_cgroup() {
    echo "$BASHPID" >"$1/cgroup.procs"
    exec "${@:2}"
}

# For teardown. The kernel keeps a cgroup until its last process has exited.
remove_cgroup() {
    for _ in {1..100}; do
        [[ -d ${GROUP:-} ]] || return 0
        find "$GROUP" -depth -type d -delete 2>/dev/null || sleep 0.05
    done
    return 1
}
