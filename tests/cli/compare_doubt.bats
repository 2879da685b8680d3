#!/usr/bin/env bats
# mb compare gives no verdict that its inputs cannot bear, and says why in every format.
load helpers
load compare

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    made base.json
}

# warned CODE: a filter that gives the first benchmark that warning.
warned() {
    echo ".results[0].warnings = [{code: \"$1\", message: \"it was held up\"}]"
}

# simulated FILE INSTRUCTIONS L1_MISSES LLC_MISSES
simulated() {
    made "$1" ".results |= [first | .counters = ({simulated_instructions: $2,
        simulated_l1d_misses: $3, simulated_llc_misses: $4}
        | map_values(count(.) + {source: \"simulated\", better: \"lower\"}))]"
}

@test "a disturbed side gives no verdict, whichever side and whatever disturbed it" {
    for code in preempted steal_time throttled suspended other_io crowded_core; do
        made slow.json "latency(2) | $(warned "$code")"
        judged 0 base.json slow.json
        verdicts_are inconclusive unchanged
        holds "[.comparisons[].warnings[] | .side, .code] == [\"new\", \"$code\"]"
        holds '.judged and .warnings[0].name == "chase"'
        judged 0 slow.json base.json
        verdicts_are inconclusive unchanged
        holds ".comparisons[0].advice | startswith(\"the base run was disturbed ($code)\")"
    done
    judged 1 --strict base.json slow.json
    made slow.json "bandwidth(0.5) | $(warned preempted)"
    judged 1 base.json slow.json
    verdicts_are inconclusive regression
}

@test "another warning leaves the verdict, and every format shows it" {
    made slow.json "latency(2) | $(warned page_cache)"
    for format in text markdown csv junit json github-benchmark bencher; do
        run -1 mb compare --format "$format" base.json slow.json
        says "${output//\\/}" page_cache "it was held up"
    done
    run -1 --separate-stderr mb compare --format github-benchmark base.json slow.json
    says "$output" "warning (page_cache): it was held up"
}

@test "a disturbance of a few runs among many is shown, and one of most withholds the verdict" {
    made slow.json 'latency(2)'
    made disturbed.json "latency(2) | $(warned preempted)"
    judged 0 --exec 'cat base.json' --exec 'cat disturbed.json'
    verdicts_are inconclusive unchanged
    # The first run may be a warm-up, so the third is the disturbed one.
    # shellcheck disable=SC2016 # the command's shell expands it
    judged 1 --exec 'cat base.json' \
        --exec 'echo >>runs; if [ $(wc -l <runs) = 3 ]; then cat disturbed.json; else cat slow.json; fi'
    verdicts_are regression unchanged
    holds '[.warnings[].code] == ["preempted"]'
}

@test "a history leaves out its disturbed runs" {
    made_many history 9 ".started = \"2026-11-0\(\$i + 1)T00:00:00Z\"
        | if \$i > 3 then latency(2) | $(warned steal_time) else . end"
    made slow.json 'latency(2)'
    judged 1 history slow.json
    verdicts_are regression unchanged
    holds '.warnings == []'
}

@test "a disturbed host is no outlier of its fleet, and has a problem instead" {
    made_many fleet 9 ".machine.hostname = \"h\(\$i)\"
        | if \$i == 0 then latency(2) | $(warned throttled) elif \$i == 1 then latency(2) else . end"
    judged 0 --fleet fleet
    holds '[.outliers[].host] == ["h1"] and [.problems[].host] == ["h0"]'
    for format in text markdown csv junit; do
        run -0 mb compare --fleet fleet --format "$format"
        says "$output" throttled
    done
}

@test "a comparison without one verdict says Not judged, and exits as it did" {
    for change in '.machine.cpu.model = "Y"' '.results[].workload_version = 2' \
        '.results[].warnings = [{code: "preempted", message: "m"}]'; do
        made other.json "latency(2) | $change"
        for format in text markdown csv junit json bencher; do
            run -0 mb compare --format "$format" base.json other.json
            says "$output" "Not judged: 2 inconclusive"
            [[ $output != *Passed* ]]
        done
        judged 0 base.json other.json
        holds '.ok and .judged == false'
        run -1 mb compare --strict base.json other.json
    done
}

@test "simulated cache misses that outweigh the instructions withhold the verdict" {
    simulated base.json 1e9 2e6 1e6
    while read -r status verdict instructions l1 llc named; do
        simulated new.json "$instructions" "$l1" "$llc"
        judged "$status" base.json new.json
        verdicts_are "$verdict"
        holds ".comparisons[0].advice // \"\" | startswith(\"$named\")"
    done <<'END'
0 inconclusive 1e9   12e6  6e6   simulated_llc_misses went from
0 inconclusive 1e9   20e6  1e6   simulated_l1d_misses went from
0 inconclusive 0.9e9 12e6  6e6   simulated_llc_misses went from
0 inconclusive 1.1e9 2e6   0     simulated_llc_misses went from
1 regression   1.1e9 12e6  6e6
1 regression   1.06e9 2e6  1e6
0 unchanged    1e9   2.2e6 1.1e6
END
    simulated new.json 1e9 12e6 6e6
    judged 0 --metric simulated_instructions base.json new.json
    verdicts_are unchanged
}

@test "an interval that says nothing reads too noisy to tell" {
    made wild.json '.results[0].metrics.latency_ns.samples |= [1, 1e4, 2, 3e4, 100, 1, 1e5, 3, 1e4, 100]'
    for format in text markdown junit; do
        run -0 mb compare --format "$format" base.json wild.json
        says "$output" "too noisy to tell"
        [[ $output != *999* && $output != *-100%* ]]
    done
    run -0 mb compare base.json wild.json
    fits_80_columns "$output"
    made far.json 'latency(1e4)'
    run -1 mb compare base.json far.json
    says "$output" "999× or more"
    run -0 mb compare far.json base.json
    says "$output" "-99% or less"
}

@test "names and measures that differ only past Bencher's limits keep their own keys" {
    made long.json '.results |= map(.name = "é" * 600 + .name)
        | .results[0].metrics |= with_entries(.key = "m" * 64 + .key | .value += {main: true})
        | .results[0].metrics |= (. + {("m" * 70): first(.[])})'
    mb compare --format bencher long.json >keys.json
    holds 'length == 2 and all(keys[]; utf8bytelength <= 1024)
        and ([.[] | keys[]] | length == 3 and all(utf8bytelength <= 64))' keys.json
    # A key does not depend on the other names in the file.
    jq 'del(.results[0])' long.json >one.json
    holds "has($(mb compare --format bencher one.json | jq 'keys[0]'))" keys.json
}
