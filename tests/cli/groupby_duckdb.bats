#!/usr/bin/env bats
# Every answer of mb groupby --by equals DuckDB's, for every kernel and number of threads.
load helpers

RANDOM_TYPES="{row: int, few: int, narrow: int, wide: bigint, price: 'decimal(9, 2)', short: text,
    long: text, small: int, huge: bigint, money: 'decimal(18, 3)', real: double}"

setup() {
    need_program duckdb
    [[ -z ${MB_EMULATED:-} ]] || skip "starts a program of another architecture"
    cd "$BATS_TEST_TMPDIR" || return
}

sql() {
    duckdb -init /dev/null -bail -batch -list -noheader -c "SET threads = 1; $1"
}

# The SQL that is true where the rows e and d differ. Doubles may be 1e-9 apart, relatively.
differing() {
    local column=0 field
    for field in ${1//,/ }; do
        column=$((column + 1))
        case $field in
        avg* | sum\(v3\) | sum\(real\))
            echo "coalesce(abs(e.c$column - d.c$column) > 1e-9 * abs(e.c$column),
                (e.c$column IS NULL) != (d.c$column IS NULL)) OR"
            ;;
        *) echo "e.c$column IS DISTINCT FROM d.c$column OR" ;;
        esac
    done
    echo false
}

