#!/usr/bin/env bats
# mb play and mb summary.
# shellcheck disable=SC2154 # bats sets stderr
load helpers
load monitor

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PGR=$SHARED/data/perfmonger/busy100.pgr
}

@test "a version 1 recording gives its known rates, over the time that really passed" {
    mb play "$SAMPLE" >out
    lines_hold '[.[].elapsed_time] == [1, 3, 4] and .[1].time == 1798171203' out
    lines_hold 'all(.cpu | .all.usr == 75 and .all.idle == 80 and .cores[1].iowait == 20)' out
    lines_hold 'all(.disk.sda == {riops: 100, wiops: 10, rkbyteps: 400, wkbyteps: 320,
        rlatency: 0.5, wlatency: 2, rsize: 8, wsize: 64, qlen: 2})' out
    lines_hold 'all(.disk.devices == ["sda", "sda1"] and .net.total.rxkbyteps == 10)' out
    lines_hold 'all(.intr.core_sys_intr == [250, 50] and .scheduler.ctxtps == 900)' out
    lines_hold 'all(.mem.mem_used == 1000000 and .pressure.io == {some: 20, full: 10})' out
}

@test "mb counts each I/O once, and PerfMonger's format a partition twice" {
    mb summary --json "$SAMPLE" >ours.json
    holds '.exectime == 4 and .disk.total.riops == 100' ours.json
    mb summary --json --format perfmonger "$SAMPLE" >theirs.json
    holds '.disk.total.riops == 200 and keys == ["cpu", "disk", "exectime", "intr", "net"]' theirs.json
    mb summary --json --disk-only 'a\d' "$SAMPLE" >part.json
    holds '.disk.devices == ["sda1"] and .disk.total.riops == 100' part.json
}

@test "the network's total counts physical traffic once, and PerfMonger's format everything" {
    jq -c 'if .net then .net |= {eth0, eth1: .eth0, bond0: (.eth0 | map(2 * .)), "bond0.7": .eth0,
        lo: (.eth0 | map(5 * .))} else . end' "$SAMPLE" >named.jsonl
    mb summary --json named.jsonl >out.json
    holds '.net | .total.rxkbyteps == 20 and .lo.rxkbyteps == 50 and .bond0.rxkbyteps == 20' out.json
    mb summary --json --format perfmonger named.jsonl >out.json
    holds '.net.total.rxkbyteps == 100' out.json
    # What the recorder found overrules the names: a container's eth0, and a tunnel through it.
    jq -c 'if .fields then .fields.net += ["layer"] elif .net then
        .net |= {eth0: (.eth0 + [1]), office: (.eth0 + [3]), lo: (.eth0 + [4])} else . end' "$SAMPLE" >found.jsonl
    mb summary --json found.jsonl >out.json
    holds '.net.total.rxkbyteps == 10' out.json
}

@test "PerfMonger's recording gives PerfMonger's output" {
    need_shared data/perfmonger/busy100.pgr
    for log in "$PGR" "$PGR.gz"; do
        perfmonger play "$log" | cmp - "$PGR.played"
        perfmonger summary --json "$log" | cmp - "$PGR.summary.json"
        perfmonger summary "$log" | sed "1s|$log|spec/data/busy100.pgr|" | cmp - "$PGR.summary"
    done
    mb summary --json "$PGR" >ours.json
    holds '.disk.total == .disk.sda' ours.json
}

@test "a damaged PerfMonger file gets a clear error" {
    need_shared data/perfmonger/busy100.pgr
    head -c 200 "$PGR" >header.pgr
    refuses "cut short inside its header" summary header.pgr
    { head -c 1600 "$PGR" && head -c 2000 /dev/zero; } >zeros.pgr
    refuses "zeros.pgr: the PerfMonger data is damaged at byte" summary zeros.pgr
    head -c -10 "$PGR" >torn.pgr
    run -2 --separate-stderr perfmonger play torn.pgr
    [[ $output == "$(head -2 "$PGR.played")" ]]
    says "$stderr" "cut short inside a record"
}

