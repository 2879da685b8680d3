#!/usr/bin/env bats
# mb groupby on generated keys. Users' files are in groupby_input.bats.

load helpers
load fake_machine

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

@test "with no kernel named, all four run side by side and agree" {
    mb_json groupby --rows 100k
    holds '[.results[].name] == (["naive", "prefetch", "radix", "tuned"] | map("groupby/\(.)/rows=100K"))'
    holds '[.results[].check] | unique | length == 1'
    holds '.results[0].check | .ok and .rows == 100000 and .groups == 17631'
    holds '[.results[].metrics.time_s.samples | length] == [3, 3, 3, 3]'
    holds '[.results[].baseline] == [null, "naive", "naive", "naive"]'
    holds 'all(.results[].metrics; .peak_bytes.value > 0 and
        (.rows_per_s.value * .time_s.value / 100000 - 1 | fabs) < 1e-6)'
    holds '.results[2] | .params.partitions == 4096 and
        [.phases[] | [.name, .setup == true]] == [["setup", true], ["partition", false], ["aggregate", false]]'
}

@test "the text view fits 80 columns, and a saved result looks the same" {
    run -0 --separate-stderr mb groupby --rows 100k --top 2 --repeat 6 -o saved.json
    says "$output" "GROUP BY" "100 k rows" "checksums agree" "─setup" "─partition" "× as fast as naive"
    fits_80_columns "$output"
    [[ $(mb report saved.json 2>/dev/null) == "$output" ]]
}

@test "the dump holds what sort and uniq count in the emitted keys" {
    mb groupby -q --tuned --rows 20k --dist zipf:1.1 --repeat 1 --emit keys.u64 --dump groups.csv
    od -An -v -tu8 -w8 keys.u64 | sort | uniq -c | awk '{ print $2 "," $1 }' |
        sort -t, -k2,2nr -k1,1n | sed '1i key,count' | diff - groups.csv
    [[ $(wc -l <groups.csv) -eq 3527 ]]
}

@test "emitted keys read back to the same checksum, and a seed fixes them" {
    mb_json groupby --radix --rows 5k --seed 9 --repeat 1 --emit keys.u64
    generated=$(jq -c '.results[0].check' "$JSON")
    mb_json groupby --tuned --input keys.u64 --repeat 1
    holds ".results[0].check == $generated"
    mb_json groupby --tuned --rows 5k --seed 9 --repeat 1
    holds ".results[0].check == $generated"
    mb_json groupby --tuned --rows 5k --seed 10 --repeat 1
    holds ".results[0].check != $generated"
}

@test "--top lists the largest groups, equals in the order of their keys" {
    mb_json groupby --tuned --rows 1003 --groups 10 --dist sequential --top 4
    holds '.results[0].top == [{key: "0", count: 101}, {key: "1", count: 101},
        {key: "2", count: 101}, {key: "3", count: 100}]'
}

@test "the dump disarms formulas and keeps names, unless it is verbatim" {
    printf '%s\n' key =1+1 '@SUM(A1)' '-2+3' '+cmd|x' @home '+plugg srl' -5 >keys.csv
    run -0 --separate-stderr mb groupby --tuned --input keys.csv --column key --dump groups.csv
    # shellcheck disable=SC2154 # run sets it
    says "$stderr" "a spreadsheet would run (4)"
    printf '%s,1\n' "'=1+1" "'@SUM(A1)" "'-2+3" "'+cmd|x" @home '+plugg srl' -5 |
        sed '1i key,count' | diff - groups.csv
    mb groupby -q --tuned --input keys.csv --column key --dump groups.csv --verbatim
    cut -d, -f1 groups.csv | diff - keys.csv
}

@test "no rows give no groups, and a dump of its header alone" {
    mb_json groupby --rows 0 --top 3 --dump groups.csv
    holds 'all(.results[]; .check.ok and .check.groups == 0 and .top == [])'
    [[ $(<groups.csv) == key,count ]]
}

@test "no ordinary shape outgrows the memory that was faulted in" {
    for shape in "--groups 1" "--groups 400k" "--dist zipf" "--dist sorted --threads 2"; do
        # shellcheck disable=SC2086 # each shape is several words
        mb_json groupby --rows 400k --repeat 1 --counters off $shape
        holds 'all(.results[]; .check.ok and all(.warnings[]; .code != "scratch_overflow"))'
    done
}