# dumps_equal TABLE KEYS AGGREGATES: each dump-*.csv has the groups that DuckDB finds in the table.
dumps_equal() {
    local commas=${2//[^,]/}${3//[^,]/} dump script wrong
    script="CREATE TABLE e AS FROM (SELECT $2, $3 FROM $1 GROUP BY $2)
        t($(seq -s, -f 'c%g' $((${#commas} + 2)))) ORDER BY ALL;"
    for dump in dump-*.csv; do
        script+="CREATE OR REPLACE TABLE dumped AS FROM e LIMIT 0;
            COPY dumped FROM '$dump' (HEADER, AUTO_DETECT false, ESCAPE '\"', ALLOW_QUOTED_NULLS false);
            SELECT '$dump has', count(*), 'groups' FROM dumped HAVING count(*) != (SELECT count(*) FROM e);
            SELECT '$dump', * FROM e POSITIONAL JOIN (FROM dumped ORDER BY ALL) d
            WHERE $(differing "$2,$3") LIMIT 3;"
    done
    wrong=$(sql "$script")
    [[ -z $wrong ]] || { echo "$3 by $2: ${wrong:0:2000}" >&2 && return 1; }
}

# dump_of NAME ARGS...: the dump is the last kernel's, and is written only if all kernels agree.
dump_of() {
    mb groupby --repeat 1 --no-total --counters off --verbatim --dump "dump-$1.csv" "${@:2}" >/dev/null
}

# dump_each ARGS...: runs each kernel on 1, 2 and 5 threads, and gets a dump from each kernel.
dump_each() {
    local threads
    for threads in 1 2 5; do
        dump_of "all-$threads" --threads "$threads" "$@"
        dump_of "portable-$threads" --tuned --portable --threads "$threads" "$@"
    done
    dump_of naive --naive "$@"
    dump_of prefetch --prefetch --threads 3 "$@"
    dump_of radix --radix --threads 2 "$@"
}

random_table() {
    "$PYTHON" "$ROOT/tests/rigs/random_groups.py" "$@" >t.csv
    CSV="read_csv('t.csv', auto_detect = false, header = true, escape = '\"', columns = $RANDOM_TYPES"
}

@test "the comparison with DuckDB sees a wrong key, sum, average or NULL, and a lost group" {
    local table="(VALUES ('a', 1), ('a', 2), ('', NULL)) v(k, n)" wrong
    printf 'k,s,a\na,3,1.5\n"",,\n' >dump-1.csv
    dumps_equal "$table" k 'sum(n),avg(n)'
    for wrong in 'b,3,1.5\n"",,' 'a,4,1.5\n"",,' 'a,3,1.50000001\n"",,' 'a,3,1.5\n,,' 'a,3,1.5\n"",,0' 'a,3,1.5'; do
        printf 'k,s,a\n%b\n' "$wrong" >dump-1.csv
        run -1 dumps_equal "$table" k 'sum(n),avg(n)'
    done
}

@test "the seven queries of db-benchmark give DuckDB's answers" {
    while read -r query keys aggregates; do
        dump_of all --query "$query" --rows 10k --emit table.csv
        [[ $(head -1 dump-all.csv) == "$keys,$aggregates" ]]
        dump_each --query "$query" --rows 10k
        dumps_equal "'table.csv'" "$keys" "$aggregates"
    done <<'EOF'
q1 id1 sum(v1)
q2 id1,id2 sum(v1)
q3 id3 sum(v1),avg(v3)
q4 id4 avg(v1),avg(v2),avg(v3)
q5 id6 sum(v1),sum(v2),sum(v3)
q7 id3 max(v1),min(v2)
q10 id1,id2,id3,id4,id5,id6 sum(v3),count(*)
EOF
}

@test "many skewed groups give DuckDB's answer, from a table saved as Parquet" {
    dump_of all --threads 3 --query q3 --rows 400k --groups 150k --dist zipf --emit table.parquet
    dumps_equal "'table.parquet'" id3 'sum(v1),avg(v3)'
    [[ $(sql "SELECT count(DISTINCT id3), typeof(first(v1)), typeof(first(v3)) FROM 'table.parquet'") == \
        '150000|INTEGER|DOUBLE' ]]
}

@test "random CSV with NULLs gives DuckDB's answers" {
    local seed=0
    while read -r keys aggregates; do
        seed=$((seed + 1))
        random_table "$seed" 3000 $((seed % 2 ? 30 : 1500))
        dump_each --input t.csv --by "$keys" --agg "$aggregates"
        dumps_equal "$CSV)" "$keys" "$aggregates"
    done <<'EOF'
few count(*),count(long),count(small),sum(small),sum(huge),sum(money),sum(real),avg(small),avg(huge),avg(money),avg(real)
wide min(small),min(huge),min(money),min(real),max(small),max(huge),max(money),max(real)
long sum(huge),avg(real),count(*)
short,narrow sum(money),max(huge)
price,few,short min(real),sum(small),sum(price)
long,wide,price,short,narrow,few count(real),sum(real)
EOF
}

@test "random Parquet gives DuckDB's answers, with the empty text apart from NULL" {
    random_table 7 3000 200
    sql "COPY (SELECT *, real::float AS single, price::text AS code, small / 8 AS eighths,
        wide::hugeint::decimal(38, 0) * 3 AS beyond, DATE '2020-01-01' + few AS day
        FROM $CSV, allow_quoted_nulls = false)) TO 't.parquet'"
    while read -r keys aggregates; do
        dump_of all --threads 3 --input t.parquet --by "$keys" --agg "$aggregates"
        dumps_equal "'t.parquet'" "$keys" "$aggregates"
    done <<'EOF'
long,few count(short),sum(huge),sum(money),min(real),avg(single)
short,day sum(real),max(money)
code,eighths count(*)
beyond avg(small)
EOF
}

@test "Parquet keeps a row of NULLs, and a decimal past 64 bits is not rounded in silence" {
    sql "COPY (FROM (VALUES (1, 12345678901234567890.12), (NULL, NULL)) v(k, d)) TO 't.parquet'"
    mb_json groupby --tuned --repeat 1 --input t.parquet --by k --agg 'sum(d)'
    holds '.results[0] | .check.groups == 2 and any(.warnings[]; .message | test("read as doubles"))'
}

@test "tables of no row and of one give DuckDB's answers" {
    for rows in 0 1; do
        random_table 8 "$rows" 5
        dump_each --input t.csv --by long,wide --agg 'sum(huge),avg(real),count(*)'
        dumps_equal "$CSV)" long,wide 'sum(huge),avg(real),count(*)'
    done
}
