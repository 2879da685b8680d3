#!/usr/bin/env bats
# The real binary on machines that only the test double has.
load helpers
load fake_machine

# A probe whose sample is one pass of one phase.
PASSES=(lock --mode atomic --threads 1 --count 2000)

@test "a probe on Zen 4 takes passes, and gives Pivot's figures unscaled" {
    fake_zen4
    faked_json "${PASSES[@]}" --repeat 1
    holds '.results[0].metrics.latency_ns.samples | length == 3'
    counters '(.backend_bound_memory | is(50.05) and .source == "derived") and (.retiring | is(16.06))
        and (.frontend_bound | is(10)) and (.bad_speculation | is(1)) and (.ipc | is(0.7588))
        and (.dram_fills.value == 76190837) and (.dram_fills_far.value == 190837)
        and (.dram_fills_per_op | is(38095.4)) and .cycles.source == "measured" and .cycles.ops == 2000
        and (.dram_bytes | .value == 64 * 76190837 and .source == "estimated")
        and all(.[]; .running == 1 and .scope == "user+kernel")'
}

@test "the text shows a count and its share of one operation on one line" {
    fake_zen4
    rules "user-only 1"
    run -0 faked "${PASSES[@]}"
    [[ $output =~ dram_fills\ +76,190,837\ +38095/op\ +derived\ +user\ mode ]]
    fits_80_columns "$output"
}

@test "counts are summed over threads and kept for each phase" {
    fake_zen4
    faked_json groupby --radix --rows 2000 --groups 100 --threads 2
    # shellcheck disable=SC2016 # the dollars are jq's
    holds '.results[0] | [.phases[] | select(.setup != true) | .counters.cycles.value] as $phases
        | ($phases | length > 1 and all(. == 2 * 11861387798)) and .counters.cycles.value == ($phases | add)'
}

@test "a timed run scales a count that had only some of its samples, and says so" {
    fake_zen4
    faked_json mem --seq --size 64K -t 0.03 --repeat 6
    counters '(.dram_fills | .source == "estimated" and (.running - 1 / 3 | fabs) < 0.001
        and (.method | contains("2 of 6 samples"))) and (.retiring | is(16.06) and .source == "derived")'
}

@test "mb stat scales what the kernel multiplexed, and shows the share of the time" {
    fake_zen4
    faked_json stat -- true
    counters '(.dram_fills | is(76190837) and .source == "estimated" and (.running - 1 / 3 | fabs) < 0.001)
        and (.backend_bound_memory | is(50.05)) and .page_faults.source == "measured"'
    run -0 faked stat -- true
    says "$output" "33% of the time" "50.1%"
    fits_80_columns "$output"
}

@test "a group that never got its turn is unavailable, and repeats give each one a turn" {
    fake_zen4
    rules "brief 1"
    faked_json stat -- true
    counters '(.cycles | is(11861387798)) and (.dram_fills | lacks("never ran")) and (.retiring | lacks("never ran"))'
    faked_json stat --repeat 3 -- true
    counters '(.dram_fills | is(76190837)) and (.retiring | is(16.06)) and (.cycles | is(11861387798))'
}

@test "a group that is refused, or opens and never runs, is split into more passes" {
    for pmu in "pmu 4 4 0 1" "pmu 4 6 2 1"; do
        fake_zen4
        rules "$pmu"
        faked_json "${PASSES[@]}"
        counters '(.backend_bound_memory | is(50.05) and .source == "derived") and (.retiring | is(16.06))
            and .dram_fills.value == 76190837 and all(.[]; .running == 1)'
    done
}

@test "a formula that fits no group is an estimate" {
    fake_zen4
    rules "pmu 4 3 0 1"
    faked_json "${PASSES[@]}"
    counters '(.backend_bound_memory | is(50.05) and .source == "estimated") and .retiring.source == "derived"'
}

@test "a PMU that someone else holds gives no counts, and the run succeeds" {
    fake_zen4
    rules "pmu 4 2 2 1"
    faked_json stat -- true
    counters '(.cycles | lacks("never ran")) and .page_faults.value == 1000'
}

