#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # inner shells expand the dollars, and bats sets stderr
# mb stat on processes and cgroups that the tests start. Whole CPUs are counted only on the test
# double here, and for real in tests/guest/aarch64.
load helpers
load cgroups
load fake_machine

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    WORK=$RIGS/known_work
    STARTED=()
    [[ -z ${MB_EMULATED:-} ]] || skip "needs a native build"
    mb events --json >events.json
    holds '.events | any(.name == "task-clock")' events.json 2>/dev/null || skip "needs perf_event"
}

teardown() {
    touch go end
    ((${#STARTED[@]} == 0)) || wait "${STARTED[@]}" || true
    remove_cgroup
}

# start COMMAND...: runs it in the background, as $PID.
start() {
    "$@" 3>&- &
    PID=$!
    STARTED+=("$PID")
}

await_file() {
    timeout 60 sh -c 'until [ -e "$0" ]; do sleep 0.01; done' "$1"
}

# A command for mb stat: lets the work go, and ends when it is done.
GO=(sh -c 'touch go; until [ -e done ]; do sleep 0.01; done')

@test "-p warns of the children that a process already has, and --children counts them" {
    start "$WORK" fork fork touch ready await go faults 3000 touch "done" await end
    await_file ready
    mb_json stat -p "$PID" -t 0.02
    holds '.results[0].warnings | any(.code == "children_not_counted" and (.message | startswith("2 processes")))'
    mb_json stat -p "$PID" --children --per-process -- "${GO[@]}"
    counters '.page_faults.value | . >= 3000 and . < 3100'
    holds '.results[0] | .name == "stat/process=known_work/children"
        and all(.warnings[]; .code != "children_not_counted")
        and (.processes | map(.counters.page_faults.value >= 3000) == [false, false, true])'
    run -0 mb report "$JSON"
    says "$output" "process $PID and 2 more" "$PID known_work"
    fits_80_columns "$output"
}

@test "-p takes a list, and keeps the counts of a process that ends midway" {
    start "$WORK" touch ready1 await go faults 1000 touch half
    local first=$PID
    start "$WORK" touch ready2 await half faults 2000 naps 300 touch "done" await end
    await_file ready1
    await_file ready2
    mb_json stat -p "$first,$PID $first" -- "${GO[@]}"
    counters '.page_faults.value | . >= 3000 and . < 3150'
    holds ".results[0].warnings | any(.code == \"target_ended\" and (.message | contains(\"process $first\")))"
}

@test "a command that fails beside a target leaves a warning in the result" {
    start "$WORK" await end
    run -7 mb stat -p "$PID" -o out.json -- sh -c 'exit 7'
    holds '.results[0].warnings | any(.code == "command_failed" and (.message | startswith("sh ended with status 7")))' out.json
    mb_json stat -p "$PID" -- true
    holds '.results[0].warnings | all(.code != "command_failed")'
}

@test "user and system time add up to the task clock, and follow the work of new children" {
    start "$WORK" touch ready await go fork loop 600000000 touch "done" await end
    await_file ready
    mb_json stat -p "$PID" -- "${GO[@]}"
    holds '.results[0] | (.counters.task_clock_ns.value / 1e9) as $clock | .metrics
        | $clock > 0.05 and (.user_s.value + .sys_s.value - $clock | fabs) < 1e-6 and .user_s.value > 0.7 * $clock'
    rm go "done" ready
    start "$WORK" touch ready await go fork faults 80000 touch "done" await end
    await_file ready
    mb_json stat -p "$PID" -- "${GO[@]}"
    holds '.results[0].metrics | .sys_s.value > .user_s.value and (.user_s.value | . == 0 or . > 1e-6)'
}

@test "-I divides the counts over time, and the intervals add up to the whole" {
    run -0 --separate-stderr mb stat -I 20 -o out.json --events minor-faults -- "$WORK" faults 2000 naps 400 faults 2000
    check_schema out.json
    says "$stderr" SECONDS FAULTS minor-faults
    fits_80_columns "$stderr"
    holds '.results[0] | .counters["minor-faults"].value as $all | .series[0].columns | INDEX(.name)
        | (.["minor-faults"].values | add == $all and length >= 3 and min < 100)
        and (.interval_s.values | add) - .time_s.values[-1] < 1e-6' out.json
    mb report out.json --html page.html
    grep -q '>Task clock<' page.html
    run -1 grep -q '>Interval<' page.html
    start "$WORK" touch ready await go faults 3000 naps 400 touch "done" await end
    await_file ready
    mb_json stat -q -I 0.02s -p "$PID" -- "${GO[@]}"
    holds '.results[0] | .counters.page_faults.value as $all | $all >= 3000
        and (.series[0].columns | INDEX(.name).page_faults.values | add == $all)'
}

@test "thousands of threads are counted past the soft limit on descriptors, or refused at the hard one" {
    (($(ulimit -Hn) >= 16000)) || skip "needs a hard limit of 16000 descriptors"
    start "$WORK" idlers 600 touch ready await go faults 2000 touch "done" await end
    await_file ready
    run -3 prlimit --nofile=1024:1024 "$MB" stat -p "$PID" -t 0.05
    says "$output" "601 threads" "hard limit is 1024" "ulimit -n"
    prlimit --nofile=1024: "$MB" stat -q -o out.json -p "$PID" -- "${GO[@]}"
    holds '.results[0].counters.page_faults.value | . >= 2000 and . < 2100' out.json
}

@test "--cgroup counts a version 2 cgroup and those below it, by path or by unit name" {
    new_cgroup cgroup2
    mkdir "$GROUP/worker"
    start "$WORK" await go faults 9000 await end
    start in_cgroup "$GROUP/worker" "$WORK" touch ready await go fork faults 3000 loop 300000000 touch "done" await end
    await_file ready
    mb_json stat --cgroup "$(basename "$GROUP" .service)" -- "${GO[@]}"
    counters '.page_faults.value | . >= 3000 and . < 3200'
    holds ".results[0] | .params.cgroup == \"$GROUP\" and .metrics.user_s.value > 0.02
        and .metrics.user_s.value < .metrics.time_s.value"
    mb_json stat --cgroup "$GROUP" --per-process -t 0.02
    holds '.results[0].processes | length == 2'
    mb stat --dry-run --cgroup "$(sed -n 's/^0:://p' "/proc/$PID/cgroup")"
    refuses "did you mean $(basename "$GROUP")" stat --cgroup "$(basename "$GROUP" e)"
}

@test "a cgroup that is removed midway ends the count, which is kept" {
    new_cgroup cgroup2
    start in_cgroup "$GROUP" "$WORK" touch ready await go faults 3000
    await_file ready
    mb_json stat --cgroup "$GROUP" -- sh -c 'touch go; until rmdir "$0" 2>/dev/null; do sleep 0.01; done; sleep 0.3' "$GROUP"
    counters '.page_faults.value >= 3000'
    holds '.results[0].warnings | any(.code == "target_ended")'
}

@test "a cgroup that is empty says so, and ends a count that has no other limit" {
    new_cgroup cgroup2
    start in_cgroup "$GROUP" "$WORK" touch ready await go faults 3000
    await_file ready
    timeout 60 "$MB" stat -I 20 --cgroup "$GROUP" -o out.json 2>&1 | { read -r && touch go && cat; }
    holds '.interrupted != true and .results[0].counters.page_faults.value >= 3000' out.json
    run mb stat --cgroup "$GROUP" -t 0.05
    says "$output" "no process"
}

@test "a version 1 cgroup without the perf_event controller is counted through its processes" {
    new_cgroup cgroup cpuacct
    refuses "no process" stat --cgroup "$GROUP" -t 1
    start in_cgroup "$GROUP" "$WORK" touch ready await go faults 3000 touch "done" await end
    await_file ready
    mb_json stat --cgroup "$GROUP" -- "${GO[@]}"
    counters '.page_faults.value | . >= 3000 and . < 3100'
    holds '.results[0].warnings | any(.code == "cgroup_by_process")'
}

@test "another user's process or cgroup is refused, with the fix" {
    new_cgroup cgroup2
    (($(</proc/sys/kernel/perf_event_paranoid) > 0 && $(</proc/sys/kernel/perf_event_paranoid) < 3)) ||
        skip "needs perf_event_paranoid 1 or 2"
    start in_cgroup "$GROUP" "$WORK" touch ready await end
    await_file ready
    run -3 as_nobody stat -p "$PID" -t 1
    says "$output" "process $PID" "run as its owner"
    run -3 as_nobody stat --cgroup "$GROUP" -t 1
    says "$output" "process $PID" "run as its owner"
}

@test "targets that are missing or contradict each other are refused" {
    refuses "no process 2147483647" stat -p "$$,2147483647"
    refuses "empty list" stat -p ""
    refuses "pgrep finds them" stat --dry-run -p postgres
    refuses "not '1k'" stat --dry-run -p 1k
    refuses "no cgroup or running systemd unit" stat --dry-run --cgroup .
    refuses "no cgroup or running systemd unit" stat --cgroup no-such-unit
    refuses "no cgroup or running systemd unit" stat --cgroup "$PWD"
    refuses "CPU 99999 is not online" stat --dry-run -C 99999
    refuses "contradict" stat --dry-run -p $$ -a
    refuses "contradict" stat --dry-run -p $$ --cgroup x
    refuses "needs -p" stat --children -- true
    refuses "--per-cpu needs" stat --per-cpu -p $$
    refuses "--per-process needs" stat --per-process -- true
    refuses "milliseconds" stat -I 1 -- true
    refuses "contradict" stat -I 1s --repeat 2 -- true
}

@test "-a adds up 256 CPUs, and -C only those named" {
    fake_zen4
    fake_file sys/devices/system/cpu/online 0-255
    ulimit -Sn 1024
    faked_json stat -a --per-cpu -- true
    counters '(.instructions | is(256 * 9e9)) and (.backend_bound_memory | is(50.05))'
    holds '.results[0] | .name == "stat/system" and (.cpus | length == 256 and (.[255] | .cpu == 255
        and (.counters.instructions.value / 9e9 - 1 | fabs) < 0.001))'
    run -0 mb report "$JSON"
    says "$output" "busiest 16 of 256"
    fits_80_columns "$output"
    rm "$FAKE/opened"
    faked_json stat -C 200,3 -- true
    counters '.instructions | is(2 * 9e9)'
    [[ $(awk '$3 { print $3 }' "$FAKE/opened" | sort -nu | xargs) == "3 200" ]]
}

@test "-a on a hybrid CPU opens each kind of core's events on its own CPUs" {
    fake_alder_lake 1 1
    fake_file sys/devices/system/cpu/online 0-5
    fake_pmu cpu_core cpus=0-3
    fake_pmu cpu_atom cpus=0-1,4-5
    faked_json stat -C 2-5 -- true
    counters '.instructions | is(2 * 1.1e9 + 2 * 0.4e9)'
}

@test "-a without the right to it names the fix, and runs nothing" {
    fake_zen4
    rules "no-cpus 1"
    run -3 faked stat -a -- touch ran
    says "$output" "CAP_PERFMON" "perf_event_paranoid=0"
    [[ ! -e ran ]]
}

# fake_controllers PREFIX COUNT FILE=TEXT...: on two packages, as PMUs of the types from 20 up.
fake_controllers() {
    local i
    fake_file sys/devices/system/cpu/online 0-3
    for ((i = 0; i < $2; i++)); do
        fake_pmu "$1_$i" type=$((20 + i)) cpumask=0,2 "${@:3}"
        rules "pmu $((20 + i)) 4 0 1"
    done
}

@test "-a adds up the memory controllers of each package, and -C leaves them out" {
    fake_zen4
    fake_controllers amd_umc 2
    rules "event 20 0x10a 1000" "event 21 0x10a 3000" "event 20 0x20a 100" "event 21 0x20a 200"
    faked_json stat -a -I 1s -q -- true
    counters '.memory_read_bytes.value == 2 * 64 * 4000 and .memory_write_bytes.value == 2 * 64 * 300'
    holds '.results[0] | (.counters.memory_bytes_per_s.value * .metrics.time_s.value / (128 * 4300) | . > 0.2 and . < 5)
        and (.series[0].columns | INDEX(.name).memory_read_bytes.values == [2 * 64 * 4000])'
    faked_json stat -C 0 -- true
    counters '.memory_read_bytes == null'
    rules "invalid 21 0x20a"
    faked_json stat -a -- true
    counters '[.memory_read_bytes, .memory_bytes_per_s] | all(lacks("rejects the event"))'
}

@test "Granite Rapids counts both subchannels, whatever sysfs names, and no free-running counter twice" {
    fake_sapphire_rapids
    fake_file proc/cpuinfo "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 173"
    fake_controllers uncore_imc 1 events/cas_count_read=event=0x05,umask=0xcf
    fake_pmu uncore_imc_free_running_0 type=30 cpumask=0,2 events/data_read=event=0xff,umask=0x20
    rules "event 20 0xcf05 1000" "event 20 0xcf06 500" "event 20 0xf005 10" "event 20 0xf006 20"
    faked_json stat -a -- true
    counters '.memory_read_bytes.value == 2 * 64 * 1500 and .memory_write_bytes.value == 2 * 64 * 30'
}

@test "other Intel CPUs go by the names in sysfs, and without controllers there is a reason" {
    fake_x86 GenuineIntel 6 0x8c
    fake_file sys/devices/system/cpu/online 0-3
    faked_json stat -a -- true
    counters '.memory_read_bytes | lacks("memory controller")'
    fake_controllers uncore_imc_free_running 2 format/event=config:0-7 format/umask=config:8-15 \
        events/data_read=event=0xff,umask=0x20 events/data_write=event=0xff,umask=0x30
    faked_json stat -a -- true
    counters '.memory_read_bytes | lacks("no read at all")'
    rules "event 20 0x20ff 700" "event 21 0x20ff 300" "event 20 0x30ff 5"
    faked_json stat -a -- true
    counters '.memory_read_bytes.value == 2 * 64 * 1000 and .memory_write_bytes.value == 2 * 64 * 5'
}
