#!/usr/bin/env bats
# mb join: exact answers from every kernel, from memory and from storage.
load helpers
load join_helpers

QUERY="SELECT l_shipmode, o_orderpriority, sum(l_extendedprice) AS sum FROM lineitem, orders
    WHERE l_orderkey = o_orderkey AND o_orderdate > '1997-05-01' GROUP BY 1, 2 ORDER BY 1, 2"

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    printf '%s\n' o_orderkey,o_orderdate,o_orderpriority 1,1997-05-02,HIGH 2,1997-05-01,HIGH \
        3,1998-01-01,LOW 3,1998-01-02,LOW 3,1998-01-03,HIGH ,1998-01-01,LOW 4,,LOW \
        NULL,1998-01-01,LOW >orders.csv
    printf '%s\n' l_orderkey,l_extendedprice,l_shipmode 1,0.10,AIR 1,0.20,AIR 2,5.00,AIR \
        3,-1000.5,RAIL 3,,RAIL 9,7,AIR ,7,AIR NULL,7,AIR 4,7,AIR >lineitem.csv
    ANSWER='AIR,HIGH,0.30|RAIL,HIGH,-1000.50|RAIL,LOW,-2001.00'
}

# answer_is 'LINE|...' ARGS...: the dump has exactly these groups.
answer_is() {
    join_json --dump dump.csv "${@:2}"
    local got
    got=$(tail -n +2 dump.csv | paste -sd'|')
    [[ $got == "$1" ]] || { echo "got $got, not $1" >&2 && return 1; }
}

@test "the generated tables have TPC-H's shape, and the kernels agree" {
    join_json --scale 0.02
    holds '[.results[].name] == ["join/naive/scale=0.02", "join/radix/scale=0.02", "join/tuned/scale=0.02"]'
    holds 'all(.results[].check; .ok and .rows == 120000 and .groups == 35 and
        (.matches / .rows - 0.19 | fabs) < 0.01)'
    holds 'all(.results[]; [.phases[].name] == ["setup", "build", "probe"])'
    holds '.results[2].params.index == "dense"'
    holds 'all(.results[].metrics.total_time_s; .source == "measured" and .value > 0)'
    holds 'all(.results[]; .counters.backend_bound_memory.value != null or
        (.metrics.memory_stall_share | .source == "estimated" and .value >= 0 and .value <= 100))'
    local standard
    standard=$(checksum)
    join_json --scale 0.02 --keys random --portable
    holds '.results[2].params | .index == "bloom" and .vectors == "none"'
    [[ $(checksum) == "$standard" ]]
    join_json --scale 0.02 --tuned --seed 2
    [[ $(checksum) != "$standard" ]]
}

@test "groups and sums equal DuckDB's on the same files" {
    need_program duckdb
    join_json --scale 0.02 --tuned --emit t
    local generated
    generated=$(checksum)
    join_json --orders t/orders.csv --lineitem t/lineitem.csv --dump dump.csv
    [[ $(checksum) == "$generated" ]]
    duckdb -init /dev/null -c "CREATE TABLE orders AS FROM 't/orders.csv';
        CREATE TABLE lineitem AS FROM read_csv('t/lineitem.csv', types={l_extendedprice: 'DECIMAL(15,2)'});
        COPY ($QUERY) TO 'theirs.csv'; COPY orders TO 'o.parquet'; COPY lineitem TO 'l.parquet'"
    cmp dump.csv theirs.csv
    join_json --tuned --orders o.parquet --lineitem l.parquet
    [[ $(checksum) == "$generated" ]]
}

@test "Parquet's NULL and its empty text are two labels, as in DuckDB" {
    need_program duckdb
    duckdb -init /dev/null -c "CREATE TABLE orders AS SELECT 1 AS o_orderkey,
        DATE '1998-01-01' AS o_orderdate, 'LOW' AS o_orderpriority;
        CREATE TABLE lineitem AS SELECT 1 AS l_orderkey, (range + 0.25)::DECIMAL(9, 2) AS l_extendedprice,
        ['AIR', '', NULL][range + 1] AS l_shipmode FROM range(3);
        COPY ($QUERY) TO 'theirs.csv'; COPY orders TO 'o.parquet'; COPY lineitem TO 'l.parquet'"
    join_json --orders o.parquet --lineitem l.parquet --dump dump.csv
    diff <(sort dump.csv) <(sort theirs.csv)
    holds '[.results[0].groups.rows[][0]] == [null, "AIR", ""]'
}