@test "events that a hypervisor holds at 0 are unavailable, and a true 0 is kept" {
    fake_zen4
    rules "event 4 0x4043 0"
    faked_json stat -- true
    counters '.dram_fills_far.value == 0 and (.dram_fills | is(76000000))'
    rules "event 4 0x843 0" "event 4 0xa2d6 0"
    faked_json stat -- true
    counters '([.dram_fills, .dram_fills_far, .dram_bytes, .backend_bound_memory] | all(lacks("stay at 0")))
        and (.retiring | is(16.06))'
    rules "event 4 0x76 0"
    faked_json stat -- true
    counters '[.cycles, .instructions, .ipc] | all(lacks("holds the counters at 0"))'
}

@test "near fills stand in for all, as an estimate, when the far ones are in doubt or refused" {
    for rule in "event 4 0xf045 0" "invalid 4 0x4043"; do
        fake_zen4
        rules "event 4 0x4043 0" "$rule"
        faked_json "${PASSES[@]}"
        counters '(.dram_fills | is(76000000) and .source == "estimated" and (.method | contains("lower bound")))
            and .dram_fills_far.value == null and (.dram_bytes | is(64 * 76000000))'
    done
}

@test "Intel's fills say that they leave out stores, wherever they are shown" {
    fake_sapphire_rapids
    for command in "stat -- true" "${PASSES[*]}" "groupby --naive --radix --rows 2000 --groups 100"; do
        # shellcheck disable=SC2086 # several words
        run -0 faked $command
        says "$output" "dram_fills is estimated: Intel counts only retired loads"
    done
}

@test "a guest that lists the slots counter and refuses it takes no more passes than one that hides it" {
    for refused in 0x400 0x8000; do
        fake_sapphire_rapids
        rules "event 4 0x1a4 6e9" "event 4 0x2a4 3e9" "event 4 0x10a4 1.5e9" "event 4 0x2c2 2.4e9" \
            "event 4 0x19c 1" "invalid 4 $refused"
        faked_json "${PASSES[@]}"
        counters '(.retiring | is(40) and .source == "derived") and (.backend_bound_memory | is(25))'
        faked events --json >"$JSON"
        holds '.passes == 2'
    done
}

# fake_graviton PRODUCT
fake_graviton() {
    fake_neoverse 0xd40 1
    fake_file sys/class/dmi/id/sys_vendor "Amazon EC2"
    fake_file sys/class/dmi/id/product_name "$1"
}

@test "a Graviton guest is a VM, where I/O is spared the hardware counters unless they are asked for" {
    local io=(io "$BATS_TEST_TMPDIR/file" --rand -t 0.05)
    head -c 1M /dev/urandom >"$BATS_TEST_TMPDIR/file"
    fake_graviton c7g.large
    faked_json "${io[@]}"
    holds '.machine.hypervisor == "Nitro"'
    counters '(.cycles | lacks("--counters require")) and .context_switches.value != null'
    faked_json "${io[@]}" --counters require
    counters '.cycles.value > 0'
    faked_json "${io[@]}" --events cycles
    counters '.cycles.value > 0'
    fake_graviton c7g.metal
    faked_json "${io[@]}"
    holds '.machine.hypervisor != "Nitro"'
    counters '.cycles.value > 0'
}

@test "without memory-bound slots, the closest counter answers under its own name" {
    fake_graviton c7g.large
    run -0 faked stat -- true
    says "$output" "20.0% of the cycles were stalled on a cache miss (memory_stall_cycles)"
    run -0 faked groupby --naive --radix --rows 2000 --groups 100
    says "$output" "MEMORY STALL CYCLES"
    fits_80_columns "$output"
    fake_alder_lake 0.5 0.5
    run -0 faked stat -- true
    says "$output" "53.3% of the pipeline's slots waited for memory or execution units"
    fake_x86 AuthenticAMD 0x19 0x01
    rules "pmu 4 6 1 1" "event 4 0x76 2e9" "event 4 0xc0 1e9" "event 4 0x843 7e6" "event 4 0x4043 1e6"
    run -0 faked stat -- true
    says "$output" "8.00 DRAM fills"
}

