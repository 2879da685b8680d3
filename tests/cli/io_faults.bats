#!/usr/bin/env bats
# mb io when the target misbehaves, and when a number is not the disk's.
# shellcheck disable=SC2317 # io_during calls the functions that it is given
load helpers
load io_helpers

@test "direct I/O below the sector size is refused before any I/O" {
    written image 1M
    attach image --sector-size 4096
    refuses "sectors of 4096" io --direct -b 512 "$LOOP"
    refuses "sectors of 4096" io --direct -z 512 "$LOOP"
    mb io -q -b 512 --count 4 "$LOOP"
}

@test "a read-only device is refused for writes" {
    written image 1M
    attach image --read-only
    refuses "$LOOP is a read-only device" io --write --overwrite "$LOOP"
}

@test "a scratch file that cannot fit is refused" {
    refuses "900 TiB" io --size 900T .
}

@test "a full disk stops the run with the target and the offset" {
    mount_on small -t tmpfs -o size=64k tmpfs
    truncate --size 1M small/image
    io_exits 3 --write --overwrite --count 256 small/image
    says "$ERRORS" "offset 65536 of small/image" "No space left"
    holds '.results[0] | .partial and .metrics.ios.value == 16 and .check.errors == 1'
    attach small/image
    io_exits 3 --write --overwrite --direct --count 256 "$LOOP"
    says "$ERRORS" "offset 65536 of $LOOP"
    io_exits 3 --write --overwrite --count 256 "$LOOP"
    says "$ERRORS" "$LOOP" "did not all reach the device"
}

@test "EIO stops every engine with exit 3, or with -C is counted and exits 1" {
    faulty_disk eio 40960
    for engine in $(engines); do
        io_exits 3 --engine "$engine" --depth "$(depth_for "$engine")" --count 256 fuse/disk
        says "$ERRORS" "read of 4 KiB at offset 40960 of fuse/disk" "Input/output error"
        holds '.results[0] | .partial and (.check.ok | not)'
        io_exits 1 --engine "$engine" -C --write --overwrite --count 20 fuse/disk
        holds '.results[0] | .check.errors == 1 and .metrics.ios.value == 19'
    done
}

@test "a short read is an error, not a whole block" {
    faulty_disk short 8192
    io_exits 3 --engine sync --count 8 fuse/disk
    says "$ERRORS" "offset 8192 of fuse/disk was short: it moved 2048 bytes"
    holds '.results[0].metrics.bytes.value == 8192'
}

@test "a file that is cut during a run gives valid JSON, errors and exit 1" {
    written data 1M
    cut_it() { truncate --size 2048 data; }
    io_during cut_it -C --count 20000 data
    [[ $IO_STATUS -eq 1 ]]
    holds '.results[0] | .check.errors > 0 and .check.errors + .metrics.ios.value == 20000
        and .metrics.bytes.value == 4096 * .metrics.ios.value and (.check.message | test("shrank"))'
}

@test "writes do not grow a file that was cut during the run" {
    written data 1M
    cut_it() {
        await_full_log
        truncate --size 4096 data
    }
    io_during cut_it -C --write --overwrite --engine sync --count 20000 data
    [[ $IO_STATUS -eq 1 && $(stat -c %s data) -eq 4096 ]]
}

@test "a file that is cut and extended again during a run is an error too" {
    written data 8M
    cut_it() {
        await_full_log
        truncate --size 0 data
        # As a write of the last block does, if it was on its way.
        dd if=/dev/urandom of=data bs=4096 seek=2047 count=1 status=none
    }
    io_during cut_it --write --rand --overwrite --engine sync --count 20000 data
    [[ $IO_STATUS -eq 3 ]]
    says "$ERRORS" "has new holes"
}

@test "a device that shrinks stops the run and says so" {
    written image 1M
    attach image
    shrink_it() {
        await_full_log
        truncate --size 64K image
        losetup --set-capacity "$LOOP"
    }
    io_during shrink_it --rand --direct -t 20 "$LOOP"
    [[ $IO_STATUS -eq 3 ]]
    says "$ERRORS" "of $LOOP" "shrank from 1048576 to 65536"
}

@test "an interrupt gives a partial result, and then kills" {
    written data 1M
    stop_it() { kill -TERM "$IO_PID"; }
    io_during stop_it --rand -t 20 data
    [[ $IO_STATUS -eq 143 ]]
    holds '.interrupted and (.results[0] | .partial and .check.ok and .metrics.ios.value > 0)'
}

