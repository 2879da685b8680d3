#!/usr/bin/env bats
# What is made of a saved profile: the page, pprof, collapsed stacks, and the changes between two.
load helpers
load ../browser/browser

MARKUP='</script><img src=x onerror=alert(1)>"&amp;'\''<!--'

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    JSON=changes.json
}

# profile 'MILLISECONDS CAUSE FRAME,...'...: a result with these stacks, sampled every millisecond.
# A frame is FUNCTION or FUNCTION@MODULE, and one that ends in ~ is inlined.
profile() {
    jq -n '[$ARGS.positional[] | split(" ") | {ms: .[0] | tonumber, cause: .[1], path: .[2] | split(",")}] as $rows
        | ([$rows[].path[]] | unique) as $names | ([$rows[].ms] | add) as $ms
        | {schema: "mb/1", machine: {hostname: "db7"}, command: ["mb", "why", "./app"], results: [{
            name: "why/./app", probe: "why", params: {command: "./app"}, check: {ok: true, exit_status: 0},
            metrics: {time_s: {value: ($ms / 1000), unit: "s", source: "measured", better: "lower"}},
            sampling: {scope: "user+kernel", period_ns: 1000000, wait_period_ns: 10000000},
            causes: [$rows | group_by(.cause) | sort_by(-([.[].ms] | add))[]
                | {code: .[0].cause, firm: true, function: .[0].path[-1], evidence: "Seen.", advice: "Do less.",
                   share: {value: (100 * ([.[].ms] | add) / $ms), unit: "percent", source: "estimated"}}],
            frames: [$names[] | {inlined: endswith("~")} + (rtrimstr("~") | split("@")
                | {function: .[0], module: (.[1] // "/bin/app"), file: "app.c", line: 7})],
            stacks: [$rows[] | {thread: "app", cause, time_ns: (.ms * 1000000),
                frames: [.path[] as $name | $names | index($name)]}]}]}' --args "$@"
}

sample() {
    profile '500 memory_latency main,load,upsert' '100 compute main,load,upsert' \
        '250 compute main,load,parse,digit~' '150 storage_wait main,save,fsync@/lib/libc.so.6'
}

# renamed: the sample, with names that are hard to keep as text.
renamed() {
    sample | jq --arg markup "$MARKUP" '(.. | strings) |= ({upsert: $markup, load: "f<[u8; 4]>\nline\u001b[2J",
        parse: "std::map<int, char>::at(int const&)", save: "step 12", app: "a;b"}[.] // .)'
}

pprof() {
    go tool pprof -unit=ms "$@" | tr -s ' '
}

changes() {
    mb compare --json "$@" >"$JSON"
    check_schema "$JSON"
}

@test "collapsed stacks have one line for each path, whatever its causes" {
    sample >why.json
    diff <(mb report --format collapsed why.json) - <<'END'
app;main;load;upsert 600000000
app;main;load;parse;digit 250000000
app;main;save;fsync 150000000
END
}

@test "no name can add a frame, a line or a count to collapsed stacks" {
    renamed >why.json
    diff <(mb report --format collapsed why.json) - <<END
a:b;main;f<[u8: 4]>\x0aline\x1b[2J;${MARKUP/;/:} 600000000
a:b;main;f<[u8: 4]>\x0aline\x1b[2J;std::map<int, char>::at(int const&);digit 250000000
a:b;main;step_12;fsync 150000000
END
}

@test "go tool pprof finds the times, lines, inlined functions and causes" {
    need_program go
    sample | mb report --format pprof - >why.pb.gz
    says "$(pprof -top why.pb.gz)" "File: app" "Duration: 1s" "100% of 1000ms total" \
        "600ms 60.00% 60.00% 600ms 60.00% upsert" "250ms 25.00% digit (inline)" "850ms 85.00% load"
    says "$(pprof -top -noinlines -lines why.pb.gz)" "250ms 25.00% 85.00% 250ms 25.00% parse app.c:7"
    says "$(pprof -top -tagfocus=cause=memory_latency why.pb.gz)" "500ms 50.00% 50.00% 500ms 50.00% upsert"
    renamed | mb report --format pprof - >names.pb.gz
    says "$(pprof -top names.pb.gz)" "$MARKUP" "std::map<int, char>::at(int const&)" 'f<[u8; 4]>\x0aline'
}

@test "mb why prints both formats itself, and a program's name may be any bytes" {
    [[ -z ${MB_EMULATED:-} ]] || skip "qemu's user mode has no perf_event"
    need_program go
    cp "$(command -v sleep)" $'nap\xff;x'
    mb why -q --format collapsed -o why.json -- $'./nap\xff;x' 0.2 >stacks.txt
    diff stacks.txt <(mb report -q --format collapsed why.json)
    holds '.results[0].sampling.wait_period_ns | . >= 2e6 and . <= 1e8' why.json
    grep -q '^nap�:x;' stacks.txt
    holds "([.results[0].stacks[].time_ns] | add) == $(awk '{ns += $NF} END {printf "%.0f", ns}' stacks.txt)" why.json
    mb why -q --format pprof -- sleep 0.2 >why.pb.gz
    says "$(pprof -tags why.pb.gz)" "cause: Total" "): sleep"
}

@test "the formats for stacks are refused where there is not exactly one profile" {
    sample >why.json
    jq 'del(.results[0].stacks)' why.json >plain.json
    refuses "use it with mb why or mb report" stat --format pprof -- touch ran
    [[ ! -e ran ]]
    refuses "use it with mb why or mb report" compare --format collapsed why.json why.json
    refuses "one profile, and there are 0" report --format pprof plain.json
    refuses "holds one result" report --format collapsed why.json why.json
}

@test "compare names the cause and the function that changed, and not those whose share fell" {
    profile '1000 compute main,parse' '400 compute main,upsert' >base.json
    profile '1000 compute main,parse' '400 compute main,upsert' '1200 memory_latency main,upsert' |
        jq '.results[0].name = "why/./new"' >new.json
    changes base.json new.json
    holds '.profiles[0].causes | map([.cause, .base, .new]) == [["memory_latency", 0, 1.2]]'
    holds '.profiles[0].functions | map([.function, .cause, .base, .new]) == [["upsert", "memory_latency", 0.4, 1.6]]'
    # 2.5 standard errors, for a risk of 2.5% over two functions, of 2,000 samples of 1 ms.
    holds '.profiles[0].functions[0].ci95 | map(. * 100 | round) == [109, 131]'
    run -0 mb compare base.json new.json
    fits_80_columns "$output"
    says "$output" "Causes that changed:" "Functions that changed:" "upsert: 400 ms → 1.60 s (+1.20 s ±112 ms)"
    says "$(mb report --html - base.json new.json | grep -F "What changed")" "base.json → new.json" "+1.20 s ±112 ms"
}

@test "a difference is a change only beyond the sampling error of the coarser profile" {
    profile '100 compute main,parse' >base.json
    profile '130 compute main,parse' >near.json
    profile '140 compute main,parse' >far.json
    changes base.json near.json
    holds '.profiles[0] | .causes + .functions == []'
    says "$(mb compare base.json near.json)" "No cause or function changed by more than the sampling error."
    changes base.json far.json
    holds '.profiles[0].functions[0].function == "parse"'
    jq '.results[0].sampling.period_ns = 10000000' base.json >coarse.json
    changes coarse.json far.json
    holds '.profiles[0] | .causes + .functions == []'
    # Waits are sampled ten times less often than running code.
    sed -i s/compute/lock_wait/ base.json far.json
    changes base.json far.json
    holds '.profiles[0] | .causes + .functions == []'
}

@test "a wait is named with its caller, and a lack of CPU is no function's change" {
    profile '500 compute main,parse' >base.json
    profile '500 compute main,parse' '900 cpu_queue main,parse' \
        '700 storage_wait main,save,fsync@/lib/libc.so.6,ext4_sync@[kernel]' >new.json
    changes base.json new.json
    holds '.profiles[0].causes | map(.cause) == ["cpu_queue", "storage_wait"]'
    holds '.profiles[0].functions | map([.function, .caller]) == [["fsync", "save"]]'
}

@test "a target that was watched twice as long has not changed, and unlike profiles are not compared" {
    profile '500 compute main,serve' | jq 'del(.results[0].check.exit_status)' >short.json
    profile '1000 compute main,serve' >command.json
    jq 'del(.results[0].check.exit_status)' command.json >long.json
    changes short.json long.json
    holds '.profiles[0] | .base_scale == 2 and .causes + .functions == []'
    changes short.json command.json
    holds '.profiles[0].not_compared | contains("a whole command")'
    jq '.results[0].sampling.scope = "user"' long.json >user.json
    changes short.json user.json
    holds '.profiles[0].not_compared | contains("different privileges")'
}

@test "a page of a folder compares the newest profile with the one before" {
    mkdir nightly
    for day in 1 2 3; do
        profile "${day}000 compute main,parse" | jq ".started = \"2026-01-0${day}T00:00:00Z\"" >"nightly/$day.json"
    done
    says "$(mb report --html - nightly | grep -F "What changed")" "nightly/2.json → nightly/3.json" "+1.00 s"
}

@test "every view shows what it can of a damaged profile" {
    sample >why.json
    for change in 'del(.frames)' '.frames = [1, null, {function: 3, line: -1}]' '.stacks = [0, [], {}]' \
        '.stacks[].frames = [-1, 99, 0.5, "x"]' '.stacks[].frames = {}' '.stacks[].time_ns = 1e300' \
        '.stacks[0].time_ns = -5' '.stacks[] |= {time_ns: 4e18}' '.frames[].inlined = true' 'del(.sampling)' \
        '.sampling.period_ns = 1e308' '.causes = [{}, 7]' '.functions = [{self: "x"}]' '.experiments = [{}]'; do
        echo "$change"
        jq ".results[0] |= ($change)" why.json >odd.json
        mb report --format pprof odd.json | gzip -t
        mb report --html page.html odd.json why.json
        {
            mb report --format collapsed odd.json
            mb report -v odd.json
            mb compare why.json odd.json
            sed '/<script/,$d' page.html
        } >seen.txt
        run -1 grep -Eiwo -m3 'nan|inf|null' seen.txt
    done
}

@test "in a browser without a network, the flame graph zooms and searches by mouse and keyboard" {
    need_browser
    sample | jq --arg markup "$MARKUP" '(.. | strings | select(. == "save" or . == "Seen.")) = $markup' >why.json
    mb report why.json --html page.html
    in_browser flame sample page.html "$MARKUP"
}

@test "in a browser, one stack among 100,000 can be found and reached" {
    need_browser
    sample | jq -c '.results[0] |= (.frames = [range(20100) | {function: "f\(.)."}] | .stacks = [range(100000)
        | {thread: "app", cause: "compute", time_ns: 1000000, frames: [0, 1 + . % 5, 100 + (. / 5 | floor)]}]
        | .stacks[77777].frames += [99])' >why.json
    mb report why.json --html page.html
    in_browser flame large page.html
}
