#!/usr/bin/env bats
# The guard on every file that mb writes: locks, partial results, and earlier files.
# shellcheck disable=SC2016,SC2154  # other shells expand those words, and bats sets stderr

load helpers

QUICK=(mem --rand --size 64K -t 0.02)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# cut_short ARGS...: mb is sent SIGTERM by the command that it measures.
cut_short() {
    run -143 --separate-stderr mb stat "$@" -- sh -c 'kill $PPID; exec sleep 9'
}

# with_lock KIND FILE COMMAND...
with_lock() {
    "$PYTHON" -c 'import fcntl, subprocess, sys
with open(sys.argv[2], "r+") as file:
    getattr(fcntl, sys.argv[1])(file, fcntl.LOCK_EX)
    sys.exit(subprocess.call(sys.argv[3:]))' "$@"
}

@test "every option that writes a file refuses one that is locked, in either way" {
    mb "${QUICK[@]}" -o result.json >/dev/null
    local kind line
    echo earlier >held.u64
    ln held.u64 held.html
    ln held.u64 held.csv
    for kind in flock lockf; do
        for line in "${QUICK[*]} -o held.u64" "stat -o held.u64 true" "fingerprint -o held.u64" \
            "stat --overwrite -l held.u64 true" "record -t 0.01 --overwrite -l held.u64" \
            "report result.json --html held.html" "compare result.json result.json -o held.u64" \
            "run quick -o held.u64" "groupby --rows 1K --dump held.csv" \
            "groupby --rows 1K --emit held.u64" "join --rows 1K --dump held.csv" \
            "io . --size 1M -t 0.01 -l held.u64"; do
            read -ra words <<<"$line"
            echo "$kind: $line"
            run -2 with_lock "$kind" held.u64 "$MB" "${words[@]}"
            says "$output" "holds a lock on it"
            [[ $(<held.u64) == earlier ]]
        done
    done
}

@test "plot refuses to replace a chart, a script or a data file that is locked" {
    need_program gnuplot
    local kind file
    for kind in flock:cpu.svg lockf:cpu.svg flock:cpu.gp lockf:cpu.dat; do
        file=${kind#*:}
        echo earlier >"$file"
        run -2 with_lock "${kind%:*}" "$file" "$MB" plot -T svg --save \
            "$ROOT/tests/samples/recording-v1.jsonl"
        says "$output" "$file" "holds a lock on it"
        [[ $(<"$file") == earlier ]]
    done
}

@test "a recording under way is not replaced" {
    "$MB" record -l r.gz 3>&- &
    local pid=$!
    until [[ -s r.gz ]]; do sleep 0.01; done
    run mb stat -o r.gz -- true
    kill "$pid"
    wait "$pid" || true
    [[ $status -eq 2 ]]
    gzip -t r.gz
}

@test "if the file is locked during the run, the result is saved beside it" {
    echo earlier >out.json
    exec 8<out.json
    run -3 mb stat -o out.json -- flock 8
    says "$output" "holds a lock on it" "saved as out.new1.json"
    [[ $(<out.json) == earlier ]]
    holds '.results[0].check.ok' out.new1.json
}

@test "a partial result keeps the whole one beside it, and says where" {
    mb stat -o out.json -- true 2>/dev/null
    cp out.json whole
    cut_short -o out.json
    says "$stderr" "the earlier out.json is kept as out.old1.json"
    holds .interrupted out.json
    cmp whole out.old1.json

    cut_short -o out.json
    mb stat -o out.json -- true 2>/dev/null
    mb stat -o out.json -- true 2>/dev/null
    [[ $(echo out*) == "out.json out.old1.json" ]]
    cut_short -o out.json
    cmp whole out.old1.json
    holds '.interrupted | not' out.old2.json
}

@test "a suite keeps the whole result until it has another" {
    echo 'stat -- true' >suite
    mb run -q --rounds 2 -o out.json suite >/dev/null
    mb run -q --rounds 2 -o out.json suite >/dev/null
    [[ $(echo out*) == out.json ]]
    cp out.json whole
    echo "stat -- sh -c 'touch started; exec sleep 9'" >>suite
    TMPDIR=$PWD "$MB" run -o out.json suite >/dev/null 2>&1 3>&- &
    until [[ -e started ]]; do sleep 0.01; done
    kill -KILL $!
    wait $! || true
    holds .interrupted out.json
    cmp whole out.old1.json
}

@test "a second fingerprint keeps the first, unless -o names the file" {
    mb fingerprint >/dev/null
    cp fingerprint.*.tar.gz first
    run -0 mb fingerprint
    says "$output" "is kept as"
    cmp first fingerprint.*.old1.tar.gz
    mb fingerprint -o named.tar.gz >/dev/null
    mb fingerprint -o named.tar.gz >/dev/null
    [[ $(echo named*) == named.tar.gz ]]
}

@test "the command that a page shows has no output options" {
    mb mem --rand -qo a.json --size 64K --format=csv -t 0.02 >/dev/null
    mb groupby --rows 1K --dump groups.csv --output=b.json --json >/dev/null
    mb stat -l log.gz --overwrite -oc.json ls -o / >/dev/null 2>&1
    says "$(mb report a.json --html -)" ">mb mem --rand -q --size 64K -t 0.02<"
    says "$(mb report b.json --html -)" ">mb groupby --rows 1K<"
    says "$(mb report c.json --html -)" ">mb stat ls -o /<"
    jq '.command = ["micbench-btreplay", "-o", "d.json", "dump", "disk"]' a.json >d.json
    says "$(mb report d.json --html -)" ">micbench-btreplay dump disk<"
}