@test "a share above 100% is unavailable" {
    fake_zen4
    rules "event 4 0xc1 80e9"
    faked_json stat -- true
    counters '.retiring | lacks("112.4%")'
}

@test "an ordinary user gets user-mode counts, labelled, and no false 0" {
    fake_zen4
    rules "user-only 1"
    faked_json stat --events cs,cs:u -- "$RIGS/known_work" naps 20
    counters '(.cycles | .scope == "user" and is(11861387798)) and .context_switches.value >= 20
        and .cs.value >= 20 and (.["cs:u"] | lacks("would read 0"))
        and (.cpu_migrations | lacks("perf_event_paranoid=1"))'
}

@test "EACCES, EPERM and ENOSYS each name their own cure, and getrusage stands in" {
    fake_zen4
    fake_file proc/sys/kernel/perf_event_paranoid 4
    fake_file proc/self/status "Seccomp:\t0"
    for refusal in "13 perf_event_paranoid is 4" "1 --cap-add PERFMON" "38 CONFIG_PERF_EVENTS"; do
        rules "refuse ${refusal%% *}"
        faked_json stat -- "$RIGS/known_work" faults 500
        counters "(.cycles | lacks(\"${refusal#* }\")) and .page_faults.value >= 500"
    done
    run -3 faked stat --counters require -- touch "$BATS_TEST_TMPDIR/ran"
    [[ ! -e $BATS_TEST_TMPDIR/ran ]]
}

@test "ENOENT behind EACCES is no PMU, not a sysctl to change" {
    fake_x86 AuthenticAMD 0x19 0x11
    rules "user-only 1"
    faked_json "${PASSES[@]}"
    counters '[.cycles, .instructions, .ipc, .retiring, .backend_bound_memory, .dram_fills, .dram_bytes]
        | all(lacks("no PMU"))'
    run -3 faked "${PASSES[@]}" --counters require
    says "$output" "no PMU"
}

@test "an old kernel that cannot read an inherited group gives the same counts" {
    fake_zen4
    rules "old-kernel 1"
    faked_json stat -- true
    counters '(.backend_bound_memory | is(50.05)) and (.dram_fills | is(76190837))'
}

@test "Sapphire Rapids counts everything at once, with slots as the leader" {
    fake_sapphire_rapids
    faked_json stat -- true
    counters '(.retiring | is(20)) and (.backend_bound | is(60)) and (.backend_bound_memory | is(45))
        and (.frontend_bound | is(15)) and (.bad_speculation | is(5)) and .dram_fills.value == 5000
        and .tlb_misses.value == 330 and all(.[]; .running == 1)'
}

@test "Sapphire Rapids in a VM without the slots counter uses general counters" {
    fake_sapphire_rapids
    rm -r "$FAKE/sys/bus/event_source/devices/cpu/events"
    rules "event 4 0x1a4 6e9" "event 4 0x2a4 3e9" "event 4 0x10a4 1.5e9" "event 4 0x2c2 2.4e9" "event 4 0x19c 1"
    faked_json "${PASSES[@]}"
    counters '(.retiring | is(40)) and (.backend_bound_memory | is(25))'
    run -1 grep -E ' 0x(400|8.00)$' "$FAKE/opened"
}

@test "Skylake relates its passes by their cycles, and warns of SMT" {
    fake_x86 GenuineIntel 6 0x55 4
    rules "pmu 4 4 0 1" "fixed 4 0x3c 1e9" "fixed 4 0xc0 1e9" "event 4 0x2c2 1e9" "event 4 0x19c 0.4e9" \
        "event 4 0x10e 1.1e9" "event 4 0x10d 0.025e9" "event 4 0x140014a3 0.4e9" "event 4 0x40a6 0.05e9" \
        "event 4 0x40004a3 0.45e9" "event 4 0x2a6 0.075e9" "event 4 0x4a6 0.1e9"
    faked_json "${PASSES[@]}"
    counters '(.backend_bound_memory | is(45) and .source == "estimated") and (.retiring | is(25) and .source == "derived")'
    fake_file sys/devices/system/cpu/smt/active 1
    faked_json "${PASSES[@]}"
    counters '.retiring | is(25) and .source == "estimated" and (.method | contains("SMT"))'
}