@test "--verify names a damaged block, a misplaced one and a lost write" {
    written data 64K
    mb_json io --write --verify --overwrite --count 16 data
    holds '.results[0].check.verified_blocks == 16'
    mb io -q --verify -b 8K --count 8 data
    cp data good
    printf 'rot' | dd of=data bs=1 seek=20580 conv=notrunc status=none
    io_exits 1 --verify --count 16 data
    holds '.results[0].check | .errors == 1 and (.message | test("offset 20480 of data.*checksum"))'
    dd if=good of=good bs=4096 skip=1 seek=3 count=1 conv=notrunc status=none
    io_exits 1 --verify --count 16 good
    holds '.results[0].check.message | test("offset 12288 .*data of offset 4096")'
    faulty_disk lose 8192
    io_exits 1 --write --verify --prefill --overwrite --count 16 fuse/disk
    holds '.results[0].check.message | test("offset 8192 .*write was lost")'
}

@test "with --rate a stall shows in the tail, and without it only in the maximum" {
    faulty_disk stall 10
    mb_json io --rate 1000 --count 320 fuse/disk
    holds '.results[0].metrics.latency_p90_ns.value > 200e6'
    umount fuse
    faulty_disk stall 10
    mb_json io --count 320 fuse/disk
    holds '.results[0].metrics | .latency_p90_ns.value < 100e6 and .latency_max_ns.value > 300e6'
}

@test "forbidden io_uring fails when named, and by default falls back and says so" {
    need_plain_build
    need_program strace
    need_engine libaio
    written data 64K
    forbidden() { strace -f -o /dev/null -e trace=io_uring_setup -e inject=io_uring_setup:error=EPERM "$MB" io --count 8 "$@" data; }
    run -3 forbidden --engine io_uring
    says "$output" seccomp "--engine libaio"
    JSON=result.json
    forbidden --json --depth 4 >"$JSON"
    holds '.results[0].params | .engine == "libaio" and (.engine_fallback | test("io_uring"))'
    warns engine_fallback
    forbidden --json >"$JSON"
    holds '.results[0].params.engine == "sync"'
}

@test "direct reads of a written file raise no warning of cache or holes; other reads do" {
    ext4_image image 8M
    attach image
    mount_on disk "$LOOP"
    head -c 1M /dev/zero >disk/written
    mb_json io --rand --direct --count 200 disk/written
    does_not_warn page_cache
    does_not_warn unwritten
    mb_json io --rand --count 5000 disk/written
    warns page_cache
    truncate --size 1M disk/holes
    mb_json io --rand --direct --count 200 disk/holes
    warns unwritten
    fallocate --length 1M disk/allocated
    mb_json io --rand --direct --count 200 disk/allocated
    warns unwritten
    mb_json io --rand --direct --count 200 --prefill --overwrite disk/allocated
    does_not_warn page_cache
    does_not_warn unwritten
}

@test "a volume of zeros is unwritten until it is prefilled" {
    truncate --size 1M image
    attach image
    mb_json io --rand --direct --count 200 "$LOOP"
    warns unwritten
    mb_json io --rand --direct --count 200 --prefill --overwrite "$LOOP"
    does_not_warn unwritten
}

@test "tmpfs is memory: it has no device, no depth, and is bound by the CPU" {
    need_engine libaio
    mount_on memory -t tmpfs -o size=4m tmpfs
    written memory/data 1M
    truncate --size 2M memory/data
    mb_json io --rand --engine libaio --depth 16 -t 0.2 memory/data
    warns page_cache
    warns unwritten
    warns depth_not_reached
    warns cpu_bound
}

@test "think time leaves the device's queue short" {
    need_engine libaio
    written image 1M
    attach image
    mb_json io --rand --direct --engine libaio --depth 4 --iosleep 20000 -t 0.15 "$LOOP"
    warns depth_not_reached
    does_not_warn cpu_bound
}

@test "a target that tires is not steady, and falls behind a rate" {
    faulty_disk tire 300
    mb_json io --engine sync -t 0.7 fuse/disk
    warns not_steady
    mb_json io --engine sync --rate 1000 -t 0.1 fuse/disk
    warns rate_not_reached
}

@test "others' I/O on the device is reported" {
    written image 4M
    attach image
    read_beside() { dd if="$LOOP" of=/dev/null bs=1M iflag=direct status=none; }
    io_during read_beside --rand --direct -b 512 --count 5000 "$LOOP"
    warns other_io
}
