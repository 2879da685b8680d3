#!/usr/bin/env bats
# mb io does the I/O that was asked for, and counts it right.
# shellcheck disable=SC2016 # the dollars are jq's
load helpers
load io_helpers

@test "each engine's bytes and I/Os equal the kernel's" {
    written image 4M
    attach image
    local stat=/sys/block/${LOOP#/dev/}/stat ios merges sectors ios_after merges_after sectors_after
    if command -v udevadm >/dev/null; then udevadm settle || true; fi
    for engine in $(engines); do
        read -r ios merges sectors _ <"$stat"
        mb_json io --rand --direct --engine "$engine" --depth "$(depth_for "$engine")" -t 0.05 "$LOOP"
        read -r ios_after merges_after sectors_after _ <"$stat"
        holds ".results[0].metrics | .bytes.value == 512 * ($sectors_after - $sectors)
            and .ios.value == $ios_after - $ios + $merges_after - $merges and .ios.value > 0"
        holds 'all(.results[0].warnings[]; .code | test("page_cache|unwritten|other_io") | not)'
    done
}

@test "a result's figures agree with each other" {
    need_queue
    mb_json io --rand --rwmix 0.25 --size 1M --depth 4 --threads 2 --count 4001 .
    holds '.results[0] | .name == "io/rand/rwmix=0.25/size=1M/depth=4/count=4001/threads=2"
        and .check.errors == 0 and (.metrics | map_values(.value)) as $m
        | $m.ios == 4001 and $m.bytes == 4001 * 4096 and $m.read_ios + $m.write_ios == 4001
        and $m.write_ios > 850 and $m.write_ios < 1150
        and ($m.iops * $m.time_s - 4001 | fabs) < 0.5 and $m.cpu_ns_per_io > 0
        and $m.latency_p50_ns <= $m.latency_p99_ns and $m.latency_p99_ns <= $m.latency_p999_ns
        and $m.latency_p999_ns <= $m.latency_max_ns
        and $m.latency_max_ns == ([$m.read_latency_max_ns, $m.write_latency_max_ns] | max)'
}

@test "the series has a row for each second, and a warm-up is in no figure" {
    mb_json io --engine null --rate 1000 --warmup 0.05 --count 1600 --logfile log
    holds '[.results[0].series[0].columns[].values] as [$time, $iops] | $time[0] == 1
        and ([range($time | length) | $iops[.] * ($time[.] - .)] | add - 1600 | fabs) < 0.5'
    holds '.results[0].metrics | .ios.value == 1600 and .time_s.value >= 1.599'
    [[ $(wc -l <log) -eq 1600 ]]
}

@test "offsets are in blocks or bytes, and a sequential run wraps inside them" {
    written data 64K
    mb io -q -s 2 -e 20K --count 5 -l log data
    [[ $(logged_offsets) == "8192 12288 16384 8192 12288" ]]
    mb io -q -b 1K -z 7 --size 3K --count 3 -l log data
    [[ $(logged_offsets) == "7 1031 7" ]]
}

@test "several targets take turns, and the log has micbench's seven fields" {
    written a 8K
    written $'b\tc' 8K
    mb io -q --count 4 -l log a $'b\tc'
    [[ $(cut -f 5-7 log | xargs -d '\n') == $'a\t0\t4096 b\\x09c\t0\t4096 a\t4096\t4096 b\\x09c\t4096\t4096' ]]
    awk -F '\t' -v now="$(date +%s)" 'NR == 1 { first = $1 }
        NF != 7 || $3 != $1 - first || sprintf("%.6f", ($2 - $1) / 1e6) != $4 { exit 1 }
        $1 / 1e6 > now + 1 || $1 / 1e6 < now - 60 { exit 1 }' log
}

@test "--shuffle visits each block of each target once, on any number of threads" {
    written a 404K
    written b 40K
    mb io -q --shuffle --threads 3 -l log a b
    [[ $(wc -l <log) -eq 111 && $(cut -f 5,6 log | sort -u | wc -l) -eq 111 ]]
}

@test "think time counts against the deadline" {
    mb_json io -g null --iosleep 5000000 -t 0.2
    holds '.results[0].metrics | .ios.value == 1 and .time_s.value >= 0.199 and .time_s.value < 4'
}

@test "the context switches of a thread that sleeps are counted" {
    mb_json io -g null --iosleep 2000 --count 20
    holds '.results[0].counters | .context_switches.value >= 10 and .task_clock_ns.value > 0'
}

@test "think time is in no latency, whatever the depth" {
    mb_json io -g null --depth 8 --iosleep 10000 --count 12
    holds '.results[0].metrics | .latency_p50_ns.value < 1e6 and .time_s.value > 0.039'
    need_queue
    mb_json io --size 64K --direct --rand --depth 4 --iosleep 50000 --count 5 .
    holds '.results[0].metrics.latency_p50_ns.value < 45e6'
}

@test "a counted run never shows more than its rate" {
    mb_json io -g null --rate 100 --count 2
    holds '.results[0].metrics.iops.value <= 100'
}

@test "a seed fixes the offsets" {
    mb io -q -g null --rand --count 20 -l one
    mb io -q -g null --rand --count 20 -l two
    mb io -q -g null --rand --count 20 --seed 2 -l three
    [[ $(logged_offsets one) == "$(logged_offsets two)" ]]
    [[ $(logged_offsets one) != "$(logged_offsets three)" ]]
}

@test "Zipf's hottest block gets its share" {
    # Over 256 blocks at exponent 2 that is 1 / 1.641.
    mb io -q -g null --zipf 2 --size 1M --count 10000 -l log
    local hottest
    read -r hottest _ < <(cut -f 6 log | sort | uniq -c | sort -rn)
    ((hottest > 5900 && hottest < 6300))
}

@test "the seek patterns keep and grow their distance" {
    mb io -q -g null --seekdist -B 1 --size 40K --count 4 -l log
    [[ $(logged_offsets) == "36864 0 36864 0" ]]
    mb io -q -g null --seekincr -B 2K -b 1K --size 11K --count 6 -l log
    [[ $(logged_offsets) == "5120 7168 3072 9216 1024 5120" ]]
}

@test "each write is committed by the call that --sync names" {
    need_plain_build
    need_program strace
    written data 64K
    local how
    for how in fsync:' fsync(' dsync:RWF_DSYNC; do
        strace -f -o calls -e trace=fsync,pwritev2 "$MB" io -q -W --overwrite --sync "${how%:*}" --count 5 data
        [[ $(grep -cF "${how#*:}" calls) -eq 5 ]]
    done
}

@test "a commit is a write and its flush, on every engine" {
    for engine in $(engines); do
        mb_json io --write --sync fdatasync --engine "$engine" --depth "$(depth_for "$engine")" --size 64K --count 10 .
        holds '.results[0].metrics | map_values(.value) | .ios == 10
            and .commit_latency_p50_ns == .latency_p50_ns
            and (.write_latency_mean_ns + .flush_latency_mean_ns - .commit_latency_mean_ns | fabs) < 1'
    done
}

# incompressible FILE...: together they shrink less than 1.05 times, with a window that holds them all.
incompressible() {
    local bytes packer
    bytes=$(cat "$@" | wc -c)
    for packer in gzip 'xz --delta=dist=64 --lzma2=preset=1' 'zstd --long'; do
        (($(cat "$@" | $packer | wc -c) * 105 > bytes * 100)) || says "$packer shrinks it" "$*"
    done
}

@test "written data does not compress, whatever the engine, block size, mix or number of targets" {
    need_program xz
    need_program zstd
    writes() {
        rm -f a b && truncate --size 256K a b
        mb io -q --overwrite "$@" a b
        incompressible a b
    }
    for engine in $(engines); do
        writes --write --shuffle --engine "$engine" --depth "$(depth_for "$engine")" --threads 2
        writes --write --shuffle --engine "$engine" -b 64K
        writes --write --shuffle --engine "$engine" -b 16K --depth "$(depth_for "$engine")"
    done
    writes --write --shuffle -b 512
    writes --write --shuffle --verify
    writes --prefill --count 1
    writes --prefill --count 1 --verify
    # The reads of a mix bring zeros into its buffers.
    writes --rand --rwmix 0.5 -b 32K --count 1000
}

@test "only runs whose data changed have a new workload version" {
    mb_json io --write --size 64K --count 10 .
    holds '.results[0].workload_version == 2'
    mb_json io --size 64K --count 10 .
    holds '.results[0].workload_version == 1'
}

@test "under 8 MiB of locked memory, every thread has registered buffers or none has" {
    need_root
    need_engine io_uring
    need_program strace
    need_plain_build
    # registers COUNT ARGS...: that many threads register buffers. The limit is shared by a user's
    # processes, so the run takes a real user id of its own.
    registers() {
        JSON=$PWD/result.json
        (ulimit -l 8192 && strace -f -o calls -e trace=io_uring_register \
            setpriv --ruid $((200000 + BASHPID)) --bounding-set -ipc_lock --inh-caps -ipc_lock \
            "$MB" io --json -q --threads 8 --depth 32 --count 256 "${@:2}" data >"$JSON")
        (($(grep -c IORING_REGISTER_BUFFERS calls) == $1 && $(grep -c ENOMEM calls) == 0))
    }
    written data 4M
    registers 8
    holds '.results[0].params | .pages == "4k" and (.engine_features | test("fixed_buffers"))'
    registers 0 -b 64K
    holds '.results[0].params.engine_features | test("fixed_buffers") | not'
}

@test "--verify passes on a sound target, however requests overlap" {
    need_queue
    mb_json io --rand --rwmix 0.5 --verify --depth 8 --threads 2 --size 32K --count 2000 .
    holds '.results[0] | .check.verified_blocks == .metrics.read_ios.value + 8'
    mb_json io --rand --write --verify --depth 8 --threads 2 --size 32K --count 500 .
    holds '.results[0].check | .verified_blocks == 8 and .bad_blocks == 0'
}

@test "stamps of version 1 still verify" {
    mb_json io --verify -b 512 --count 2 "$ROOT/tests/samples/io-stamps-v1.bin"
    holds '.results[0].check.verified_blocks == 2'
}

@test "a replay issues the dump's I/Os, flat out or at their times" {
    written data 64K
    "$RIGS/make_dump" R 0 4096 512 R 150 0 8192 R 100 32768 4096 >dump
    mb_json io --replay - -l log data <dump
    [[ $(cut -f 6,7 log | xargs) == "4096 512 32768 4096 0 8192" ]]
    mb_json io --replay dump --replay-timing --depth 1 data
    holds '.results[0].metrics | .time_s.value >= 0.15 and .bytes.value == 12800'
    ln -s "$MB" micbench-btreplay
    JSON=looped.json
    ./micbench-btreplay --json -m 2 -r -t 0.05 dump data >"$JSON"
    holds '.results[0].metrics.ios.value > 3'
}

@test "micbench's own dump replays its 20 writes" {
    need_shared data/blktrace/btdumpfile
    truncate --size 1M small
    refuses --replay-wrap io --replay "$SHARED/data/blktrace/btdumpfile" --overwrite small
    truncate --size 20G sparse
    mb_json io --replay "$SHARED/data/blktrace/btdumpfile" --overwrite -l log sparse
    holds '.results[0].metrics | .ios.value == 20 and .bytes.value == 86016'
    [[ $(head -n 1 log | cut -f 6,7) == $((34959992 * 512))$'\t8192' ]]
}

@test "a sweep gives both curves and their knees" {
    need_queue
    mb io -q --sweep --size 64K --count 300 -o out.json . >text
    check_schema out.json
    holds '[.results[] | select(.axis.sweep == "io/depth") | .params.depth] == [1,2,4,8,16,32,64,128,256]
        and [.results[] | select(.axis.sweep == "io/blocksize") | .axis.value / 1024] == [4,8,16,32,64]
        and (.results[:9] | map(.metrics.iops.value) | (max * 0.9) as $enough | map(. >= $enough) | index(true)) as $knee
        | .results[9].name == "io/knee/depth/rand/size=64K/count=300"
        and .results[9].metrics.depth.value == .results[$knee].params.depth' out.json
    says "$(<text)" DEPTH BLOCK knee
    fits_80_columns "$(<text)"
    jq '.results[9].metrics.depth += {value: 8, ci95: [4, 32]} | .results |= .[:10]' out.json >range.json
    says "$(mb report range.json)" "the knee could be anywhere from 4 to 32"
    jq '.results[9].metrics.depth.ci95 = [8, 8]' range.json >exact.json
    [[ $(mb report exact.json) != *anywhere* ]]
}

@test "the text fits 80 columns" {
    run -0 mb io -v --rand --rwmix 0.5 --sync fsync --size 64K --count 10 .
    says "$output" IOPS P99.9 commit flush
    fits_80_columns "$output"
}

@test "under micbench's name the defaults and the JSON are micbench's" {
    need_engine libaio
    ln -s "$MB" micbench
    written data 1M
    ./micbench io --noop -R -A -b 16KB -s 2 -e 64KB -c 5 -i 7 -m 2 data >plan.json
    holds '. == {params: {threads: 2, mode: "read", pattern: "random", blocksize_byte: 16384,
        offset_start_blk: 2, offset_end_blk: 4, direct: false, aio: true, aio_nr_events: 64,
        aio_engine: "libaio", timeout_sec: 60, bogus_comp: 5, iosleep: 7, files: ["data"]}}' plan.json
    ./micbench io --json -t 0.05 data >run.json
    holds '.params.aio == false and .counters.io_bytes == 4096 * .counters.io_count
        and (.metrics | keys_unsorted == ["start_time_unix", "exec_time_sec", "iops",
            "transfer_rate_mbps", "response_time_msec", "accum_io_time_sec"]
        and (.transfer_rate_mbps * 256 / .iops - 1 | fabs) < 1e-4 and (.start_time_unix - now | fabs) < 60)' run.json
}