@test "a hybrid CPU adds the counts of its kinds of core, and does not scale them" {
    fake_alder_lake 0.75 0.25
    faked_json "${PASSES[@]}"
    counters '(.cycles | is(0.875e9) and .source == "measured") and (.dram_fills | is(5000))
        and (.retiring | is((20 * 0.75 + 40 * 0.125) / 0.875)) and (.backend_bound_memory | lacks("efficiency"))'
    faked_json stat -- true
    counters '(.cycles | is(0.875e9)) and (.dram_fills | is(5000))'
    fake_alder_lake 1 0
    faked_json stat -- true
    counters '(.cycles | is(1e9) and .source == "measured") and (.backend_bound_memory | is(45))'
}

@test "Neoverse gives top-down, and its stall cycles under a name of their own" {
    fake_neoverse 0xd4f 1
    faked_json "${PASSES[@]}"
    counters '(.retiring | is(45)) and (.backend_bound | is(22)) and (.memory_stall_cycles | is(20))
        and (.backend_bound_memory | lacks("memory_stall_cycles")) and (.dram_fills | lacks("no DRAM event"))'
    fake_neoverse 0xd49 0
    faked_json stat -- true
    counters '.retiring | is(36)'
    fake_neoverse 0xd49 3
    faked_json stat -- true
    counters '.retiring | is(18)'
}

@test "an unknown CPU gets the kernel's generic events and no raw code" {
    fake_x86 AuthenticAMD 0x1a 0x50
    rules "pmu 4 6 1 1" "event 0 0 2e9" "event 0 1 3e9" "event 0 3 10" "event 0 5 10"
    faked_json stat -- true
    counters '(.ipc | is(1.5)) and (.retiring | lacks("no event table"))'
    run -1 grep '^4 ' "$FAKE/opened"
}

@test "--events takes perf's names, raw codes and sysfs terms" {
    fake_zen4
    faked_json "${PASSES[@]}" --events 'EX_RET_OPS,rc2:u,cpu/event=0x1a0,umask=0x1e/' --events cycles
    counters '.EX_RET_OPS.value == 11431618219 and (.["rc2:u"] | .value == 1200 and .scope == "user")
        and .["cpu/event=0x1a0,umask=0x1e/"].value == 38233214040 and (.["rc2:u_per_op"] | is(0.6))'
    run -2 faked stat --events cpu/umask=0x100/ -- true
    says "$output" "does not fit"
    run -2 faked stat --events topdown-retiring -- true
    says "$output" "is an event of Intel" "AMD Zen 4"
}

@test "--events takes libpfm4's names, but not its wrong encodings" {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has x86 tables only on x86"
    fake_zen4
    LIBPFM_FORCE_PMU=amd64_fam17h_zen2 faked_json stat --events RETIRED_BRANCH_INSTRUCTIONS -- true
    counters '.RETIRED_BRANCH_INSTRUCTIONS | is(1200)'
    fake_sapphire_rapids
    rules "event 4 0x2a4 777"
    faked_json stat --events spr::TOPDOWN:BACKEND_BOUND_SLOTS -- true
    counters '.["spr::TOPDOWN:BACKEND_BOUND_SLOTS"] | is(777)'
}

@test "a name that libpfm4 knows but cannot encode is not called unknown" {
    [[ $(uname -m) == x86_64 ]] || skip "libpfm4 has x86 tables only on x86"
    need_plain_build
    need_root
    unshare --mount true 2>/dev/null || skip "needs a mount namespace"
    # Every version of libpfm4 needs this folder. Newer ones need the PMUs' folder in /sys too.
    run -3 env LIBPFM_FORCE_PMU=amd64_fam17h_zen2 unshare --mount sh -c \
        'mount -t tmpfs none /proc/sys/kernel && exec "$@"' sh \
        "$MB" stat --events RETIRED_BRANCH_INSTRUCTIONS -- true
    says "$output" "libpfm4 knows this event" "mount /proc and /sys"
}
