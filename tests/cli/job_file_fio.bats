#!/usr/bin/env bats
# Job files under mb and under fio, as the kernel sees them. The files are also the fuzzer's seeds.
load helpers
load io_helpers

JOB_FILES=$ROOT/tests/fuzz/seeds/job_file

attach_disk() {
    need_plain_build
    need_program fio
    need_program perf
    # On a busy disk, flushes would be too slow for the paced jobs.
    mount_on memory -t tmpfs tmpfs
    truncate --size 128M memory/disk
    attach memory/disk
    unshare --mount perf stat -e block:block_bio_queue true 2>/dev/null ||
        skip "needs the block layer's tracepoints"
}

agree() {
    "$PYTHON" "$ROOT/tests/agree_with_fio.py" "$MB" "$LOOP" "$@"
}

@test "each job's count or pace, mix, block sizes, range and pattern are fio's, by the kernel's trace" {
    local files=("$JOB_FILES"/*.fio) file failed=0
    attach_disk
    for file in "${files[@]}"; do
        agree "$file" || failed=1
    done
    ((failed == 0 && ${#files[@]} >= 12))
}

@test "that comparison sees a pace that is 5% off, and another mix, size, range or pattern" {
    attach_disk
    sed 's/rate_iops=200/rate_iops=210/' "$JOB_FILES/database.fio" >faster.fio
    run -1 agree "$JOB_FILES/database.fio" faster.fio
    says "$output" "log, writes, pace"
    sed 's/rwmixread=70/rwmixread=60/; s/bs=16k/bs=8k/; s/offset=64m/offset=65m/; s/=randwrite/=write/' \
        "$JOB_FILES/queues.fio" >other.fio
    run -1 agree "$JOB_FILES/queues.fio" other.fio
    says "$output" "uring, writes, count" "aio, writes, I/Os of 8192 bytes" "durable, writes, first byte" \
        "aio, writes, I/Os that follow the one before"
}

@test "each file, and what --print-fio makes of it, are the same load" {
    local file
    truncate --size 128M disk
    for file in "$JOB_FILES"/*.fio; do
        DISK=disk mb io -q --job "$file" --print-fio >printed.fio
        DISK=disk mb io -q --job "$file" --overwrite --noop --json >plan.json
        mb_json io -q --job printed.fio --overwrite --noop
        diff <(jq '.results[].params' plan.json) <(jq '.results[].params' "$JSON")
    done
}
