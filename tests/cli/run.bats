#!/usr/bin/env bats
# mb run.
# shellcheck disable=SC2016,SC2154 # for the benchmarks' own shell; bats sets $stderr

load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    mkdir tmp
    export TMPDIR=$PWD/tmp
}

# A line whose benchmark runs the script when it is started for the third time.
third_time() {
    echo "stat --name late -- sh -c 'echo >>runs; [ \$(wc -l <runs) -lt 3 ] || { $1; }'"
}

@test "each round runs every line once in a fresh process, in a changing order" {
    for name in a b c; do
        echo "stat --name $name -- sh -c 'printf $name >>order; echo \$PPID >>parents'"
    done >suite
    mb_json run suite --rounds 6
    holds '[.results[].name] == ["a", "b", "c"] and .suite.rounds == 6 and (.interrupted | not) and
        all(.results[].metrics.time_s; .processes == [range(6)] and (.ci95 | length) == 2)'
    [[ $(sort -u parents | wc -l) -eq 18 ]]
    [[ $(fold -w3 order | grep a | grep b | grep -c c) -eq 6 ]]
    [[ $(fold -w3 order | sort -u | wc -l) -gt 2 ]]
    rmdir tmp
}

@test "the whole file is checked before anything runs, and each bad line is named" {
    printf '%s\n' 'stat -- touch ran' '# fine' 'mem --rand --sise 1M' 'mem --rand --size 900T' >suite
    echo earlier >out.json
    run -2 --separate-stderr mb run suite -o out.json
    says "$stderr" "suite, line 3: " "--sise" "suite, line 4: " "900 TiB"
    [[ ! -e ran && $(<out.json) == earlier ]]
}

@test "a suite saved on Windows runs the same, and a line's options reach the result" {
    sed 's/$/\r/' "$ROOT/tests/samples/suite-1.txt" | iconv -t UTF-16 >suite
    mb_json run suite --rounds 1
    holds '[.results[] | [.name, .threshold, .expectations[0].ok]] ==
        [["l1", null, true], ["nothing", 0.2, null]] and .machine.cpu.cpus > 0'
}

@test "a failed expectation is exit 1, and a mistyped one exit 2" {
    echo "stat --expect 'time_s<1us' -- true" >suite
    run -1 --separate-stderr mb run suite --rounds 1 -o out.json
    says "$stderr" "expected time_s<1us, but it is"
    holds '.results[0].expectations[0].ok == false' out.json
    echo "stat --expect 'tyme_s<1' -- true" >suite
    run -2 --separate-stderr mb run suite
    says "$stderr" "line 1" "the nearest is time_s"
}

@test "a benchmark that crashes keeps its rounds and fails, and the others go on" {
    { third_time 'kill -9 $PPID' && echo 'stat --name sound -- true'; } >suite
    run -1 --separate-stderr mb run suite --rounds 4 -o out.json
    says "$stderr" "in round 3" "signal 9"
    [[ $stderr != *"cut short"* ]]
    check_schema out.json
    holds '[.results[] | [.check.ok, (.metrics.time_s.samples | length)]] == [[false, 2], [true, 4]]' \
        out.json
}

@test "a benchmark that crashes at once meets no expectation" {
    echo "stat --expect 'time_s<9' -- sh -c 'kill -9 \$PPID'" >suite
    run -1 mb run suite -o out.json
    check_schema out.json
    run -1 mb compare out.json out.json
    says "$output" "expected time_s<9, but the benchmark failed"
}

@test "a run in which nothing succeeds leaves the earlier result alone" {
    echo 'stat -- false' >suite
    echo earlier >out.json
    run -1 mb run suite -o out.json
    [[ $(<out.json) == earlier ]]
    refuses "would overwrite the suite" run suite -o ./suite
}

@test "a kill keeps what was finished, marked as interrupted" {
    local signal
    for signal in 9 15; do
        rm -f runs out.json
        third_time "kill -$signal \$(cut -d \" \" -f4 /proc/\$PPID/stat); exec sleep 9" >suite
        run "-$((128 + signal))" mb run suite -o out.json
        check_schema out.json
        holds '.interrupted and .results[0].partial and
            (.results[0].metrics.time_s.samples | length) == 2' out.json
    done
}

@test "a small command's peak memory is its own, after a big one's" {
    need_plain_build
    printf '%s\n' "stat -- $RIGS/memory_work 100" 'stat -- true' >suite
    mb_json run suite --rounds 1
    holds '[.results[].metrics.max_rss_bytes.value] | .[0] > 60e6 and .[1] < 20e6'
}

@test "lines whose results share a name are kept apart" {
    printf 'mem --rand --size 16K -t %s\n' 0.01 0.011 >suite
    mb_json run suite --rounds 2
    holds '[.results[].name] == ["mem/rand/size=16K", "mem/rand/size=16K#2"]'
}

@test "--timeout adds rounds until it is used up" {
    echo 'stat -- true' >suite
    local start=${EPOCHREALTIME/[.,]/}
    mb_json run suite --timeout 0.2
    ((${EPOCHREALTIME/[.,]/} - start >= 200000))
    refuses "contradict" run suite --timeout 1 --rounds 2
}

@test "every line of the built-in suite runs" {
    mb_json run quick --rounds 1
    holds '[.results[].probe] | unique == ["groupby", "lock", "mem"]'
}

@test "a mistyped metric in --expect is refused before anything runs" {
    printf '%s\n' 'stat -- touch ran' "mem --rand --expect 'latncy_ns<120'" >suite
    refuses "the nearest is latency_ns" run suite
    printf '%s\n' 'stat -- touch ran' "stat --expect 'fairness>0' -- true" >suite
    refuses "no result has a metric or counter fairness" run suite
    refuses "the nearest is time_s" compare --exec 'touch ran' --exec 'touch ran' --expect 'tiem_s<1'
    [[ ! -e ran ]]
}

@test "--expect takes the name of every metric and counter that a command reports" {
    local line name
    for line in 'mem --rand --size 64K -t 0.01' 'mem --seq --size 64K -t 0.01' 'lock -C 1 -t 0.02' \
        'io . --size 1M --rwmix 0.5 -t 0.02' 'groupby --rows 1K' 'join --rows 1K' 'stat true'; do
        read -ra words <<<"$line"
        mb "${words[0]}" -q --json "${words[@]:1}" >out.json
        printf %s "${words[0]}" >suite
        for name in $(jq -r '[.results[] | .metrics, .counters | keys[]] | unique[]' out.json); do
            printf " --expect '%s>0'" "$name" >>suite
        done
        echo " ${words[*]:1}" >>suite
        mb run --dry-run -q suite
    done
}
