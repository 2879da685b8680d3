#!/usr/bin/env bats
# mb compare --exec. Commands that print a made-up result give verdicts that no timing can change.
# shellcheck disable=SC2016,SC2154 # for the commands' own shell; bats sets $stderr

load helpers
load compare

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    made old.json
    made slow.json 'latency(1.1)'
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cp "$BATS_FILE_TMPDIR"/{old,slow}.json .
}

@test "commands that print results are compared on their metrics, and only until it is sure" {
    judged 1 --exec 'cat old.json' --exec 'cat slow.json'
    verdicts_are regression unchanged
    holds '.pairs < 12 and (.comparisons[0].ratio - 1.1 | fabs) < 1e-9'
}

@test "a result is found among other output, and a second one is refused" {
    judged 1 --exec 'echo cc {a}; echo {; cat old.json' --exec 'echo hi; cat slow.json; echo bye'
    verdicts_are regression unchanged
    refuses "several results" compare --exec 'cat old.json' --exec 'cat old.json slow.json'
}

@test "a result is found after output that has no newline at its end" {
    judged 1 --exec 'printf ready; jq . old.json' --exec 'printf "loading: "; jq . slow.json'
    verdicts_are regression unchanged
}

@test "each pair runs both commands, in an order that the seed decides" {
    judged 0 --seed 5 --exec 'printf a >>one; cat old.json' --exec 'printf b >>one; cat old.json'
    [[ $(fold -w2 one | sort -u | xargs) == "ab ba" ]]
    judged 0 --seed 5 --exec 'printf a >>two; cat old.json' --exec 'printf b >>two; cat old.json'
    [[ $(head -c 14 one) == "$(head -c 14 two)" ]]
}

@test "sole results are compared whatever their names" {
    made a.json 'del(.results[1])'
    made b.json 'latency(0.5) | del(.results[1]) | .results[0].name = "other"'
    judged 0 --exec 'cat a.json' --exec 'cat b.json' --strict
    verdicts_are improvement
}

@test "other commands are compared on their time, and their output is not shown" {
    judged 0 --exec 'echo {; sleep 0.03' --exec 'echo noise' --timeout 0.6
    holds '[.comparisons[].metric] == ["time_s"] and .comparisons[0].base >= 0.03'
}

@test "the end of the time is inconclusive, and says how much would settle it" {
    judged 0 --exec 'sleep 0.1' --exec 'sleep 0.1' --timeout 1
    holds '.comparisons[0] | .verdict == "inconclusive" and (.advice | test("--timeout [0-9]"))'
}

@test "a command that fails, at once or later, is an error and never a speed-up" {
    refuses "the new command (echo oops >&2; exit 7): exited with status 7: oops" \
        compare --exec true --exec 'echo oops >&2; exit 7'
    refuses "the old command (no-such-program): exited with status 127" \
        compare --exec no-such-program --exec true
    refuses "killed by signal 9" \
        compare --exec true --exec 'echo >>runs; [ $(wc -l <runs) -lt 4 ] || kill -9 $$'
    made wrong.json 'latency(0.1) | .results[0].check = {ok: false, message: "wrong sum"}'
    refuses "wrong sum" compare --exec 'cat old.json' --exec 'cat wrong.json'
    refuses "truncated" compare --exec 'cat old.json' --exec 'head -c 200 old.json'
    refuses "only the old command prints a result" compare --exec 'cat old.json' --exec true
}

@test "a command that never ends, and prints all the while, is ended by --timeout" {
    refuses "still running at the end of --timeout" compare --exec true --exec yes --timeout 0.1
}

@test "a signal reports the pairs so far and then kills" {
    run -143 --separate-stderr mb compare --json --exec 'cat old.json' \
        --exec 'echo >>runs; [ $(wc -l <runs) -lt 4 ] || kill $PPID; cat old.json'
    holds '.interrupted and .pairs >= 2 and .pairs <= 3' /dev/stdin <<<"$output"
}

@test "simulated counters gate on instructions" {
    need_plain_build
    need_program valgrind
    judged 1 --counters simulated --exec "$RIGS/memory_work 1" --exec "$RIGS/memory_work 2"
    holds '.pairs == 2 and [.comparisons[] | [.metric, .source, .verdict]] ==
        [["simulated_instructions", "simulated", "regression"]]'
}
