#!/usr/bin/env bats
# Several loads at once: their results, their guards and their warnings; and a file that grows.
# shellcheck disable=SC2016,SC2154 # the dollars are jq's; bats sets stderr
load helpers
load io_helpers

# job_file LINE...: writes jobs.fio.
job_file() {
    printf '%s\n' "$@" >jobs.fio
}

# of_job NAME FILTER
of_job() {
    holds "any(.results[]; .params.job == \"$1\" and (.params.alone | not) and ($2))"
}

job_warns() {
    of_job "$1" "any(.warnings[]; .code == \"$2\")"
}

job_does_not_warn() {
    of_job "$1" "all(.warnings[]; .code != \"$2\")"
}

@test "jobs that share a device add up to the kernel's counts, and are no strangers to each other" {
    written image 8M
    attach image
    if command -v udevadm >/dev/null; then udevadm settle || true; fi
    job_file '[global]' "filename=$LOOP" direct=1 time_based runtime=200ms \
        '[log]' rw=write bs=16k size=1m '[tables]' rw=randread bssplit=4k/50:64k/50 numjobs=2
    mb_json io --job jobs.fio --overwrite
    holds '[.results[].metrics.ios.value] as [$log, $tables, $all] | $log + $tables == $all'
    holds '.results[2] | .role == "summary" and .params.jobs == ["log", "tables"]'
    holds '.results[1].metrics | .device_read_bytes.value >= .bytes.value'
    of_job log '.metrics.device_written_bytes.value == .metrics.bytes.value'
    holds 'all(.results[].warnings[]; .code | test("page_cache|other_io") | not)'
}

@test "a job's reads and writes in the cache are not hidden by another job's on the device" {
    written image 8M
    attach image
    job_file '[global]' "filename=$LOOP" time_based runtime=300ms rate_iops=1000 \
        '[direct]' rw=randrw bs=64k direct=1 offset=4m \
        '[cached-reads]' rw=read size=16k '[cached-writes]' rw=write offset=1m size=16k
    mb_json io --job jobs.fio --overwrite
    job_warns cached-reads page_cache
    job_warns cached-writes page_cache
    job_does_not_warn direct page_cache
}

@test "a refusal of the last job comes before the first job's writes" {
    written first 1M
    ext4_image image
    attach image
    mount_on mounted "$LOOP"
    cp first original
    local last
    for last in "filename=$LOOP" filename=image 'filename=first offset=2m' \
        'filename=first bs=1000 direct=1' 'filename=first cpus_allowed=4000' \
        'filename=new size=900t' filename=jobs.fio; do
        # shellcheck disable=SC2086 # a line for each word
        job_file '[global]' rw=write '[a]' filename=first '[b]' stonewall $last
        run -2 --separate-stderr mb io --job jobs.fio --overwrite
        cmp first original
    done
    [[ $stderr == *"job b: it would write over the job file"* ]]
}

@test "no job writes over an included file, or to a name that lacks its variable" {
    printf '%4096s\n' rw=write >common.inc
    cp common.inc original
    job_file '[a]' 'include common.inc' filename=common.inc
    refuses "would write over the job file common.inc" io --job jobs.fio --overwrite
    cmp common.inc original

    written disk 1M
    cp disk original
    local line
    for line in 'filename=disk${PART}' 'filename_format=disk${PART}' 'directory=./${PART} filename=disk'; do
        # shellcheck disable=SC2086 # a line for each word
        job_file '[global]' $line '[reads]' '[writes]' rw=randrw
        refuses "line 2: ${line%%=*} lacks a variable" io -q --job jobs.fio --overwrite
        cmp disk original
    done
    PART='' run -0 mb io --job jobs.fio --overwrite
    run -1 cmp -s disk original
    job_file '[reads]' 'filename=disk${PART}'
    run -0 mb io --job jobs.fio
}

@test "advice about a job names the job file's options, which --job does not refuse" {
    written data 1M
    job_file '[a]' filename=data bs=2m
    refuses "or a smaller bs" io --job jobs.fio
    job_file '[a]' filename=data rw=write file_append=1
    refuses "appends only to a scratch file" io --job jobs.fio
    truncate --size 1M holes
    job_file '[a]' filename=holes ioengine=libaio iodepth=4
    run -0 --separate-stderr mb io --job jobs.fio -v
    local advice
    advice=$(tr -s ' \n' ' ' <<<"$stderr")
    [[ $advice == *"a job with rw=write before a stonewall"* && $advice == *"takes direct=1"* ]]
    [[ $advice != *--direct* && $advice != *--prefill* ]]
}

@test "each job that writes needs --overwrite, and two names for the same bytes are refused" {
    written data 1M
    cp data original
    job_file '[reads]' filename=data '[writes]' filename=./data rw=randrw
    run -2 --separate-stderr mb io --job jobs.fio
    [[ $stderr == *"job writes: writing would destroy"*"--overwrite"* ]]
    job_file '[reads]' filename=data
    run -2 --separate-stderr mb io --job jobs.fio -o data
    run -2 --separate-stderr mb io --job jobs.fio -o jobs.fio
    attach data
    job_file '[reads]' filename=data '[writes]' "filename=$LOOP" rw=write
    run -2 --separate-stderr mb io --job jobs.fio --overwrite
    cmp data original
}

