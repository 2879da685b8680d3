# Machines for tests/rigs/preload_pmu.c, which says what the rules mean.

# fake_file PATH TEXT: the fake machine's /PATH holds that line.
fake_file() {
    [[ -d $FAKE/${1%/*} ]] || mkdir -p "$FAKE/${1%/*}"
    printf '%b\n' "$2" >"$FAKE/$1"
}

rules() {
    printf '%s\n' "$@" >>"$FAKE/pmu"
}

# fake_cpu CPUINFO: a machine with the kernel's software events, and no PMU so far.
fake_cpu() {
    [[ -z ${MB_EMULATED:-} ]] || skip "the test double needs a native build"
    FAKE=$(mktemp -d "$BATS_TEST_TMPDIR/machine.XXXXXX")
    fake_file proc/cpuinfo "$1"
    fake_file proc/sys/kernel/perf_event_paranoid 2
    fake_file sys/devices/system/cpu/smt/active 0
    rules "event 1 1 1e9" "event 1 2 1000" "event 1 3 50" "event 1 4 10"
}

fake_x86() {
    fake_cpu "vendor_id\t: $1\ncpu family\t: $(($2))\nmodel\t\t: $(($3))\nstepping\t: ${4:-0}"
}

# fake_pmu NAME FILE=TEXT...: files of that PMU's folder in sysfs.
fake_pmu() {
    local file
    for file in perf_event_mux_interval_ms=4 "${@:2}"; do
        fake_file "sys/bus/event_source/devices/$1/${file%%=*}" "${file#*=}"
    done
}

# Pivot's published counts of the naive kernel, on 6 counters of which the watchdog has one.
fake_zen4() {
    fake_x86 AuthenticAMD 0x19 0x11
    fake_pmu cpu type=4 format/event=config:0-7,32-35 format/umask=config:8-15
    rules "pmu 4 6 1 1" "event 4 0x76 11861387798" "event 4 0xc0 9000000000" \
        "event 4 0x100001ea0 38233214040" "event 4 0xa2d6 8364109137" "event 4 0x2d6 8977647849" \
        "event 4 0xc1 11431618219" "event 4 0x7aa 12143301487" "event 4 0x1000001a0 7116832679" \
        "event 4 0x843 76000000" "event 4 0x4043 190837" "event 4 0xf045 5000" \
        "event 4 0x864 90000000" "event 4 0xc3 7000" "event 4 0xc2 1200"
}

# A Golden Cove core on PMU $1 of type 4: 20% retiring, 60% back end, 45% memory.
fake_cove() {
    fake_pmu "$1" type=4 events/{slots,topdown-{retiring,bad-spec,fe-bound,be-bound,mem-bound}}=x
    rules "fixed 4 0x3c 1e9" "fixed 4 0xc0 1.1e9" "fixed 4 0x400 6e9" "fixed 4 0x8000 1.2e9" \
        "fixed 4 0x8100 0.3e9" "fixed 4 0x8200 0.9e9" "fixed 4 0x8300 3.6e9" "fixed 4 0x8700 2.7e9" \
        "event 4 0x1d3 4000" "event 4 0x2d3 1000" "event 4 0xe12 300" "event 4 0xe13 30" \
        "event 4 0x412e 9000" "event 4 0xc5 70"
}

fake_sapphire_rapids() {
    fake_x86 GenuineIntel 6 0x8f
    rules "pmu 4 8 0 1"
    fake_cove cpu
}

# fake_alder_lake P E: the shares of the time on each kind of core.
fake_alder_lake() {
    fake_x86 GenuineIntel 6 0x97
    fake_cove cpu_core
    fake_pmu cpu_core cpus=0-1023
    fake_pmu cpu_atom type=10 cpus=1023
    rules "pmu 4 8 0 $1" "pmu 10 6 0 $2" "fixed 10 0x3c 0.5e9" "fixed 10 0xc0 0.4e9" \
        "event 10 0xc2 1e9" "event 10 0x71 0.25e9" "event 10 0x74 1e9" "event 10 0x80d1 8000" \
        "event 10 0xe08 10" "event 10 0xe49 10" "event 10 0x412e 100" "event 10 0xc5 10"
}

# fake_neoverse PART REVISION
fake_neoverse() {
    fake_cpu "CPU implementer\t: 0x41\nCPU variant\t: 0x0\nCPU part\t: $1\nCPU revision\t: $2"
    fake_pmu armv8_pmuv3_0 type=8 cpus=0-1023
    rules "pmu 8 6 0 1" "fixed 8 0x11 1e9" "event 8 0x08 1.5e9" "event 8 0x3a 1.8e9" \
        "event 8 0x3b 2e9" "event 8 0x3f 4e9" "event 8 0x3d 2e9" "event 8 0x3e 2e9" \
        "event 8 0x10 1e7" "event 8 0x4005 2e8" "event 8 0x17 500" "event 8 0x34 60" \
        "event 8 0x37 400"
}

# faked ARGS...: mb on the fake machine.
faked() {
    FAKE_MACHINE=$FAKE LD_PRELOAD=$RIGS/preload_pmu.so \
        ASAN_OPTIONS=${ASAN_OPTIONS:-}:verify_asan_link_order=0 "$MB" "$@"
}

faked_json() {
    JSON=$BATS_TEST_TMPDIR/result.json
    faked "$1" --json "${@:2}" >"$JSON"
    check_schema "$JSON"
}

# counters FILTER: true of the first result's counters. `is(X)` is within a thousandth of X, and
# `lacks(TEXT)` is unavailable for that reason.
counters() {
    # shellcheck disable=SC2016 # the dollars are jq's
    holds 'def is($x): .value != null and (.value - $x | fabs) <= 0.001 * $x;
        def lacks($why): .value == null and .source == "unavailable" and (.reason | contains($why));
        .results[0].counters | '"$1"
}
