#!/usr/bin/env bats
# mb events, and the families' encodings against the kernel's own tables.
load helpers
load fake_machine

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# FAMILY EVENT CONFIG for each event of those families.
encodings() {
    local family
    for family in "$@"; do
        mb events --cpu "$family" --json
    done | jq -r '.cpu as $cpu | (.events + .memory_controller_events)[] | "\($cpu) \(.name) \(.config)"' | sort
}

# agree AT_LEAST OURS THEIRS: so many events are in both lists, each with one config.
agree() {
    awk -v least="$1" 'NR == FNR { ours[$1 " " $2] = $3; next }
        ($1 " " $2) in ours { both++; if (ours[$1 " " $2] != $3) { print "differs:", $0; wrong = 1 } }
        END { print both " in both"; exit wrong || both < least }' "$2" "$3"
}

@test "--cpu shows any family's events and formulas" {
    mb events --cpu "Zen 4" --json >events.json
    holds '(.events | any(.name == "de_no_dispatch_per_slot.backend_stalls" and .config == "0x100001ea0"))
        and (.metrics | any(.name == "backend_bound_memory" and (.events | length) == 4))
        and (.terms | any(.name == "slots" and .formula == "6 * cycles"))' events.json
    run -0 mb events --cpu icelakex
    says "$output" "backend_bound * memory_stalls / backend_stalls"
    fits_80_columns "$output"
    refuses "zen4, zen5" events --cpu zen9
}

@test "without --cpu it lists only what works here" {
    fake_zen4
    rules "event 4 0x843 0"
    faked events --json >events.json
    holds '.cpu == "zen4" and .passes == 3 and (.metrics | any(.name == "retiring"))
        and (.unavailable | any(.name == "dram_fills"))' events.json
    fake_x86 AuthenticAMD 0x19 0x11
    faked events --json >events.json
    holds '.pmu == false and all(.events[]; .type == "software") and (.metrics | length) == 4' events.json
    run -0 mb events
    fits_80_columns "$output"
}

@test "encodings equal the fixture taken from the kernel's event tables" {
    need_shared data/counter-encodings.json
    jq -r '.[] | "\(.cpu) \(.event) \(.config)"' "$SHARED/data/counter-encodings.json" >theirs
    # shellcheck disable=SC2046 # one word for each family
    encodings $(cut -d ' ' -f 1 theirs | sort -u) >ours
    agree 140 ours theirs
}

@test "encodings equal those of the tables built into perf" {
    need_plain_build
    [[ $(uname -m) == x86_64 ]] || skip "perf has x86 tables only on x86"
    perf --version >/dev/null 2>&1 || skip "needs perf"
    export FAKE=$PWD
    fake_pmu cpu type=4 format/{event=config:0-7\,32-35,umask=config:8-15,edge=config:18,any=config:21} \
        format/{inv=config:23,cmask=config:24-31}
    fake_pmu uncore_imc_0 type=20 cpumask=0 format/{event=config:0-7,umask=config:8-15}
    for file in online possible present; do fake_file "sys/devices/system/cpu/$file" 0; done
    for cpu in zen2=AuthenticAMD-23-31 zen3=AuthenticAMD-25-1 skylakex=GenuineIntel-6-55-4 \
        icelakex=GenuineIntel-6-6A-6 sapphirerapids=GenuineIntel-6-8F-8; do
        encodings "${cpu%=*}" >>ours
        SYSFS_PATH=$PWD/sys PERF_CPUID=${cpu#*=} perf list --details pmu 2>/dev/null |
            "$PYTHON" "$ROOT/tests/rigs/kernel_encodings.py" perf "${cpu%=*}" >>theirs
    done
    [[ -s theirs ]] || skip "this perf lists its tables in another form"
    agree 60 ours theirs
    agree 6 <(grep unc_m_ ours) theirs
}

@test "every encoding of every family equals that in Linux's source" {
    local tables=${LINUX_SOURCE:-}/tools/perf/pmu-events/arch
    [[ -d $tables ]] || skip "needs LINUX_SOURCE, a tree of Linux 6.12 or later"
    "$PYTHON" "$ROOT/tests/rigs/kernel_encodings.py" source "$tables" >theirs
    # shellcheck disable=SC2046 # one word for each family
    encodings $(cut -d ' ' -f 1 theirs | sort -u) | grep -v ' topdown-' >ours
    agree "$(wc -l <ours)" ours theirs
}
