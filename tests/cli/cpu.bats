#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollar signs in single quotes are jq's
# shellcheck disable=SC2030,SC2031,SC2154 # each test has its own JSON, and run sets stderr
load helpers

@test "every test gives a result, and all of them fit one screen" {
    mb_json cpu -t 0.8
    holds '[.results[].params.test] | unique == (["add", "multiply", "divide", "fma", "mispredict",
        "store_forward", "window", "flops", "clock", "sharing"] | sort)'
    holds '[.results[].name] | length == (unique | length)'
    holds '[.results[] | select(.params.test == "clock") | .params | .load + " " + .cores]
        == ["light one", "vector one", "light all", "vector all"]'
    run -0 --separate-stderr mb report "$JSON"
    says "$output" "64-bit multiply" "mispredicted branch" "PEAK FLOPS" "light load" \
        "$(jq -r '.machine.cpu.microarchitecture // ""' "$JSON")"
    fits_80_columns "$output"
    ((${#lines[@]} <= 34))
    says "$(mb report "$JSON" --html -)" '<td>64-bit multiply</td>'
    diff <(jq -r '.results[].metrics | keys[]' "$JSON" | sort -u) \
        <(mb report -v "$JSON" 2>/dev/null | sed -n 's/^cpu \([a-z_]*\): .*/\1/p' | sort)
}

@test "a real core takes whole cycles, and an emulator's figures are marked" {
    mb_json cpu add multiply mispredict store_forward -t 0.6
    if [[ -n ${MB_EMULATED:-} ]]; then
        holds 'all(.results[]; any(.warnings[]; .code == "emulated") and all(.metrics[]; .source == "simulated"))'
        says "$(mb report "$JSON" 2>/dev/null)" EMULATED
        return
    fi
    holds 'all(.results[].warnings[]; .code != "emulated")'
    holds '.results | map({(.params.test): .metrics}) | add
        | (.multiply.latency_cycles | .source == "estimated" and .value > 1.8 and .value < 5.5
            and (.value - (.value | round) | fabs) < 0.25)
        and (.add.latency_cycles.value | . > 0.9 and . < 1.25) and .add.per_cycle.value > 1.3
        and (.mispredict.latency_cycles.value | . > 5 and . < 60)
        and (.store_forward | .partial_latency_cycles.value > 2 and .blocked_latency_cycles.value > 2)'
}

@test "each vector width counts its own operations" {
    mb_json cpu flops --cores one -t 0.1
    # An instruction does two operations on each double, and a round has 96 instructions. With one
    # sample, the rate leaves out only the small part of the run that times the clock.
    local isa
    for isa in $(jq -r '.results[].params.isa' "$JSON"); do
        mb_json cpu flops --isa "$isa" --cores one --repeat 1 -t 0.2
        holds '.results[0] | (.threads[0].metrics | .ops.value / .time_s.value) as $rounds
            | .metrics.flops_per_s.value / ($rounds * 96 * .params.vector_bits / 32) | . >= 0.99 and . < 1.9'
    done
}

@test "on one CPU, what needs two is skipped with the reason" {
    cpu=$(mb cpu --dry-run | awk '{ print $4 }')
    JSON=$BATS_TEST_TMPDIR/one.json
    run -0 taskset -c "$cpu" "$MB" cpu sharing clock -t 0.05 -o "$JSON"
    says "$(tr '\n' ' ' <<<"$output")" "Skipped clock on all cores: there is only one core" \
        "Skipped sharing: it needs two CPUs"
    check_schema "$JSON"
    holds '[.results[].metrics[] | .source == "unavailable"] == [false, false, true, true, true]'
}

@test "an ordinary user can run it" {
    need_root
    need_plain_build
    run -0 as_nobody cpu -t 0.2
    says "$output" "64-bit multiply" "PEAK FLOPS"
}

@test "--threads sets the run on all cores, and is in its name" {
    mb_json cpu flops --isa widest --cores all --threads 3 -t 0.05
    holds '.results | length == 1 and (.[0] | .params.threads == 3 and (.name | endswith("/cores=all/threads=3")))'
}

@test "the view says which CPUs share a core, and whether Linux knows" {
    mb_json cpu sharing -t 0.02
    with_slowdown() {
        jq ".results[0] |= (.warnings = [] | .params += {cpu: 0, other_cpu: 5, listed_as_one_core: false}
            | .metrics.slowdown = {unit: \"ratio\", source: \"measured\", better: \"lower\", value: $1, ci95: $2})" \
            "$JSON" >"$BATS_TEST_TMPDIR/edited.json"
        mb report "$BATS_TEST_TMPDIR/edited.json" | tr '\n' ' '
    }
    says "$(with_slowdown 2 '[1.9, 2.1]')" "CPUs 0 and 5 share a core, although Linux lists them as two"
    says "$(with_slowdown 1.1 '[1, 2]')" "may share a core for part of the time"
    [[ $(with_slowdown 1 '[1, 1.1]') =~ "did not share"|"with none" ]]
}

@test "options that cannot apply are refused" {
    refuses "did you mean multiply" cpu multipy
    refuses "--threads is for the tests flops and clock" cpu add --threads 2
    refuses "--isa is for" cpu window --isa widest
    refuses "contradicts" cpu flops --cores one --threads 2
    refuses "--cpus" cpu --affinity 0:c0
    refuses "no effect" cpu --pages 4k
    refuses "real core" cpu --counters simulated
    mb_json cpu --dry-run
    refuses "cannot run --isa" cpu --isa "$(jq -r 'if .machine.cpu.architecture == "aarch64" then "avx2" else "neon" end' "$JSON")"
}