@test "--pretty and --color change only the look" {
    mb play "$SAMPLE" >plain
    run -0 mb play -p "$SAMPLE"
    fits_80_columns "$output"
    diff <(jq -c . <<<"$output") <(jq -c . plain)
    mb play -c "$SAMPLE" >coloured
    grep -q $'\e\\[' coloured
    sed $'s/\e\\[[0-9]*m//g' coloured | cmp - plain
}

@test "a recording reads the same however it was saved" {
    mb play "$SAMPLE" >expected
    gzip <"$SAMPLE" | mb play - | cmp - expected
    { printf '\xef\xbb\xbf' && sed 's/$/ \r\n/' "$SAMPLE"; } | mb play - | cmp - expected
    iconv -t UTF-16 "$SAMPLE" | mb play - | cmp - expected
    jq -cS '.later = {"x": ["y", 1.5]}' "$SAMPLE" | sed 's/,/, /g' | mb play - | cmp - expected
}

@test "names stay text, and cannot hide the total" {
    sed 's/"sda1"/"a\\"\\u001b[2Jé"/g; s/"eth0"/"total"/' "$SAMPLE" >odd.jsonl
    mb summary --json odd.jsonl >out.json
    holds '.disk["a\"\u001b[2Jé"].riops == 100 and .net.devices == ["total:"]' out.json
    run -0 mb summary odd.jsonl
    says "$output" 'usage: a"\x1b[2Jé'
}

@test "a recording that stops anywhere opens as far as it goes" {
    head -c -100 "$SAMPLE" >torn.jsonl
    run -0 --separate-stderr mb summary torn.jsonl
    says "$output" "Duration: 3.000 sec"
    says "$stderr" "end is missing"
    gzip <"$SAMPLE" | head -c -4 >torn.gz
    run -0 mb summary torn.gz
    says "$output" "Duration: 4.000 sec" "end is missing"
    head -2 "$SAMPLE" >short.jsonl
    refuses "after 1 sample" summary short.jsonl
}

@test "what is damaged, foreign or too new is refused by name" {
    sed '4s/"sda":\[/&-/' "$SAMPLE" >log
    refuses "line 4 is damaged: a whole number" summary log
    sed '3s/"sda":\[/&1,/' "$SAMPLE" >log
    refuses "line 3 is damaged: a row does not have the fields" summary log
    sed '4s/3000000000/5/' "$SAMPLE" >log
    refuses "line 4 is out of order" summary log
    sed '1s/"version":1/"version":2/' "$SAMPLE" >log
    refuses "use a newer mb" play log
    cat "$SAMPLE" "$SAMPLE" >log
    refuses "line 7 follows the end" summary log
    { gzip <"$SAMPLE" | head -c -8 && printf 'checksum'; } >log
    refuses "gzip data is damaged" summary log
    mb play "$SAMPLE" >log
    refuses "output of play" summary log
    refuses "not a recording" play "$ROOT/LICENSE"
    refuses "is empty" play /dev/null
    refuses "Is a directory" play .
    refuses "not a regular expression" play --disk-only '(' "$SAMPLE"
}

@test "a line without end is refused at the limit" {
    endless() { { head -1 "$SAMPLE" && tr '\0' x </dev/zero; } | mb play -; }
    run -2 endless
    says "$output" "line 2 is longer than the limit of 32 MiB"
}

@test "the pager is used on a terminal only" {
    need_program script
    run -0 mb summary -p 'tr a-z A-Z' "$SAMPLE"
    says "$output" "Duration"
    PAGER='tr a-z A-Z' run -0 script -qec "$(printf '%q ' "$MB" summary "$SAMPLE")" /dev/null </dev/null
    says "$output" "DURATION: 4.000 SEC"
    refuses "contradict" summary -p less --no-pager "$SAMPLE"
}
