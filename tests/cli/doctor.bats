#!/usr/bin/env bats
load helpers
load fake_machine

setup() {
    JSON=$BATS_TEST_TMPDIR/doctor.json
}

# finds NAME STATUS PART_OF_FIX
finds() {
    holds ".checks[] | select(.name == \"$1\") | .status == \"$2\" and (.fix // \"\" | contains(\"$3\"))"
}

@test "it names each obstacle with the command that fixes it" {
    fake_x86 AuthenticAMD 0x19 0x11
    rules "user-only 1"
    for ((cpu = 0; cpu < $(getconf _NPROCESSORS_CONF); cpu++)); do
        fake_file "sys/devices/system/cpu/cpu$cpu/cpufreq/scaling_governor" powersave
    done
    fake_file sys/devices/system/cpu/smt/active 1
    fake_file sys/kernel/mm/transparent_hugepage/enabled "always madvise [never]"
    fake_file proc/loadavg "900.00 1.00 1.00 1/100 1"
    faked doctor --json >"$JSON"
    finds pmu warning pmu=on
    finds perf_event_paranoid warning "sysctl kernel.perf_event_paranoid=1"
    finds governor warning "-g performance"
    finds smt note smt/control
    finds huge_pages warning "echo madvise"
    finds load warning ps
    holds '.warnings == ([.checks[] | select(.status == "warning" and .fix != null)] | length)'
    run -0 faked doctor
    fits_80_columns "$output"
}

@test "it blames a seccomp filter, and not the PMU or the sysctl, for EPERM" {
    fake_zen4
    rules "refuse 1"
    faked doctor --json >"$JSON"
    finds seccomp warning "--cap-add PERFMON"
    finds pmu note ""
}

@test "it sees a cgroup's quota, and finds nothing wrong with a working PMU" {
    fake_zen4
    mkdir "$FAKE/cgroup"
    echo "50000 100000" >"$FAKE/cgroup/cpu.max"
    fake_file proc/self/cgroup "0::/"
    fake_file proc/self/mountinfo "1 0 0:1 / $FAKE/cgroup rw - cgroup2 cgroup2 rw"
    faked doctor --json >"$JSON"
    finds cgroup_quota warning "--cpus"
    holds '[.checks[] | select(.name | IN("pmu", "seccomp", "perf_event_paranoid")) | .status] == ["ok", "ok", "ok"]'
}

@test "it opens nothing for writing" {
    need_plain_build
    strace -o /dev/null true 2>/dev/null || skip "needs strace"
    # What an OpenCL driver does when it is loaded is not up to mb.
    OCL_ICD_VENDORS=$BATS_TEST_TMPDIR strace -f -e trace=%file -o "$BATS_TEST_TMPDIR/calls" "$MB" doctor >/dev/null
    grep -q loadavg "$BATS_TEST_TMPDIR/calls"
    run -1 grep -E 'O_WRONLY|O_RDWR|O_CREAT|mount\(|mkdir|unlink' "$BATS_TEST_TMPDIR/calls"
}