@test "the queue's log accounts for every request" {
    need_engine libaio
    written data 64K
    mb io -q -g libaio -E 4 --count 10 -T trace data
    [[ $(awk '/submit:/ { s += $3 } /comp/ { c += $4 } END { print s, c }' trace) == "10 10" ]]
}

@test "--noop and --dry-run write nothing" {
    written data 64K
    cp data before
    run -0 mb io --noop --write --overwrite --prefill -l log data
    says "$output" "would write over"
    mb io --dry-run --write --overwrite --prefill -l log data
    cmp data before
    [[ ! -e log ]]
}

@test "fio runs the job of --print-fio and does the same I/O" {
    need_program fio
    written a:b 1M
    mb io --print-fio --rand -b 8K -g sync --count 50 a:b >job.fio
    fio --output-format=json job.fio >fio.json
    holds '.jobs[0] | .read.total_ios == 50 and .read.io_kbytes == 400 and .write.total_ios == 0
        and ."job options".rw == "randread"' fio.json
    written 'a;b' 64K
    refuses "cannot spell" io --print-fio 'a;b'
    refuses "fio has no seek" io --print-fio --seekdist a:b
}

@test "memory stays small on a 4 TB target, however many I/Os there are" {
    need_plain_build
    truncate --size 4T sparse || skip "needs a file system with files of 4 TB"
    run -0 "$PYTHON" -c 'import resource, subprocess, sys
for options in "--shuffle --count 2000", "--zipf 1.1 --count 2000", "--rand -g null --count 5M":
    subprocess.run([sys.argv[1], "io", "-q", "sparse", *options.split()], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)' "$MB"
    ((output < 32 * 1024))
}

@test "options that contradict each other are refused" {
    refuses "depth cannot be above 1" io --engine sync --depth 4 .
    refuses contradict io --seq --rand .
    refuses contradict io --write --rwmix 0.5 .
    refuses contradict io --async --engine sync .
    refuses "give one" io --size 1M --offset-end 2M .
    refuses "only reads" io --sync fsync .
    refuses "varies the depth" io --sweep depth --depth 4 .
    refuses "need --replay" io --replay-timing .
    refuses "needs --direct" io --poll .
    refuses "moves no data" io --engine null --verify
    refuses "runs nothing" io --noop -o out.json .
    refuses "name a target" io
}