@test "the stall share is an estimate under its own name" {
    mb_json groupby --naive --radix --rows 300k
    if [[ $(jq '.results[0].counters.backend_bound_memory.value' "$JSON") != null ]]; then
        skip "this CPU counts memory stalls itself"
    fi
    holds '.results | length == 2'
    holds 'all(.results[].metrics.memory_stall_share;
        .source == "estimated" and .unit == "percent" and .value >= 0 and .value < 100 and
        (.method | contains("18,750 rows in 3,305 groups")))'
    mb_json groupby --tuned --rows 300k --dist zipf --no-total
    holds '.results[0].metrics | (.memory_stall_share.reason | contains("frequent keys")) and
        (has("total_time_s") | not)'
}

@test "--explain gives no verdict that would rest on a withheld estimate" {
    mb_json groupby --tuned --rows 1M --dist zipf --no-total --explain
    holds '.results[0] | (.explanation | startswith("tuned cannot be explained: its table of frequent keys"))
        and all(.phases[]; .bound == null and .metrics.instruction_floor_s == null)'
}

@test "the total time is of passes that fault their own memory in" {
    mb_json groupby --radix --rows 1M --repeat 3 --pages 4k --counters off
    holds '.results | length == 1 and (.[0].metrics.total_time_s |
        .source == "measured" and .unit == "s" and (.samples | length) == 3)'
    need_plain_build
    # Each of 4 more passes faults in the 16 bytes a row that the partitions take, once more.
    local repeat faults=()
    for repeat in 1 5; do
        mb stat -q -o faults.json -- "$MB" groupby --radix --rows 1M --repeat "$repeat" --pages 4k \
            --counters off >/dev/null
        faults+=("$(jq '.results[0].counters.page_faults.value' faults.json)")
    done
    (((faults[1] - faults[0]) * $(getconf PAGESIZE) > 4 * 16000000))
}

@test "the output says when text keys were numbered before the clock started" {
    printf '%s\n' city Oslo Oslo Rome >text.csv
    run -0 --separate-stderr mb groupby --tuned --input text.csv --column city --repeat 1
    says "$(xargs <<<"${output//\'/}")" "replaced by integers before the clock"
    printf '%s\n' id 1 1 2 >numbers.csv
    run -0 --separate-stderr mb groupby --tuned --input numbers.csv --column id --repeat 1
    [[ $output != *"The keys are text"* ]]
}

@test "neither noise nor the fixed cost of partitions passes for stalls" {
    mb_json groupby --rows 400k --groups 100 --repeat 1
    if [[ $(jq '.results[0].counters.backend_bound_memory.value' "$JSON") != null ]]; then
        skip "this CPU counts memory stalls itself"
    fi
    holds 'all(.results[].metrics; .memory_stall_share.value == 0 or .time_s.value < 1e-4)'
}

@test "a name leaves out the partitions where they are the kernel's default" {
    mb_json groupby --radix --tuned --rows 10 --partitions 4096 --repeat 1
    holds '[.results[].name] == ["groupby/radix/rows=10", "groupby/tuned/rows=10/partitions=4096"]'
}

@test "a long heading breaks between its facts" {
    printf 'key\n1\n1\n' >a-file-with-a-name-that-fills-the-whole-line.csv
    run -0 --separate-stderr mb groupby --tuned --input a-file*.csv --column key --repeat 1
    [[ ${lines[0]} == *"· 2 rows" && ${lines[1]} == "1 group · 1 thread · checked" ]]
}

@test "where counters see memory stalls, they are shown by phase and nothing is estimated" {
    fake_zen4
    run -0 --separate-stderr faked groupby --naive --radix --rows 50k -o saved.json
    holds 'all(.results[].metrics; has("memory_stall_share") | not)' saved.json
    says "$output" MEMORY-BOUND "DRAM FILLS/ROW"
    [[ $output =~ ─partition\ +0\.76\ +50\.1%\ +16\.1% && $output != *STALLED* ]]
    fits_80_columns "$output"
}

@test "a run of microseconds gets no stall share and no verdict" {
    mb_json groupby --naive --rows 1 --repeat 21 --explain
    holds '.results[0] | .metrics.time_s.value >= 1e-4 or
        (.metrics.memory_stall_share.value == null and (.explanation | contains("too briefly")))'
}

@test "--explain gives each timed phase a floor below its time, and each kernel a sentence" {
    run -0 --separate-stderr mb groupby --naive --rows 500k --groups 1k --explain -o saved.json
    check_schema saved.json
    holds '.results | length == 1' saved.json
    holds '[.results[0].phases[] | select(.setup | not) |
        .metrics.floor_s.source == "estimated" and .metrics.floor_s.value <= .metrics.time_s.value and
        (.bound | IN("latency", "bandwidth", "instructions"))] == [true, true]' saved.json
    says "$output" "BOUND BY" "naive is bound by "
    fits_80_columns "$output"
}

