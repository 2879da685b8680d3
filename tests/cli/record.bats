#!/usr/bin/env bats
# mb record and mb live.
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load monitor

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export TMPDIR=$BATS_TEST_TMPDIR
}

teardown() {
    stop_started
    [[ ! -d mb-record-$EUID ]] || mb record --kill 2>/dev/null || true
    [[ -z ${LOOP:-} ]] || losetup --detach "$LOOP"
}

@test "a recording is gzipped JSON lines: the machine, raw counters, and an end" {
    mb record -i 0.02 -t 0.1 --record-intr
    gzip -dc mb-recording.jsonl.gz >lines
    lines_hold ".[0] | .format == \"mb-recording\" and .version == 1 and .machine.hostname == \"$(uname -n)\"" lines
    lines_hold '.[1].elapsed_ns == 0 and .[-2].elapsed_ns >= 1e8 and .[-1] == {"end": true}' lines
    lines_hold ".[1] | [.cpu, .interrupts | length] | all(. == $(grep -c '^cpu[0-9]' /proc/stat))" lines
    lines_hold ".[1].memory.all[0] == $(awk '/^MemTotal/ {print $2}' /proc/meminfo)" lines
    run -0 --separate-stderr mb play mb-recording.jsonl.gz
    [[ $stderr != *missing* ]]
}

@test "--no-gzip and the --no options leave out what they name" {
    perfmonger record -t 0.01 --no-gzip --no-cpu --no-net --no-mem
    lines_hold '.[1] | [has("cpu", "net", "memory", "interrupts")] | any | not' perfmonger.pgr
}

@test "live at 10 ms never gives a negative rate, or shares beyond the cores" {
    mb live -i 0.01 -t 0.3 -l also.gz >out
    lines_hold 'length >= 1 and length <= 30 and ([.. | numbers] | min >= 0)' out
    lines_hold 'all(.cpu | select(.all.idle != null) | (.all | add) - 100 * .num_core | fabs < 0.1)' out
    mb play also.gz >played
    diff <(jq -c 'del(.time)' out) <(jq -c 'del(.time)' played)
}

@test "live completes its log when its reader leaves" {
    mb live -i 0.01 -t 20 -l log --no-gzip | head -1 >out
    lines_hold '.[-1].end and .[-2].elapsed_ns < 20e9' log
}

@test "an existing file is kept, unless --overwrite is given and the run can start" {
    echo earlier >log
    refuses "log exists" record -t 0.01 -l log
    refuses "no disk 'nodisk9'" record -t 0.01 -l log --overwrite -d nodisk9
    [[ $(<log) == earlier ]]
    mb record -t 0.01 -l log --overwrite
    has_intervals log 1
}

@test "bad and contradictory options are refused" {
    refuses "at least 0.01" record -i 0.001
    refuses "contradict" record --background --kill
    refuses "--interval has no meaning" record --status -i 5
    refuses "standard output" record --background -l -
    refuses "name the recording with -l" record out.gz
    refuses "cannot create no/such/log" record -l no/such/log
    refuses "name one with -l" live --overwrite
}

@test "SIGTERM completes the file, even in the middle of a long interval" {
    start "$MB" record -i 3600 -l log --no-gzip
    eventually grep -qs elapsed_ns log
    refuses "such as a running mb record" record -t 0.01 -l log --overwrite
    ends_with TERM 143
    lines_hold 'length == 4 and .[-1].end' log
}

@test "after kill -9 the recording opens, with a note that its end is missing" {
    start "$MB" record -i 0.05 -l log.gz
    eventually has_intervals log.gz 2
    ends_with KILL 137
    run -0 --separate-stderr mb summary log.gz
    says "$output" "Duration:"
    says "$stderr" "end is missing"
}

@test "a full disk is an error, and what was written before it opens" {
    mb record -t 0.01 -l probe --no-gzip
    run -3 --separate-stderr prlimit --fsize=$(($(wc -c <probe) + 200)) "$MB" record -i 0.01 -t 20 -l log --no-gzip
    says "$stderr" "File too large" "still opens"
    run -0 --separate-stderr mb play log
    says "$stderr" "end is missing"
    run -3 mb record -t 0.01 -l /dev/full
    says "$output" "No space left on device"
}

