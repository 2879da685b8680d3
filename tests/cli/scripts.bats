#!/usr/bin/env bats
# The project's own scripts.
load helpers

setup() {
    need_plain_build
    cd "$BATS_TEST_TMPDIR" || return
}

@test "a skip fails CI unless its reason is allowed in its pass" {
    printf '%s\n' 'ok 1 a' 'ok 2 b # skip this machine has no PMU' >plain-x.bats.log
    printf '%s\n' 'ok 1 c # skip the plain build runs the examples' \
        'not ok 2 # SKIP a_set_counts_its_regions_and_nothing_between_them' >asan-y.log
    "$ROOT/scripts/check-skips" ./*.log
    cp asan-y.log plain-y.log
    printf '%s\n' 'ok 1 d # skip needs fio' 'ok 2 e # skip' >asan-z.bats.log
    run -1 "$ROOT/scripts/check-skips" ./*.log
    says "$output" "plain-y: " "c # skip" "SKIP a_set" "d # skip needs fio" "e # skip"
    [[ ${#lines[@]} -eq 4 ]]
}

@test "where dnf cannot find a package, bootstrap names the CRB and EPEL repositories" {
    mkdir bin
    for program in bash cat dirname grep sort; do
        ln -s "$(command -v "$program")" bin/
    done
    printf '#!/bin/sh\nexit 1\n' | tee bin/dnf >bin/sudo
    chmod +x bin/dnf bin/sudo
    run -3 env PATH="$PWD/bin" "$ROOT/scripts/bootstrap" build </dev/null
    says "$output" "dnf install" "libcsv-devel" "CRB" "EPEL" "crb enable" "codeready-builder"
}
