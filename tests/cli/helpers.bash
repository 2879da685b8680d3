# Loaded by every test file. MB_BUILD names the build under test; MB_SANITIZED is set when that is
# the ASan/UBSan one, and MB_EMULATED when it runs under qemu.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
MB_BUILD=${MB_BUILD:-$ROOT/build}
MB=$MB_BUILD/mb
RIGS=$MB_BUILD/tests/rigs
SHARED=${MB_SHARED:-$ROOT/../shared}
PYTHON=${PYTHON:-/usr/bin/python3}
export ROOT MB RIGS SHARED PYTHON

mb() {
    "$MB" "$@"
}

# Queues a result file for the check against results/schema.json that ends each test file: one
# Python start for all of them, not one for each.
check_schema() {
    mkdir -p "$BATS_FILE_TMPDIR/results"
    cp "$1" "$(mktemp "$BATS_FILE_TMPDIR/results/test$BATS_TEST_NUMBER.XXXXXX")"
}

# A test file that has its own teardown_file calls this from it.
check_queued_schemas() {
    [[ -d $BATS_FILE_TMPDIR/results ]] || return 0
    "$PYTHON" "$ROOT/tests/validate_results.py" "$BATS_FILE_TMPDIR"/results/*
}

teardown_file() {
    check_queued_schemas
}

# mb_json ARGS...: runs mb with --json, which must succeed. The result is in $JSON.
mb_json() {
    JSON=$BATS_TEST_TMPDIR/result.json
    "$MB" "$1" --json "${@:2}" >"$JSON"
    check_schema "$JSON"
}

# holds FILTER [FILE]: the jq filter is true of the last result, or of FILE.
holds() {
    local file=${2:-$JSON}
    if [[ $(jq "$1" "$file") != true ]]; then
        echo "not true: $1" >&2
        jq -c 'del(.. | .samples?, .values?, .machine?)' "$file" | head -c 3000 >&2
        return 1
    fi
}

# says TEXT PART...: the text holds each of the parts.
says() {
    local part
    for part in "${@:2}"; do
        if [[ $1 != *"$part"* ]]; then
            printf 'lacks "%s":\n%s\n' "$part" "$1" >&2
            return 1
        fi
    done
}

# refuses PART ARGS...: mb exits 2 with PART in its message and nothing on stdout.
refuses() {
    local code=0
    "$MB" "${@:2}" >"$BATS_TEST_TMPDIR/refused.out" 2>"$BATS_TEST_TMPDIR/refused.err" || code=$?
    says "$(<"$BATS_TEST_TMPDIR/refused.err")" "$1"
    [[ $code -eq 2 && ! -s $BATS_TEST_TMPDIR/refused.out ]]
}

fits_80_columns() {
    local widest
    widest=$(LC_ALL=C.UTF-8 wc -L <<<"$1")
    if ((widest > 80)); then
        printf '%s columns wide:\n%s\n' "$widest" "$1" >&2
        return 1
    fi
}

need_root() {
    ((EUID == 0)) || skip "needs root"
}

need_program() {
    command -v "$1" >/dev/null || skip "needs $1"
}

has_opencl() {
    [[ -z ${MB_EMULATED:-} && -n $(compgen -G '/etc/OpenCL/vendors/*.icd') ]]
}

need_shared() {
    [[ -e $SHARED/$1 ]] || skip "needs ../shared/$1"
}

# For tests that a sanitiser or an emulator cannot take part in: strace, valgrind, memory limits.
need_plain_build() {
    [[ -z ${MB_SANITIZED:-}${MB_EMULATED:-} ]] || skip "needs a native build without sanitisers"
}

# as_nobody ARGS...: runs a copy of mb, which that user can reach, without privileges.
as_nobody() {
    local folder code=0
    folder=$(mktemp -d /tmp/mb-nobody.XXXXXX)
    chmod 777 "$folder"
    cp "$MB" "$folder/mb"
    (cd "$folder" && setpriv --reuid 65534 --regid 65534 --clear-groups ./mb "$@") || code=$?
    rm -rf "$folder"
    return "$code"
}

# in_memory_limit BYTES COMMAND...: runs it in a new child of this process's memory cgroup.
need_memory_cgroup() {
    need_root
    need_plain_build
    MEMORY_CGROUP=/sys/fs/cgroup/memory$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
    [[ -w $MEMORY_CGROUP/memory.limit_in_bytes ]] || skip "needs a writable v1 memory cgroup"
}

in_memory_limit() {
    local group=$MEMORY_CGROUP/mb-test-$BASHPID code=0
    mkdir "$group"
    echo "$1" >"$group/memory.limit_in_bytes"
    (echo "$BASHPID" >"$group/cgroup.procs" && exec "${@:2}") || code=$?
    rmdir "$group"
    return "$code"
}
