#!/usr/bin/env bats
# mb events --check, on this machine and on test doubles that count rightly and wrongly.
load helpers
load fake_machine

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    export JSON=check.json
}

# counts WORK CONFIG=COUNT...: what the core's events count during that work.
counts() {
    local pair
    for pair in "${@:2}"; do
        rules "$1 4 ${pair/=/ }"
    done
}

# A Zen 4 that counts each workload as its design says. Software events come from getrusage.
honest_zen4() {
    fake_zen4
    rules "user-only 1"
    counts loop 0x76=81e6 0xc0=90e6 0xc1=85e6 0x7aa=86e6 0x1000001a0=1e6 0x100001ea0=390e6 0xa2d6=10 \
        0x2d6=70e6 0xc3=10 0x864=10 0x843=5 0x4043=0 0xf045=5
    counts branches 0x76=50e6 0xc1=50e6 0x7aa=130e6 0x1000001a0=120e6 0xc3=2e6
    counts chase 0x76=200e6 0xc1=2e6 0x100001ea0=1190e6 0xa2d6=195e6 0x2d6=196e6 0x843=490000 0x4043=0 \
        0x864=520000
    counts stream 0x76=80e6 0x100001ea0=400e6 0x843=400000 0x4043=0 0xf045=200 0xc3=20
    counts walks 0xf045=480000
}

# wrong_ones JSON: exactly these counters are wrong, each given as "work counter". The near fills
# are checked only on bare metal.
wrong_ones() {
    holds "[.checks[] | select(.verdict == \"wrong\" and .counter != \"dram_fills_near\")
        | \"\(.work) \(.counter)\"] == $1"
}

@test "this machine's software events count known work correctly" {
    [[ -z ${MB_EMULATED:-} ]] || skip "needs a native build"
    run -0 mb events --check -o check.json
    says "$output" "page_faults/page" "checks passed"
    fits_80_columns "$output"
    holds '.schema == "mb-events-check/1" and .ok and .machine.kernel != null
        and (.checks[:3] | all(.verdict == "right" and .counted >= .expected[0]))
        and (.pmu or (.checks[4:] | length > 5 and all(.verdict == "absent" and .reason != null)))'
    refuses "contradict" events --check --cpu zen4
}

@test "a PMU that counts correctly passes" {
    honest_zen4
    run -0 faked events --check -o check.json
    fits_80_columns "$output"
    holds '.ok and ([.checks[] | select(.verdict == "right").counter] | unique | length >= 17)
        and (.checks[] | select(.work == "loop" and .counter == "instructions").counted == 18)'
}

@test "each miscounted event fails its own counters, and no others" {
    honest_zen4
    counts loop 0xc0=85e6
    counts branches 0xc3=4e6
    counts chase 0x843=150000 0xa2d6=20e6
    counts stream 0x100001ea0=900e6
    counts walks 0xf045=100
    run -1 faked events --check -o check.json
    [[ $output =~ instructions/turn\ +17.82\ to\ 18.54\ +17\ +WRONG ]]
    says "$output" "Do not trust" "187.5%"
    fits_80_columns "$output"
    holds '.ok == false'
    wrong_ones '["loop instructions", "branches branch_misses", "chase dram_fills", "chase dram_bytes",
        "chase backend_bound_memory", "stream backend_bound", "walks tlb_misses"]'
}

@test "software events that miscount fail without a PMU" {
    fake_x86 AuthenticAMD 0x19 0x11
    rules "clock 1 1 1" "faults 1 2 4096" "sleeps 1 3 100" "moves 1 4 50"
    run -1 faked events --check -o check.json
    wrong_ones '["clock task_clock_ns", "sleeps context_switches"]'
}