@test "the star join equals DuckDB's on the same files" {
    need_program duckdb
    join_json --star --scale 0.5 --rows 150k --emit t --dump dump.csv
    holds '.results[0].check.groups > 100'
    duckdb -init /dev/null -c "COPY (SELECT c_city, s_city, d_year, sum(lo_revenue) AS sum
        FROM 't/lineorder.csv', 't/customer.csv', 't/supplier.csv', 't/date.csv'
        WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_orderdate = d_datekey
        AND c_nation = 'UNITED STATES' AND s_nation = 'UNITED STATES' AND d_year BETWEEN 1992 AND 1997
        GROUP BY ALL ORDER BY ALL) TO 'theirs.csv'"
    cmp dump.csv theirs.csv
    join_json --star --scale 0.5 --rows 150k --keys random --dump dump.csv
    cmp dump.csv theirs.csv
}

@test "duplicate, missing and empty keys join as in SQL" {
    answer_is "$ANSWER" --orders orders.csv --lineitem lineitem.csv
    holds 'all(.results[].check; .rows == 9 and .matches == 8 and .groups == 3)'
    [[ $(head -n 1 dump.csv) == l_shipmode,o_orderpriority,sum ]]
}

@test "a group whose prices are all empty sums to NULL, and one that cancels out to 0" {
    printf '%s\n' l_orderkey,l_extendedprice,l_shipmode 1,,AIR 1,,AIR 1,5,FOB 1,,FOB 1,-5,FOB >l.csv
    answer_is 'AIR,HIGH,|FOB,HIGH,0.00' --orders orders.csv --lineitem l.csv
    holds '.results[0].groups.rows == [["AIR", "HIGH", null], ["FOB", "HIGH", "0.00"]]'
    run -0 --separate-stderr mb report "$JSON"
    [[ $output =~ AIR\ +HIGH\ +NULL ]]
}

@test "dbgen's files are read by position" {
    printf '%s\n' '1|370|O|172799.49|1998-01-02|5-LOW|Clerk#000000951|0|slyly, "bold"|' \
        '2|781|O|38426.09|1996-12-01|1-URGENT|Clerk#000000880|0| foxes; ideas|' >orders.tbl
    local key rest='0.04|0.02|N|O|1998-03-13|1998-02-12|1998-03-22|NONE|REG AIR|above the, a|'
    for key in 1 1 2; do echo "$key|1552|93|1|17|24710.35|$rest"; done | gzip >lineitem.tbl.gz
    answer_is 'REG AIR,5-LOW,49420.70' --orders orders.tbl --lineitem - <lineitem.tbl.gz
    holds 'all(.results[].warnings[]; .code != "input_guess")'
    echo '1|370|O|1.00|1998-01-02|5-LOW|Clerk#000000951|0|a, b|' >orders.tbl
    answer_is 'REG AIR,5-LOW,49420.70' --tuned --orders orders.tbl --lineitem lineitem.tbl.gz
}

@test "a spreadsheet's export gives the same sums" {
    { printf '\xef\xbb\xbfLine items;;\r\n' && sed 's/,/;/g; s/\./,/; s/-1000/-1.000/; s/$/\r/; 1s/.*/\U&/' \
        lineitem.csv; } >saved.csv
    sed 's|-0\?|/|g' orders.csv | iconv -t UTF-16 >saved.txt
    answer_is "$ANSWER" --tuned --orders saved.txt --lineitem saved.csv
}

@test "sums are exact past 64 bits, keys may be text, and labels stay text" {
    { head -n 1 orders.csv && yes 'A-1,1998-01-01,=1+1' | head -n 1000 && echo 7,1998-01-01,x; } >o.csv
    { head -n 1 lineitem.csv && yes 'A-1,99999999999999.9999,"a,b"' | head -n 1001 && echo 007,1,x; } >l.csv
    answer_is "\"a,b\",'=1+1,100099999999999999899.9000" --orders o.csv --lineitem l.csv
    holds 'any(.results[0].warnings[]; .message | contains("no order has the key \"007\""))'
    holds 'any(.results[0].warnings[]; .code == "dump_marked")'
}

@test "orders whose keys are written another way than the line items' get a warning" {
    sed 's/^[0-9]/&.0/' orders.csv >o.csv
    answer_is '' --tuned --orders o.csv --lineitem lineitem.csv
    holds 'any(.results[0].warnings[]; .message | contains("written like the order \"1.0\""))'
}

@test "tables without rows give no groups" {
    head -n 1 orders.csv >no-orders.csv
    answer_is '' --orders no-orders.csv --lineitem lineitem.csv
    answer_is '' --orders orders.csv --lineitem /dev/null
    need_direct_io
    answer_is '' --orders /dev/null --lineitem /dev/null --stream .
}

