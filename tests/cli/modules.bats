#!/usr/bin/env bats
# What modules promise: sets and roles, and a description of every metric.
load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cat >suite.txt <<'END'
mem --sweep --size 256K -t 0.05
mem --sweep --size 256K -t 0.05 --pages 4k
mem --stride 64 --size 64K -t 0.02
mem --rand --size 64K --chains 2 -t 0.02
mem --seq --sweep --size 256K -t 0.05
mem --mlp --size 1M -t 0.05
mem --tlb --size 4M -t 0.05
mem --numa --size 1M -t 0.02
lock --sweep --mode mutex,cas --critical 5 -t 0.02
groupby --rows 10K --naive --radix --repeat 2
groupby --rows 20K --naive --radix --sweep threads --repeat 1
join --scale 0.001 --repeat 2
io . --size 1M --sweep=blocksize --rwmix 0.5 --sync fsync -t 0.05
END
    "$MB" run suite.txt --rounds 1 -q -o all.json >/dev/null
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    JSON=$BATS_FILE_TMPDIR/all.json
}

@test "each plan's results are one set, in which each has its role" {
    holds '[.results[].set.id] | unique | length == 14'
    holds '[.results[] | select(.set.kind == "mlp") | .role] | unique == ["point", "summary"]'
    holds '[.results[] | select(.set.kind == "numa") | .role] | unique == ["measurement", "summary"]'
}

@test "a file without sets is shown as if the probes had written them" {
    jq 'del(.results[] | .set, .role)' "$JSON" >all.json
    diff <(mb report -v "$JSON" 2>&1) <(mb report -v all.json 2>&1)
    diff <(mb report "$JSON" --html -) <(mb report all.json --html -)
}

@test "a set's results are shown in the order of their roles and axes, not that of the file" {
    mb io . --size 1M --sweep -t 0.1 -q -o io.json >/dev/null
    local sets='.results | group_by(.set.id)[]' summary='select(.role == "summary")'
    for file in io.json "$JSON"; do
        jq ".results = [$sets | sort_by(.role == \"summary\", .axis.name, .axis.value)[]]" "$file" >rising.json
        jq ".results = [$sets | (reverse[] | $summary),
            (. - map($summary) | sort_by(.axis.name, -(.axis.value // 0))[])]" "$file" >falling.json
        mb report -v rising.json >rising.txt 2>/dev/null
        mb report -v falling.json >falling.txt 2>/dev/null
        says "$(<falling.txt)" knee
        diff <(sed '/^What the metrics/q' rising.txt) <(sed '/^What the metrics/q' falling.txt)
    done
}

@test "two lines of a suite that measure the same are two sets" {
    printf 'mem --rand --size 16K -t 0.01 --name %s\n' a b >twice.txt
    mb run twice.txt --rounds 1 -q -o twice.json
    [[ $(mb report -v twice.json | grep -c '^Random reads') == 2 ]]
}

@test "-v says what every metric means" {
    mb report -v "$JSON" 2>/dev/null | sed -n '/^What the metrics mean/,$s/: .*//p' >described
    jq -r '.results[] | .probe + " " + (.metrics | keys[])' "$JSON" |
        sed -E 's/^io (read|write|flush|commit)_/io /' | sort -u >reported
    diff reported <(sort described)
}

@test "lint refuses a probe's name outside its folder" {
    echo 'int shown = !strcmp(result->probe, "lock");' >view.c
    cd "$BATS_TEST_DIRNAME/../.."
    run -1 scripts/check-modules "$BATS_TEST_TMPDIR/view.c"
    says "$output" "may name the probe lock"
}
