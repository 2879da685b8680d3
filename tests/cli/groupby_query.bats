#!/usr/bin/env bats
# mb groupby --by, --agg and --query: the options, the types of columns, and the refusals.
load helpers

QUICK=(--repeat 1 --no-total --counters off)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

saved() {
    printf '%b' "$1" >in.csv
}

# answer_is 'LINE|LINE...' ARGS...: the dump of in.csv has these lines, in this order.
answer_is() {
    mb_json groupby "${QUICK[@]}" --input in.csv --dump dump.csv "${@:2}"
    local got
    got=$(paste -sd'|' dump.csv)
    [[ $got == "$1" ]] || { echo "got $got, not $1" >&2 && return 1; }
}

guesses() {
    jq -r '.results[0].warnings[] | select(.code == "input_guess") | .message' "$JSON"
}

@test "a query names its results, and gives its keys, aggregates and types" {
    mb_json groupby --query q3 --rows 5k --repeat 1
    holds '[.results[].name] == [("naive", "prefetch", "radix", "tuned") | "groupby/\(.)/query=q3/rows=5K"]'
    holds '.results[0].params | [.query, .by, .agg, .types] == ["q3", "id3", "sum(v1),avg(v3)", "text,int32,double"]'
    holds '[.results[].check] | unique | length == 1 and .[0].groups == 50 and .[0].rows == 5000'
    holds 'all(.results[]; .metrics.total_time_s.value > 0)'
    local checksum
    checksum=$(jq .results[0].check.checksum "$JSON")
    mb_json groupby --tuned --by id3 --agg ' SUM( v1 )' --agg 'avg("v3")' --rows 5k "${QUICK[@]}"
    holds ".results[0] | .name == \"groupby/tuned/by=id3/agg=sum(v1),avg(v3)/rows=5K\" and .check.checksum == $checksum"
    mb_json groupby --tuned --query q3 --rows 5k --seed 2 "${QUICK[@]}"
    holds ".results[0].check.checksum != $checksum"
}

@test "the generated table has db-benchmark's values" {
    mb groupby --tuned --by id1,id2,id3,id4,id5,id6 --agg 'sum(v1),sum(v2),sum(v3)' --rows 20k \
        --emit in.csv "${QUICK[@]}" >/dev/null
    [[ $(head -1 in.csv) == id1,id2,id3,id4,id5,id6,v1,v2,v3 && $(wc -l <in.csv) -eq 20001 ]]
    local column=0 ends
    for ends in 'id001 id100' 'id001 id100' 'id0000000001 id0000000200' '1 100' '1 100' '1 200' '1 5' '1 15'; do
        column=$((column + 1))
        [[ $(tail -n +2 in.csv | cut -d, -f"$column" | sort -uV | sed -n '1p;$p' | xargs) == "$ends" ]]
    done
    awk -F, 'NR > 1 { sum += $9; bad += $9 < 0 || $9 >= 100 } END { exit bad || sum < 980000 || sum > 1020000 }' in.csv
    # A column is the same whichever others a query needs.
    mb groupby --tuned --query q7 --rows 20k --emit q7.csv "${QUICK[@]}" >/dev/null
    cut -d, -f3,7,8 in.csv | cmp - q7.csv
}

@test "--groups is exact for every query and distribution, and zipf is skewed" {
    for query in q1 q2 q5 q10; do
        for shape in '1 uniform' '777 clustered' '1500 sorted' '2999 sequential' '3000 uniform'; do
            mb_json groupby --tuned --query "$query" --rows 3k --groups "${shape% *}" --dist "${shape#* }" "${QUICK[@]}"
            holds ".results[0].check.groups == ${shape% *}"
        done
    done
    mb_json groupby --tuned --by id6 --rows 100k --dist zipf --top 2 "${QUICK[@]}"
    holds '.results[0] | .check.groups == 1000 and
        (.groups.rows | map(.[1] | tonumber) | .[0] > 12500 and .[0] < 14000 and .[1] > 6000 and .[1] < 7200)'
}

