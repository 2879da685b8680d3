#!/usr/bin/env bats
# Reading fio's job files. With --print-fio, mb shows what it understood and opens no target.
# shellcheck disable=SC2154,SC2016 # bats sets stderr, and the dollars are fio's and jq's
load helpers
load io_helpers

job_file() {
    printf '%s\n' "$@" >job.fio
}

# understands LINE...: one job with these lines. What mb made of it is in $output.
understands() {
    job_file '[a]' filename=target "$@"
    run -0 --separate-stderr mb io --job job.fio --print-fio
}

# has LINE...: each is a whole line of $output.
has() {
    local line
    for line; do
        grep -qxF -- "$line" <<<"$output" || {
            echo "lacks $line: $output"
            return 1
        }
    done
}

# rejects TEXT LINE...
rejects() {
    job_file '[a]' filename=target "${@:2}"
    refuses "$1" io --job job.fio --print-fio
}

@test "a job with no options has fio's defaults" {
    understands
    [[ $(xargs <<<"$output") == "[a] filename=target rw=read bs=4K ioengine=psync iodepth=1 direct=0 invalidate=1" ]]
    [[ -z $stderr && ! -e target ]]
}

@test "a global section holds for the jobs below it, and a job overrides it" {
    job_file '[global]' size=1m bs=8k '[a]' '[b]' blocksize=16k '[global]' bs=32k direct=1 \
        '[a]' buffered=1 stonewall '[c]' name=d numjobs=3
    mb_json io --job job.fio --noop
    holds '[.results[].params | [.job, .block_bytes, .direct, .threads]] == [["a", 8192, false, 1],
        ["b", 16384, false, 1], ["a-2", 32768, false, 1], ["d", 32768, true, 3]]'
    holds '[.results[].params.stage] | .[0] == .[1] and .[1] < .[2] and .[2] == .[3]'
}

@test "numbers and times have fio's units" {
    understands size=1G offset=0x1000 io_size=2tb bs=4KiB runtime=2m ramp_time=5 thinktime=5 startdelay=1500msec
    has size=1G offset=4K io_size=2T bs=4000 runtime=120s ramp_time=5s thinktime=5 startdelay=1500ms
    [[ $stderr == *"line 6: 4KiB is 4,000 to fio"* ]]
    understands bs=4KiB size=1m kb_base=1000
    has bs=4K size=1000000
    understands 'size=(2^10 * (3k + 1k) - 7/2 + 7%4)' 'runtime=(1m + 30s)'
    has size=4M runtime=90s
}

@test "variables and keywords are filled in, and an unset variable is named" {
    DEPTH=7 understands ioengine=libaio 'iodepth=1${DEPTH}' 'numjobs=$ncpus' 'bs=2*$pagesize' 'size=$mb_memorym'
    has iodepth=17 "bs=$(($(getconf PAGESIZE) / 512))K"
    rejects "the variable MB_UNSET is not set" 'size=${MB_UNSET}'
    rejects "has no }" 'size=${SIZE'
}

@test "what a growing file cannot do is refused at the line that makes it grow" {
    rejects "line 4: file_append makes the file grow" rw=write file_append=1 ioengine=null
    local pair
    for pair in 'nrfiles=2/several files' 'offset=4k/an offset' rw=write:4k/gaps verify=md5/verify; do
        job_file '[a]' fallocate=none rw=write size=1m "${pair%/*}"
        run -2 --separate-stderr mb io --job job.fio --print-fio
        [[ $stderr == *"line 2: fallocate=none makes the file grow"*"cannot combine with ${pair#*/}"* ]]
    done
}

@test "the null engine passes over direct, as in fio, but cannot verify" {
    understands direct=1 ioengine=null
    has ioengine=null direct=0
    rejects "line 3: verify: ioengine=null" verify=md5 ioengine=null rw=write
}

@test "the later of two ways to say one thing wins, and a direction can be left out" {
    understands rw=randrw rwmixwrite=10 rwmixread=70 bs=8k bs=,16k rate_iops=,50
    has rwmixwrite=30 bs=8K,16K rate_iops=,50
    understands bssplit=4k/50:1k/:32k/ bs=64k rate_iops=100
    has bssplit=4K/50:1K/25:32K/25 rate=100K
    understands rw=randrw rwmixread=100 fsync=1 random_distribution=zoned:50/5:30/15:20/
    has rw=randread random_distribution=zoned:50/5:30/15:20/80
    [[ $output != *fsync* ]]
}

