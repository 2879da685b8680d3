# Helpers for the tests of mb why. Each test works in a folder that any user can reach.
load cgroups

setup() {
    [[ -z ${MB_EMULATED:-} ]] || skip "qemu's user mode has no perf_event"
    WORK=$(mktemp -d /var/tmp/mb-why.XXXXXX)
    chmod 777 "$WORK"
    cp "$MB" "$WORK/mb"
    cd "$WORK" || return
    JSON=$WORK/why.json
    STARTED=()
    export WHY_SECONDS=0.4
}

teardown() {
    local pid
    for pid in "${STARTED[@]}"; do
        kill "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    remove_cgroup
    [[ -z ${WORK:-} ]] || rm -rf "$WORK"
}

# flat TEXT: prints it without its line breaks.
flat() {
    tr -s " \n" " " <<<"$1"
}

# build NAME [FLAGS...]: compiles that program of tests/why into the current folder.
build() {
    cc -O2 -g -D_GNU_SOURCE -pthread "${@:2}" -o "$1" "$ROOT/tests/why/$1.c"
}

# background COMMAND...: starts it, to be ended with the test. Its id is in $PID.
background() {
    "$@" 3>&- &
    PID=$!
    STARTED+=("$PID")
}

# why ARGS...: runs mb why, after the words of $WRAPPER if there are any. The result is in $JSON.
why() {
    rm -f "$JSON"
    "${WRAPPER[@]}" ./mb why -q -o "$JSON" "$@"
    check_schema "$JSON"
}

without_privileges() {
    ((EUID != 0)) || WRAPPER=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    (($(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs perf_event_paranoid 2"
}

without_perf_event() {
    WRAPPER=("$RIGS/forbid_perf")
}

# diagnosis FILTER: true of the result. `first` is its largest cause, apart from the waits for a CPU
# that other tests may bring about, and `warns(CODE)` says that it has that warning.
diagnosis() {
    # shellcheck disable=SC2016 # the dollars are jq's
    holds 'def first: .causes | map(select(.code | IN("cpu_queue", "steal") | not))[0];
        def cause($code): .causes[] | select(.code == $code);
        def warns($code): any(.warnings[]; .code == $code);
        .results[0] | del(.counters) | '"$1" || {
        jq -c '.results[0].causes[] | [.code, .share.value, .function, .evidence]' "$JSON" >&2
        return 1
    }
}

# finds CODE FUNCTION: the first cause and its place.
finds() {
    diagnosis "first | .code == \"$1\" and .function == \"$2\""
}

# new_cpu_cgroup: a cgroup with the cpu controller, of whichever version has it, as $GROUP.
new_cpu_cgroup() {
    if findmnt -t cgroup -O cpu >/dev/null; then new_cgroup cgroup cpu; else new_cgroup cgroup2; fi
    [[ -e $GROUP/cpu.max || -e $GROUP/cpu.cfs_quota_us ]] || skip "needs a mount of a cpu cgroup"
}