@test "a background recording is reported, is the only one, and is complete after --kill" {
    run -0 mb record --background -i 0.05 -l log.gz
    refuses "already running" record --background -l second.gz
    [[ ! -e second.gz ]]
    run -0 mb record --status
    says "$output" "is running (PID: " "$(realpath log.gz)"
    eventually has_intervals log.gz 1
    mb record --kill
    [[ $(gzip -dc log.gz | tail -1) == '{"end":true}' ]]
    run -1 mb record --status
    refuses "log.gz exists" record --background -l log.gz
}

@test "a recorder that died leaves nothing stale, and no process id that could be reused" {
    run -0 mb record --background -l first.gz
    local pid=${output##*PID }
    pid=${pid%)}
    holds "[.. | numbers] | all(. != $pid)" "mb-record-$EUID/session"
    kill -KILL "$pid"
    is_gone() { ! mb record --status; }
    eventually is_gone
    run -1 mb record --kill
    says "$output" "no background recording is running"
    mb record --background -l second.gz <&- >&- 2>&-
    mb record --status
}

@test "a session folder that others can write is not trusted" {
    mkdir -m 777 "mb-record-$EUID"
    run -3 mb record --background
    says "$output" "others can write"
}

@test "a counter that falls or vanishes in /proc/diskstats is a gap, never a spike" {
    need_mount_namespace
    # Written in place and always of one length, so that no sample sees half a line.
    set_disk() { printf '8 0 %s %10d 0 %10d 0 0 0 0 0 0 0 0\n' "$1" "$2" "$2" 1<>diskstats; }
    has_lines() { (($(wc -l <out) >= $1)); }
    set_disk sdx 4294967290
    start with_bound diskstats /proc/diskstats "$MB" live -i 0.01 -l log.gz >out
    for next in "sdx 4294967290" "sdx 5" "sdy 900000" "sdx 700000" "sdx 700016"; do
        set_disk "${next% *}" "${next#* }"
        eventually has_lines $(($(wc -l <out) + 3))
    done
    ends_with TERM 143
    lines_hold '[.[].disk.total.riops | select(. > 0)] | length == 1' out
    run -0 --separate-stderr mb summary log.gz
    says "$output" "read amount: 0.01 MB"
    says "$stderr" "fell or leapt in 1 interval,"
}

@test "the recorded reads of a loop device are exactly those that were made" {
    need_root
    head -c 1M /dev/zero >image
    LOOP=$(losetup --find --show image) || skip "needs a loop device"
    refuses "is a block device" record -t 0.01 -l "$LOOP" --overwrite
    command -v udevadm >/dev/null && udevadm settle
    start "$MB" record -i 0.02 -d "$LOOP" -l log.gz
    eventually has_intervals log.gz 1
    dd if="$LOOP" of=/dev/null bs=4k iflag=direct status=none
    ends_with TERM 143
    run -0 mb summary log.gz
    says "$output" "usage: ${LOOP#/dev/}" "read amount: 1.00 MB"
    mb summary --json log.gz >summary.json
    holds '(.disk.devices | length) == 1 and .disk.total.rsize == 8' summary.json
}

@test "recording needs no privileges" {
    need_root
    as_nobody record -t 0.01 -l - | mb summary --json - >summary.json
    holds '.cpu.num_core >= 1 and .mem.mem_total > 0' summary.json
}

@test "--monitor stores a timeline that holds the marked phases" {
    mb_json mem --seq --size 64K -t 0.2 --repeat 2 --monitor=0.02
    holds '.timeline | (.marks | length >= 2) and all(.marks[]; .start_s < .end_s)'
    holds '.timeline | .summary.duration_s + 1e-6 >= .marks[-1].end_s and .summary.cpu.busy.value > 0'
    holds '[.timeline.series[].name] | contains(["cpu", "cores", "memory"])'
}

@test "a stall shows under the phase in which it happened" {
    mb_json mem --seq --size 64K -t 0.02 --repeat 1 --monitor
    jq '.timeline |= (.interval_s = 0.1 | .marks = [
            {result: "join", phase: "build", start_s: 0, end_s: 1.5},
            {result: "join", phase: "probe", start_s: 2, end_s: 3}] |
        .series = [.series[0] | .name = "pressure" | .columns = .columns[:2] |
            .columns[0].values = [1, 2, 3] | .columns[1] += {name: "io", values: [90, 30, 0]}])' \
        "$JSON" >stalled.json
    run -0 mb report stalled.json
    says "$(tr -s ' ' <<<"$output")" "I/O STALL" "build 1.50 s 70%" "probe 1.00 s 0%"
}