@test "a sweep of groups ends with every row distinct, and compares radix with naive" {
    run -0 --separate-stderr mb groupby --naive --radix --sweep groups --rows 2000 --repeat 1 -o saved.json
    check_schema saved.json
    holds '[.results[] | select(.axis.sweep == "groupby/radix") | [.axis.value, .check.groups]] ==
        ([16, 64, 256, 1024, 2000] | map([., .]))' saved.json
    holds '[.results[].name] | length == (unique | length)' saved.json
    [[ $output == *"radix "*" naive "* ]]
    fits_80_columns "$output"
}

@test "sweeps of partitions and threads keep the answer" {
    mb_json groupby --sweep partitions --rows 2000 --repeat 1 --pages 4k
    holds '[.results[] | .axis.value == .params.partitions] == [range(26) | true]'
    holds '[.results[].check] | unique | length == 1'
    mb_json groupby --tuned --sweep threads --threads 3 --rows 2000 --repeat 1
    holds '[.results[].params.threads] == [1, 2, 3] and ([.results[].check] | unique | length == 1)'
    # As in lock and mem, the sweep ends at one thread for each core that --cpus names.
    local cpu
    cpu=$(jq -r '.results[0].params.cpus' "$JSON")
    mb_json groupby --tuned --sweep threads --cpus "$cpu,$cpu" --rows 2000 --repeat 1
    holds '[.results[].params.threads] == [1]'
}

@test "options that contradict each other are refused" {
    refuses "cannot make 11 groups" groupby --rows 10 --groups 11
    refuses "not a power of two" groupby --partitions 1000
    refuses "applies to --radix and --tuned" groupby --naive --partitions 64
    refuses "applies to --radix and --tuned" groupby --naive --sweep partitions
    refuses "applies to --tuned" groupby --radix --portable
    refuses "--dist is for generated keys" groupby --input a.csv --dist zipf
    refuses "--emit is for generated keys" groupby --input a.csv --emit b.u64
    refuses "name one with --input" groupby --column 2
    refuses "which --groups fixes" groupby --sweep groups --groups 5
    refuses "which --input fixes" groupby --sweep groups --input a.csv
    refuses "--top is for a single run" groupby --sweep threads --top 3
    refuses "one thing at a time" groupby --sweep threads --sweep groups
    refuses "as in zipf:1.2" groupby --dist zipf:0
    refuses "applies to --dump" groupby --verbatim
    refuses "sequential" groupby --dist normal
    refuses "named with --input" groupby keys.csv
}

@test "an output whose name promises another format is refused" {
    refuses "end the name with .u64" groupby --rows 10 --emit keys.csv
    refuses "end the name with .u64" groupby --rows 10 --emit keys.u64.gz
    refuses "end the name with .csv" groupby --rows 10 --dump groups.PARQUET
    [[ ! -e keys.csv && ! -e keys.u64.gz && ! -e groups.PARQUET ]]
}

@test "no output replaces the input or another output" {
    printf 'key\n1\n' >keys.csv
    ln -s keys.csv link.csv
    refuses "the same file" groupby --input keys.csv --dump link.csv
    refuses "the same file" groupby --input keys.csv -o ./keys.csv
    # shellcheck disable=SC2094 # that is the mistake under test
    refuses "the same file" groupby --input - --dump keys.csv <keys.csv
    refuses "the same file" groupby --rows 10 --emit new --dump ./new
    [[ $(<keys.csv) == $'key\n1' && ! -e new ]]
}

@test "work that cannot fit, or cannot be saved, is refused before it starts" {
    echo earlier >groups.csv
    refuses "of memory" groupby --rows 1e11 --dump groups.csv
    [[ $(<groups.csv) == earlier ]]
    refuses "missing/groups.csv" groupby --dump missing/groups.csv
    refuses "missing/keys.u64" groupby --emit missing/keys.u64
}

@test "an interrupt saves the passes so far, and leaves an earlier dump alone" {
    echo earlier >groups.csv
    "$MB" groupby --tuned --rows 10k -t 100 --emit keys.u64 --dump groups.csv -o saved.json >/dev/null &
    until [[ -e keys.u64 ]]; do
        kill -0 $!
        sleep 0.05
    done
    sleep 0.2
    kill -TERM $!
    code=0
    wait $! || code=$?
    [[ $code -eq 143 && $(<groups.csv) == earlier ]]
    check_schema saved.json
    holds '.interrupted and all(.results[]; .check.ok)' saved.json
}