@test "sweeps and --explain work on a query" {
    mb_json groupby --naive --radix --query q5 --rows 2k --sweep groups "${QUICK[@]}"
    holds '[.results[] | select(.params.kernel == "radix") | .check.groups] == [16, 64, 256, 1024, 2000]'
    holds '[.results[].name] | length == (unique | length)'
    saved 'k,n\na,1\nb,2\na,3\n'
    mb_json groupby --tuned --input in.csv --by k --agg 'sum(n)' --sweep threads --threads 2 "${QUICK[@]}"
    holds '[.results[] | [.axis.value, .check.groups]] == [[1, 2], [2, 2]]'
    mb_json groupby --radix --query q1 --rows 2k --sweep partitions "${QUICK[@]}"
    holds '.results | length == 13 and all(.check.ok)'
    mb_json groupby --tuned --query q2 --rows 20k --explain --repeat 1 --no-total
    holds '.results[0].explanation | length > 0'
}

@test "tuned says what it chose" {
    run -0 mb groupby --tuned --query q4 --rows 20k "${QUICK[@]}"
    [[ ${output//$'\n'/ } == *'used an array indexed by the key.'* && $output != *packed* ]]
    run -0 mb groupby --tuned --query q2 --rows 20k --partitions 8 "${QUICK[@]}"
    [[ ${output//$'\n'/ } == *"used partitions (8 of them). It packed each row's keys into 16 bytes."* ]]
}

@test "NULLs are as in SQL, and groups come in the order of their first aggregate" {
    saved 'k,n,note\nb,1,x\nb,,\n,4,x\nc,,x\na,1,\n,-1,x\n'
    answer_is 'k,sum(n),count(*),count(n),count(note),min(n),avg(n)|,3,2,2,2,-1,1.5|a,1,1,1,0,1,1.0|b,1,2,1,1,1,1.0|c,,1,0,1,,' \
        --by k --agg 'sum(n),count(*),count(n),count(note),min(n),avg(n)' --top 2
    holds '.results[0].groups | .keys == 1 and [.rows[][:2]] == [[null, "3"], ["a", "1"]]'
    run -0 mb report "$JSON"
    says "$output" 'by k' 'sum(n)  count(*)' 'NULL       3'
    [[ $output != *'replaced by integers'* ]]
    answer_is 'k,count(*)|b,2|,2|a,1|c,1' --by k
}

@test "a blank row that might be a row of NULLs is never left out in silence" {
    for table in 'k,n\n,\na,1\n' 'k,n\na,1\n,\n' 'k,n\na,1\n"",""' 'k\na\n\n'; do
        saved "$table"
        answer_is 'k,count(*)|a,1' --by k
        says "$(guesses)" '1 blank row was left out (to count rows of NULLs'
    done
    for table in ',\na,1\n,\n' '\na\n\n'; do
        saved "$table"
        answer_is '1,count(*)|a,1' --by 1 --no-header
        says "$(guesses)" '2 blank rows were left out'
    done
    saved ',\nk,n\n\na,1\n\n'
    answer_is 'k,count(*)|a,1' --by k
    [[ -z $(guesses) ]]
}

@test "count(1) counts every row, as in SQL, and mean is avg" {
    saved 'k,n\n,1\n,2\n'
    answer_is 'k,count(*),count(k),avg(n)|,2,0,1.5' --by k --agg 'count(1),count("1"),mean(n)'
}

@test "sums of integers never wrap, and decimals are exact" {
    saved 'k,n,d\n1,9223372036854775807,0.1\n1,9223372036854775807,2\n1,2,0.20\n2,-9223372036854775808,-.005\n'
    answer_is 'k,sum(n),sum(d)|1,18446744073709551616,2.300|2,-9223372036854775808,-0.005' --by k --agg 'sum(n),sum(d)'
    holds '.results[0].params.types == "int32,int64,decimal(3)"'
    saved 'k;d\na;1.234,50\na; 0,25 \n'
    answer_is 'k,sum(d)|a,1234.75' --by k --agg 'sum(d)'
    [[ -z $(guesses) ]]
    saved 'k ;d ;e \na;1.200;1.200\na;3;0.125\n'
    answer_is 'k,sum(d),sum(e)|a,4.200,1.325' --by k --agg 'sum(d),sum(e)'
    [[ $(guesses) == 'the points in column "d" were read as decimal points (if they mark thousands, remove them)' ]]
}

@test "numbers that 64 bits cannot hold exactly become doubles" {
    saved 'k,e,big,fine\na,0.5,1,0.30000000000000004\na,1e-7,18446744073709551615,1234.5\n'
    answer_is 'k,min(e),max(big),min(fine)|a,1e-07,1.8446744073709552e+19,0.30000000000000004' \
        --by k --agg 'min(e),max(big),min(fine)'
    holds '.results[0].params.types == "text,double,double,double"'
    says "$(guesses)" 'column "big" does not fit 64 bits exactly'
    saved 'k,n\na,1e5\na,3\n'
    answer_is 'k,sum(n)|a,100003.0' --by k --agg 'sum(n)'
    [[ -z $(guesses) ]]
}

@test "keys are numbers only if all are written as numbers" {
    saved 'zip,price,hash,id\n007,1.5,18446744073709551615,1e3\n7,1.50,18446744073709551614,1000\n'
    answer_is 'zip,count(*)|007,1|7,1' --by zip
    answer_is 'hash,count(*)|18446744073709551614,1|18446744073709551615,1' --by hash
    answer_is 'id,count(*)|1000,1|1e3,1' --by id
    answer_is 'price,count(*)|1.50,2' --by price
    says "$(guesses)" 'column "price" was taken as numbers'
}

@test "columns are named as people type them, or by number, and their text stays text" {
    saved '"Last, First",Unit Price (EUR),=x\n=1+1,2,Oslo\n=1+1,3,oslo\n'
    answer_is "\"Last, First\",sum(Unit Price (EUR))|'=1+1,5" --by '"last, first"' --agg 'sum(unit price (eur))'
    answer_is "'=x,max(Unit Price (EUR))|oslo,3|Oslo,2" --by 3 --agg 'max(2)'
    says "$(guesses)" '"Oslo" and "oslo" look alike'
    saved 'a,1\na,2\n'
    answer_is '1,sum(2)|a,3' --by 1 --agg 'sum(2)'
    saved '2024,n\n7,\n7,\n'
    answer_is '2024,count(n)|7,0' --by 1 --agg 'count(n)'
    refuses "with --no-header a column has no name" groupby --input in.csv --no-header --by 1 --agg 'sum(n)'
}

@test "a sum over text is refused with its line, and so is an unknown column or function" {
    saved 'city,price\nOslo,1\nLima,n/a\n'
    refuses 'in.csv: line 3: sum needs numbers in column "price": "n/a" is not' groupby --input in.csv --by city --agg 'sum(price)'
    refuses 'line 2: max needs numbers in column "city"' groupby --input in.csv --by price --agg 'max(city)'
    refuses 'no column "prise" (did you mean "price"?)' groupby --input in.csv --by city --agg 'avg(prise)'
    refuses 'no column "id1"' groupby --input in.csv --query q1
    saved 'k,n\na,NaN\n'
    refuses '"NaN" is not a finite number' groupby --input in.csv --by k --agg 'sum(n)'
    refuses "median" groupby --by id1 --agg 'median(v1)'
    refuses "the columns are those of db-benchmark" groupby --by city
    refuses "sum needs numbers, but id1 holds text" groupby --by id4 --agg 'sum(id1)'
    refuses "cannot be keys" groupby --by v3
}

@test "options that make no query are refused" {
    refuses "name them with --by" groupby --agg 'sum(v1)'
    refuses "--query has its own keys" groupby --query q1 --by id2
    refuses "q10" groupby --query q6
    refuses "sum needs a column" groupby --by id1 --agg 'sum(*)'
    refuses "'v1' is not a function of a column" groupby --by id1 --agg v1
    refuses "has an empty item" groupby --by id1,
    refuses "at most 16 keys" groupby --by "$(seq -s, 17)"
    refuses "end the name with .csv or .parquet" groupby --query q1 --emit keys.u64
    saved 'k\n1\n'
    refuses "--column does not go with --by" groupby --input in.csv --by k --column k
    : >keys.u64
    refuses "one column of raw keys" groupby --input keys.u64 --by 1
    run -2 env PATH=/nonexistent "$MB" groupby --query q1 --emit table.parquet
    says "$output" "writing Parquet needs the duckdb program"
}

@test "a query that cannot fit is refused with what it needs" {
    refuses "grouping 90,000,000,000 rows needs" groupby --query q10 --rows 90e9
    says "$(<"$BATS_TEST_TMPDIR/refused.err")" "TiB of memory" "lower --rows"
}

@test "a duckdb that fails leaves no Parquet file" {
    mkdir bin
    printf '#!/bin/sh\necho disk full >&2\nexit 1\n' >bin/duckdb
    chmod +x bin/duckdb
    run -3 env PATH="$PWD/bin:$PATH" "$MB" groupby --query q1 --rows 100k --emit table.parquet
    says "$output" "cannot write it as Parquet" "disk full"
    [[ -z $(find . -name '*parquet*') ]]
}