@test "jobs share the scratch file of a name, which never appears" {
    mount_on place -t tmpfs -o size=4M none
    job_file '[writes]' filename=place/shared size=3m rw=write verify=crc32c numjobs=2 \
        '[reads]' stonewall filename=place/../place/shared size=3m rw=randread
    mb_json io --job jobs.fio
    of_job writes '.params.target_kinds == ["scratch"] and .check.verified_blocks == 2 * 768'
    of_job reads '.metrics.ios.value == 768'
    [[ -z $(ls -A place) ]]
    job_file '[reads]' filename=place/none
    run -2 --separate-stderr mb io --job jobs.fio
    ln -s nowhere link
    job_file '[reads]' filename=link size=1m
    run -2 --separate-stderr mb io --job jobs.fio
    [[ $stderr == *"link to nothing"* && ! -e nowhere ]]
}

@test "scratch files that fit one by one but not together are refused" {
    mount_on small -t tmpfs -o size=4M none
    job_file '[a]' directory=small size=1m rw=write numjobs=3 '[b]' directory=small size=2m
    run -2 --separate-stderr mb io --job jobs.fio
    [[ $stderr == *"needs 5 MiB"*"all jobs"* ]]
}

@test "a flush follows every so many writes, and the last is part of the time" {
    for engine in $(engines); do
        job_file '[log]' rw=write size=400k fdatasync=8 end_fsync=1 "ioengine=$engine" \
            "iodepth=$(depth_for "$engine")"
        mb_json io --job jobs.fio
        of_job log '.metrics.ios.value == 100 and .metrics.end_sync_s.value < .metrics.time_s.value
            and ([.histograms[] | select(.name == "flush_latency").columns[1].values[]] | add) == 12'
    done
}

@test "think time follows each burst, and mixed sizes end with their range" {
    job_file '[global]' size=1m '[bursts]' number_ios=40 thinktime=20ms thinktime_blocks=10 \
        '[sizes]' bsrange=4k-64k loops=3
    mb_json io --job jobs.fio
    of_job bursts '.metrics.ios.value == 40 and .metrics.time_s.value >= 0.06'
    of_job sizes '.metrics.bytes.value == 3 * 1048576'
}

@test "--alone says what the jobs cost each other, in text and on a page" {
    job_file '[global]' ioengine=null size=1m time_based runtime=100ms '[log]' rw=write '[<b>]'
    mb io -q --job jobs.fio --alone -o result.json >/dev/null
    JSON=result.json holds '[.results[].params.cpus] | .[0:2] == .[2:4]'
    run -0 mb report result.json
    [[ $(xargs <<<"$output") == *"Beside <b>, the p99 of log goes from "*" to "*"IOPS"* ]]
    mb report --html page.html result.json
    grep -q 'Beside &lt;b&gt;, the p99 of log' page.html
}

@test "an error in one job stops the others, and names the job" {
    faulty_disk eio 8192
    job_file '[good]' ioengine=null size=1m time_based runtime=600 rate_iops=100 \
        '[bad]' filename=fuse/disk direct=1 '[never]' stonewall ioengine=null size=1m
    io_exits 3 --job jobs.fio
    [[ $ERRORS == *"job bad: the read of 4 KiB at offset 8192"* ]]
    holds 'all(.results[]; .partial and .params.job != "never")'
}

@test "an appended file grows to its bound, and is then emptied" {
    mount_on small -t tmpfs -o size=1M none
    for engine in $(engines); do
        mb_json io --append --size 1M --count 1000 --engine "$engine" \
            --depth "$(depth_for "$engine")" --logfile log small
        holds '.results[0] | .params.append and .metrics.restarts.value == 3 and .check.ok'
        [[ $(cut -f 6 log | sort -nu | wc -l) -eq 256 ]]
    done
    run -2 --separate-stderr mb io --append --size 2M small
    written data 64K
    run -2 --separate-stderr mb io --append --overwrite data
    [[ $stderr == *"name a directory"* ]]
}

@test "an appended file starts empty, and pays for its metadata" {
    need_program mkfs.ext4
    truncate --size 32M image
    mkfs.ext4 -q -b 4096 -E lazy_itable_init=0,lazy_journal_init=0 image
    attach image
    mount_on mounted "$LOOP"
    mb_json io --write --sync fdatasync --size 1M --count 50 mounted
    holds '.results[0].metrics | .device_written_bytes.value < 1.5 * .bytes.value'
    mb_json io --append --sync fdatasync --size 1M --count 50 mounted
    holds '.results[0].metrics | .device_written_bytes.value >= 2 * .bytes.value'
}