@test "directories, lists of files and formats name the files that fio would use" {
    mkdir one two
    written one/a:b 64K
    written one/c 64K
    job_file '[listed]' directory=one:two 'filename=a\:b:c' size=64k \
        '[spread]' directory=one:two numjobs=2 nrfiles=2 size=64k 'filename_format=$jobname.$jobnum.$filenum'
    mb_json io --job job.fio
    holds '.results[0] | .params.targets == ["one/a:b", "one/c"] and .metrics.bytes.value == 65536'
    holds '.results[1].metrics.bytes.value == 131072'
    [[ $(echo one/* two/*) == "one/a:b one/c two/*" ]]
}

@test "a name that would wrongly stand for a scratch file, or a scratch file's place, is refused" {
    written precious 64K
    cp precious before
    job_file '[a]' directory=precious size=64k rw=write
    refuses "precious is not a directory" io --job job.fio --overwrite
    cmp precious before
    job_file '[a]' 'filename=./${MB_UNSET}' size=64k
    refuses "./ is a directory" io --job job.fio
    job_file '[a]' directory=missing size=64k
    refuses "cannot use the directory missing" io --job job.fio
    job_file '[a]' filename=missing size=64k allow_file_create=0
    refuses "cannot use missing" io --job job.fio
    job_file '[/dev/mb-no-such-disk]' size=64k
    refuses "cannot use /dev/mb-no-such-disk" io --job job.fio --dry-run
}

@test "an include is found beside its file, and its faults have its own name and line" {
    mkdir sub
    printf 'bs=8k\ninclude deeper.fio\n' >sub/common.fio
    printf 'direct=1\n' >sub/deeper.fio
    understands 'include sub/common.fio'
    has bs=8K direct=1
    refuses "would replace a job file" io --job job.fio -o sub/deeper.fio
    printf '\nbs=big\n[b]\n' >sub/deeper.fio
    rejects "sub/deeper.fio, line 2: bs=big" 'include sub/common.fio'
    rejects "line 3: an included file may hold only options" 'include sub/common.fio'
    printf 'include loop.fio\ninclude loop.fio\n' >loop.fio
    rejects "does one include itself" 'include loop.fio'
    mkfifo pipe
    rejects "pipe is not a regular file" 'include pipe'
    rejects "line 3: include: " 'include missing.fio'
}

@test "CRLF, a byte-order mark, UTF-16, comments and spaces make no difference" {
    understands rw=randread bs=8k time_based runtime=1
    local clean=$output
    printf '\xef\xbb\xbf; a comment\r\n [a] # another\r\n\tfilename = target\r\n\r\nrw =randread ; why\r\nbs= 8k\r\ntime_based \r\nruntime=1' >typed.fio
    [[ $(mb io --job typed.fio --print-fio) == "$clean" ]]
    [[ $(iconv -t UTF-16 job.fio | mb io --job - --print-fio) == "$clean" ]]
}

@test "all that mb lacks is refused at once, by name and line, and no program is started" {
    job_file '[global]' size=64k 'exec_prerun=touch started' write_bw_log=log zonemode=none \
        '[a]' ioengine=mmap iodpeth=4 '[b]' rw=randtrim zonemode=zbd
    run -2 --separate-stderr mb io --job job.fio
    says "$stderr" "line 3: exec_prerun would start a program"
    says "$stderr" "note: job.fio, line 4: write_bw_log changes only fio's output"
    says "$stderr" "line 7: ioengine=mmap"
    says "$stderr" "line 8: iodpeth is not an option that mb knows; did you mean iodepth?"
    says "$stderr" "line 10: rw=randtrim"
    says "$stderr" "line 11: zonemode"
    says "$stderr" "refused for 5 reasons"
    [[ ! -e started && -z $output ]]
}

@test "contradictions and overflowing sizes are refused with their line" {
    rejects "line 3: size=99999999999999999999: 99999999999999999999 is too large" size=99999999999999999999
    rejects "too large" size=16384p
    rejects "line 4: loops makes" size=1p loops=1000000
    rejects "line 4: the range would begin beyond" numjobs=4000 offset_increment=1p
    rejects "not a whole number" size=1.5g
    rejects "not a whole number" size=-1
    rejects "not a whole number" 'size=(1/0)'
    rejects "line 3: a range of 4 KiB in each file is smaller than a block" size=4k bs=8k
    rejects "line 4: rate and rate_iops contradict" rate=1m rate_iops=10
    rejects "add up to 110" bssplit=4k/60:8k/50
    rejects "only one of sync" rw=write fsync=1 fdatasync=1
    rejects "at most 100" rwmixread=101
    rejects "needs a size" '[b]'
    job_file bs=4k
    refuses "before any section" io --job job.fio
    job_file '[global]'
    refuses "has no job" io --job job.fio
}

@test "a fault in the last job stops the first from writing" {
    written precious 64K
    cp precious before
    job_file '[a]' filename=precious rw=write '[b]' stonewall size=1k
    refuses "line 6" io --job job.fio --overwrite
    job_file '[a]' filename=precious rw=write overwrite=1
    refuses "--overwrite" io --job job.fio
    cmp precious before
}

@test "a job that reads leaves a user's file as it was, and no job shortens, lengthens or removes one" {
    written precious 64K
    cp -p precious before
    job_file '[a]' filename=precious unlink=1 overwrite=1 end_fsync=1 '[b]' filename=missing size=64k
    mb_json io --job job.fio --overwrite
    job_file '[a]' filename=precious size=128k
    refuses "never extends" io --job job.fio --overwrite
    job_file '[a]' filename=precious rw=write file_append=1 size=64k
    refuses "scratch file" io --job job.fio --overwrite
    job_file '[a]' 'filename_format=precious' rw=randrw rwmixread=99 size=64k
    refuses "--overwrite" io --job job.fio
    cmp precious before
    [[ ! -e missing && ! precious -nt before ]]
}

@test "no job writes to a mounted device, whatever the job file allows" {
    ext4_image image
    attach image
    mount_on mounted -o ro "$LOOP"
    cp image before
    job_file '[global]' allow_mounted_write=1 '[reader]' "filename=$LOOP" "[$LOOP]" stonewall rw=write
    refuses "$LOOP is in use" io --job job.fio --overwrite
    cmp image before
}

@test "--job reads what --print-fio prints as the same load" {
    local options
    written target 1M
    for options in "--rand -b 8K --count 50 --seed 7 target" "--rwmix 30% --zipf 1.2 --count 40 --rate 10k --size 1M ." \
        "--write --sync fdatasync -g sync -t 20ms --warmup 0.01 --size 64K ." "--append --count 9 --size 1M ." \
        "--shuffle -s 64K --size 128K target" "-g null --count 100 --iosleep 1"; do
        # shellcheck disable=SC2086
        mb io --print-fio $options >job.fio
        mb io -q --job job.fio --print-fio | diff job.fio -
        # shellcheck disable=SC2086
        mb io -q --json $options >direct.json
        mb_json io --job job.fio
        jq -s '[.[].results[0] | [(.params | .pattern, .rwmix, .block_bytes, .start_bytes, .engine,
            .depth, .sync, .seed, .append), if .params.timeout_s > 0 then 0 else .metrics.ios.value end]]' \
            direct.json "$JSON" >both.json
        holds '.[0] == .[1]' both.json
    done
}

@test "--job takes the place of the options of one load, and a target named *.fio gets a hint" {
    job_file '[log]' size=64k '[tables]' size=128k
    refuses "--job and --depth contradict" io --job job.fio --depth 4
    refuses "takes no target" io --job job.fio .
    refuses "needs --job" io --alone .
    refuses "use --job job.fio" io job.fio
    run -0 mb io --job job.fio --dry-run
    [[ $output == *log*tables* ]]
    run -0 mb io --job job.fio --expect 'ios<=16 in log'
    run -1 mb io --job job.fio --expect 'ios<=16 in tables'
    refuses "no job named wal" io --job job.fio --expect 'ios<=16 in wal'
}

@test "mb knows every option that fio lists, and the manual has each one that it takes" {
    need_program fio
    local option
    { echo '[a]' && fio --cmdhelp | awk '{sub(":", "", $1); print $1}'; } >job.fio
    run -2 --separate-stderr mb io --job job.fio --print-fio
    [[ $stderr != *"is unknown"* && $stderr != *"did you mean"* && $(wc -l <job.fio) -gt 200 ]]
    sed -n 's/^    {"\([a-z_]*\)", set_.*/\1/p' "$ROOT/probes/io/fio_options.c" >taken
    [[ $(wc -l <taken) -gt 50 ]]
    while read -r option; do
        grep -Eq "^\.It .*\b$option\b" "$ROOT/man/mb-job.5"
    done <taken
}

@test "the manual's example is understood without a note" {
    sed -n '/^\[global\]/,/^\.Ed/p' "$ROOT/man/mb-job.5" | sed '$d' >job.fio
    DIR=. run -0 --separate-stderr mb io --job job.fio --print-fio
    has '[log]' fdatasync=1 '[tables]' rwmixwrite=30
    [[ -z $stderr ]]
}

@test "each of fio's own examples is understood, or refused with a line and a cause" {
    local file code examples=/usr/share/doc/fio/examples understood=0 refused=0
    [[ -e $examples/jesd219.fio ]] || skip "needs fio-examples"
    # They name real devices and hosts, so they must never be given to mb without --print-fio.
    for file in "$examples"/*.fio; do
        code=0
        mb io -q --job "$file" --print-fio >printed.fio 2>errors || code=$?
        if ((code == 0)); then
            mb io -q --job printed.fio --print-fio | diff printed.fio -
            understood=$((understood + 1))
        else
            grep -Eq "^mb io: $file, line [0-9]+: [a-z]" errors
            grep -q "is refused for" errors
            ((code == 2))
            refused=$((refused + 1))
        fi
    done
    echo "$understood understood, $refused refused"
    ((understood >= 17 && refused > 0))
}

@test "--print-fio touches no target or directory, and starts no program" {
    need_plain_build
    need_program strace
    job_file '[a]' directory=named-folder size=1m '[b]' filename=named-file rw=write \
        '[c]' 'filename_format=named-$jobnum' size=1m
    strace -f -o calls -e trace=%file,%network,%process "$MB" io -q --job job.fio --print-fio
    grep -q 'open.*job.fio' calls
    run -1 grep -E 'named-|socket|clone|fork' calls
}
