#!/usr/bin/env bats
# shellcheck disable=SC2016  # other shells expand those words
# Running out of something: CPUs, address space, descriptors, room in TMPDIR, or columns.

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# under_ulimit OPTION VALUE ARGS...
under_ulimit() {
    (exec 3>&- 4>&- && ulimit "$1" "$2" && exec "$MB" "${@:3}")
}

# crowded ARGS...: 256 threads on one CPU. The limit is on CPU time, which other load cannot use up.
crowded() {
    local cpu
    cpu=$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)
    under_ulimit -t 6 "$@" --threads 256 --cpus "$cpu" -q -o out.json >/dev/null
    check_schema out.json
    holds '.results[0].check.ok' out.json
}

@test "hundreds of threads on one CPU end near their time" {
    need_plain_build
    crowded mem --rand -t 0.2
    crowded lock --mode spinlock -t 0.1
    holds '.results[0].workload_version == 1' out.json
    crowded lock --mode ticket -t 0.1
    holds '.results[0].workload_version == 2' out.json
    holds 'any(.results[0].warnings[]; .code == "idle_threads")' out.json
}

@test "a thread that does not fit under ulimit -v names that limit" {
    need_plain_build
    run -3 under_ulimit -v 100000 lock --mode mutex --threads 200
    says "$output" "ulimit -v"
    run -2 under_ulimit -v 100000 groupby
    says "$output" "available under ulimit -v"
}

@test "too few descriptors is the machine's fault, and names ulimit -n" {
    need_plain_build
    run -3 under_ulimit -n 5 io . --size 1M -t 0.01
    says "$output" "Too many open files; raise ulimit -n, which is 5"
    run -3 under_ulimit -n 4 record -t 0.01 -l log.gz
    says "$output" "raise ulimit -n, which is 4"
}

@test "a full TMPDIR is not blamed on a suite's benchmark" {
    unshare -rm true || skip "needs a mount namespace"
    mkdir full
    echo 'stat -- true' >suite
    run -3 unshare -rm sh -c 'mount -t tmpfs -o size=4k none full && echo >full/filler &&
        TMPDIR=$PWD/full exec "$MB" run --rounds 1 suite'
    says "$output" "No space left on device" "set TMPDIR"
}

@test "the progress line fits a narrow terminal, and a name cannot reverse it" {
    need_program script
    printf 'stat -- true a\xe2\x80\xaeb %s\n' "$(seq -s ' ' 30)" >suite
    SHELL=/bin/sh TERM=xterm script -qec 'stty cols 40; "$MB" run --rounds 1 suite' /dev/null \
        </dev/null >screen
    run -1 grep -q $'\xe2\x80\xae' screen
    tr '\r' '\n' <screen | sed -n 's/^\x1b\[K\(.*% round\)/\1/p' >progress
    says "$(<progress)" 'a\xe2\x80'
    [[ $(wc -L <progress) -eq 39 ]]
}