@test "a bad value is refused with its file, line and column, and an earlier dump is kept" {
    echo earlier >dump.csv
    sed '4s|1998-01-01|01/02/1998|' orders.csv >bad.csv
    refuses 'bad.csv: line 4: o_orderdate: "01/02/1998" is not a date' \
        join --orders bad.csv --lineitem lineitem.csv --dump dump.csv
    sed '2s/0.10/"1,234"/' lineitem.csv >bad.csv
    refuses 'line 2: l_extendedprice: the comma in "1,234"' join --orders orders.csv --lineitem bad.csv
    refuses 'there is no column "o_orderkey"' join --orders lineitem.csv --lineitem orders.csv
    { head -n 1 lineitem.csv && seq -f '1,1,mode%g' 300; } >bad.csv
    refuses 'line 258: with "mode257", l_shipmode has more than the limit of 256' \
        join --orders orders.csv --lineitem bad.csv
    [[ $(<dump.csv) == earlier ]]
}

@test "streaming gives the answer of memory either way, and leaves no file" {
    need_direct_io
    mkdir scratch
    join_json --scale 0.05 --tuned
    local expected
    expected=$(checksum)
    join_json --scale 0.05 --stream scratch --chunk 256K --inner rebuild
    [[ $(checksum) == "$expected" ]]
    holds 'all(.results[]; [.phases[].name] == ["setup", "scan", "build", "probe"] and
        (.metrics.bytes_copied.value / 750000 - 0.19 | fabs) < 0.01)'
    join_json --scale 0.05 --stream scratch --pinned-threshold 64K
    [[ $(checksum) == "$expected" ]]
    holds 'all(.results[]; .params.inner == "pinned" and .metrics.bytes_copied.value == 0 and
        .metrics.storage_idle_s.value > 0 and .metrics.total_time_s.source == "unavailable")'
    # Each column is read once, in whole pages, and the series accounts for every byte.
    holds '.results[2].metrics.bytes_read.value ==
        ([600000, 300000, 75000, 2400000, 2400000, 300000] | map(. / 4096 | ceil * 4096) | add)'
    holds '.results[2] | (.series[0].columns | (.[1].values | add) * .[0].values[0]) /
        .metrics.bytes_read.value - 1 | fabs < 0.001'
    answer_is "$ANSWER" --orders orders.csv --lineitem lineitem.csv --stream scratch
    holds '.results[0].params.inner == "rebuild"'
    [[ -z $(ls -A scratch) ]]
}

@test "a streamed outer table may be larger than memory" {
    need_memory_cgroup
    need_direct_io
    [[ $(stat -f -c %T .) != tmpfs ]] || skip "needs a folder on storage"
    run -2 in_memory_limit 64M "$MB" join --tuned --scale 0.01 --rows 5M
    says "$output" "--stream DIR"
    in_memory_limit 64M "$MB" join --tuned --scale 0.01 --rows 5M --stream . --chunk 4M --repeat 1 \
        --json >out.json
    holds '.results[0] | .check.ok and .metrics.bytes_read.value > 85e6' out.json
}

@test "without io_uring and libaio, streaming still runs and says that nothing overlaps" {
    need_plain_build
    need_program strace
    need_direct_io
    strace -o /dev/null true || skip "needs ptrace"
    strace -f -o /dev/null -e inject=io_uring_setup,io_setup:error=EPERM \
        "$MB" join --tuned --scale 0.01 --stream . --repeat 1 --json >out.json
    holds '.results[0] | .check.ok and .params.engine == "sync" and
        any(.warnings[]; .code == "no_overlap")' out.json
}

@test "the text fits 80 columns and shows the answer" {
    run -0 --separate-stderr mb join --scale 0.01 --repeat 1
    fits_80_columns "$output"
    says "$output" naive radix tuned build probe l_shipmode 1-URGENT "30 more groups"
}

@test "explain gives each phase a floor, and each kernel a sentence" {
    join_json --scale 0.01 --tuned --explain
    holds '.results[0] | (.explanation | test("latency|bandwidth|instructions")) and
        all(.phases[1:][]; .metrics.floor_s.source == "estimated")'
}

@test "options that contradict each other are refused, and no input is overwritten" {
    local files=(--orders orders.csv --lineitem lineitem.csv)
    refuses "add --lineitem" join --orders orders.csv
    refuses "--scale is for generated" join "${files[@]}" --scale 1
    refuses "--star is for generated" join "${files[@]}" --star
    refuses "add --stream" join --inner pinned
    refuses "is for --inner auto" join --stream . --inner pinned --pinned-threshold 1M
    refuses "does not go with --stream" join --stream . --explain
    refuses "takes a directory" join --stream orders.csv
    refuses "describes files" join --no-header
    refuses "standard input" join --orders - --lineitem -
    refuses "the same file" join "${files[@]}" --dump ./orders.csv
    refuses "the same file" join "${files[@]}" -o lineitem.csv
    refuses "the same file" join "${files[@]}" -o new --dump ./new
    refuses "orders.csv exists" join --scale 0.01 --emit .
    refuses "of memory" join --scale 1e6
    refuses "the scratch file needs" join --scale 0.01 --rows 1e13 --stream .
    answer_is "$ANSWER" --tuned "${files[@]}"
}
