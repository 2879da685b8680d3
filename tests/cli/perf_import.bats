#!/usr/bin/env bats
# mb report --perf. The samples are Pivot's published Zen 4 counts, laid out as perf prints them.
load helpers
load fake_machine

SAMPLES=$ROOT/tests/samples/perf

@test "Pivot's counts give 50.1% and 23.5%, 16.1% and 32.2%" {
    mb_json report --perf "$SAMPLES/zen4.txt" --cpu zen4
    holds '[.results[].counters | .backend_bound_memory, .retiring | .value * 10 | round] == [501, 161, 235, 322]'
    run -0 mb report --perf "$SAMPLES/zen4.txt" --cpu zen4
    says "$output" "./groupby --radix" "23.5%" "3.60 s"
    fits_80_columns "$output"
}

@test "-x and -j keep the share of time and the mode, and no false 0" {
    mb_json report --perf "$SAMPLES/zen4.csv" --cpu zen4
    counters '(.backend_bound_memory | is(23.46) and .source == "estimated" and .running == 0.5)
        and .task_clock_ns.value == 2700250000 and (.["stalled-cycles-backend"] | lacks("not supported"))'
    mb_json report --perf "$SAMPLES/zen4.jsonl" --cpu zen4
    counters '(.retiring | is(32.175) and .scope == "user") and (.context_switches | lacks("false 0"))
        and (.dram_fills | lacks("the file has no"))'
}

@test "it reads what the installed perf writes, in each form" {
    need_plain_build
    cd "$BATS_TEST_TMPDIR"
    perf stat -e page-faults true 2>/dev/null || skip "needs perf, and the right to use it"
    for form in "-B" "-x," "-x; -r2" "-j" "-I10 -x," "-I10" "-I10 --summary" "-I10 --summary -x:" "-r2 --table"; do
        # shellcheck disable=SC2086 # a form is several words
        perf stat $form -o saved -e task-clock,page-faults -- "$RIGS/known_work" faults 2000 naps 50 faults 2000 ||
            [[ $form == -j || $form == *summary* ]]
        mb_json report --perf saved --cpu zen4
        counters '(.page_faults.value | . >= 4000 and . < 4300) and .task_clock_ns.value > 1e6'
        holds '.results | length == 1'
    done
    perf stat -x' ' -o saved -e task-clock,page-faults -- "$RIGS/known_work" faults 2000
    mb_json report --perf saved --cpu zen4
    counters '(.page_faults.value | . >= 2000 and . < 2300) and .task_clock_ns.value > 1e5'
}

@test "a file that is not from perf stat, and a missing family, are refused" {
    refuses "no counts from perf stat" report --perf "$ROOT/Makefile" --cpu zen4
    refuses "--cpu" report --perf "$SAMPLES/zen4.txt"
    refuses "no counts" report --perf "$SAMPLES/zen4.txt" --cpu neoverse-n1
}

@test "a file that breaks off inside an interval is refused, not summed unevenly" {
    printf '%s\n' 1.000100,1000,,cycles,1000,100.00,, 1.000100,2000,,instructions,1000,100.00,, \
        2.000200,1000,,cycles,1000,100.00,, >"$BATS_TEST_TMPDIR/cut.csv"
    refuses "inside the interval 2.000200" report --perf "$BATS_TEST_TMPDIR/cut.csv" --cpu zen4
    echo 2.000200,4000,,instructions,1000,100.00,, >>"$BATS_TEST_TMPDIR/cut.csv"
    mb_json report --perf "$BATS_TEST_TMPDIR/cut.csv" --cpu zen4
    holds '.results[0].counters.ipc.value == 3'
}
