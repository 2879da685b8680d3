#!/usr/bin/env bats
# mb groupby --input: a user's file gives its exact groups, or a message with the line and the cause.
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# groups_are 'KEY,COUNT|...' ARGS...: the dump has exactly these groups, here in sorted order.
groups_are() {
    mb_json groupby --naive --repeat 1 --counters off --dump dump.csv "${@:2}"
    local got
    got=$(tail -n +2 dump.csv | LC_ALL=C sort | paste -sd'|')
    [[ $got == "$1" ]] || { echo "got $got, not $1" >&2 && return 1; }
}

# saved FORMAT: writes in.csv with printf.
saved() {
    printf '%b' "$1" >in.csv
}

guesses() {
    jq -r '.results[0].warnings[] | select(.code == "input_guess") | .message' "$JSON"
}

need_duckdb() {
    need_program duckdb
    [[ -z ${MB_EMULATED:-} ]] || skip "starts a program of another architecture"
}

@test "the IEEE's registry gives exactly what Python's CSV reader counts" {
    local file=/usr/share/ieee-data/oui.csv
    [[ -r $file ]] || skip "needs the package ieee-data"
    mb groupby --repeat 1 --input "$file" --column 'Organization Name' --dump dump.csv >/dev/null
    "$PYTHON" - "$file" <<'EOF'
import collections, csv, sys

with open(sys.argv[1], newline="", encoding="utf-8") as file:
    expected = collections.Counter(row["Organization Name"] for row in csv.DictReader(file))
with open("dump.csv", newline="", encoding="utf-8") as file:
    rows = [(row["key"], int(row["count"])) for row in csv.DictReader(file)]
got = dict(rows)
assert len(expected) > 10000 and len(rows) == len(expected)
assert got == expected, set(got.items()) ^ set(expected.items())
EOF
}

@test "a file as people save it gives the same groups" {
    local text
    for text in \
        'id,city\n1,Oslo\n2,Lima\n3,Oslo' \
        '\xef\xbb\xbfcity,id\r\nOslo,1\r\nLima,2\r\nOslo,3\r\n' \
        'id,city\r1,Oslo\r2,Lima\r3,Oslo\r' \
        'price;city\n1,5;Oslo\n2,5;Lima\n3,5;Oslo\n' \
        'id\tcity\n1\tOslo\n2\tLima\n3\tOslo\n' \
        'sep=;\nid;city\n1;Oslo\n2;Lima\n3;Oslo\n' \
        '"id";"city"\n"1,\n""a""";"Oslo"\n"2";Lima\n3;"Oslo"' \
        '\nid,city\n\n1,Oslo\n,\n2,Lima\n  \n3,Oslo\n,\n\n' \
        'Visits, 2026\n\nid,city\n1,Oslo\n2,Lima\n3,Oslo\n' \
        'City,,\n,,\nid,city,x\n1,Oslo,\n2,Lima,\n3,Oslo,\n' \
        'ID, CITY \n1,Oslo,\n2,Lima,\n3,Oslo,\n' \
        'id,city\n1,Oslo\nid,city\n2,Lima\n3,Oslo\n' \
        'size,city\n5" disk,Oslo\n2,Lima\n3,Oslo\n'; do
        saved "$text"
        groups_are 'Lima,1|Oslo,2' --input in.csv --column city
    done
}

@test "UTF-16, Windows-1252, gzip and a pipe give the same groups" {
    local encoding
    saved 'Größe\tid\nÉ €\t1\nx\t2\nÉ €\t3\n'
    for encoding in UTF-16 UTF-16BE WINDOWS-1252; do
        iconv -f UTF-8 -t "$encoding" in.csv >saved.txt
        groups_are 'x,1|É €,2' --input saved.txt --column GRÖßE
    done
    says "$(guesses)" Windows-1252
    gzip -c in.csv | groups_are 'x,1|É €,2' --input - --column 1
}

@test "rows, quotes and characters that straddle the reader's buffer stay whole" {
    { echo k,v && yes $'"😀\r\nb",1\r' | head -n 240000; } | iconv -f UTF-8 -t UTF-16 >in.csv
    mb_json groupby --naive --repeat 1 --input in.csv --column k
    holds '.results[0].check | .rows == 120000 and .groups == 1'
}

@test "keys are equal only when their text is, and empty is a group" {
    saved 'k,v\n7,a\n007,a\n 7,a\n7.0,a\n"7",a\n,a\n"",a\n'
    groups_are '" 7",1|,2|007,1|7,2|7.0,1' --input in.csv --column k
    saved 'k,v\n-5,a\n,a\n-9223372036854775808,a\n0,a\n-5,a\n'
    groups_are ',1|-5,2|-9223372036854775808,1|0,1' --input in.csv --column k
    saved 'k\n18446744073709551615\n-1\n18446744073709551616\n0\n'
    groups_are '-1,1|0,1|18446744073709551615,1|18446744073709551616,1' --input in.csv
}

@test "by number, a header is told from data, and a guess is reported" {
    printf '3\n1\n3\n' | groups_are '1,1|3,2' --input -
    [[ -z $(guesses) ]]
    saved 'Report\nname,n\na,1\nb,2\n'
    groups_are 'a,1|b,1' --input in.csv --column 1
    says "$(guesses)" "above line 2 was taken as a title"
    saved 'a,x\nb,y\n'
    groups_are 'b,1' --input in.csv --column 1
    says "$(guesses)" "line 1 was taken as the header" --no-header
    groups_are 'a,1|b,1' --input in.csv --column 1 --no-header
    saved 'name, n\na, 1\nTotal, 1\n'
    groups_are '1,2' --input in.csv --column 2
    says "$(guesses)" "line 3 looks like a total"
    saved 'a\tb\n1\t"open\n2\tx\n3\ty"\n'
    groups_are '1,1' --input in.csv --column a
    says "$(guesses)" "quotes on line 2" --no-quotes
    saved 'name,2019\na,1\n'
    groups_are '1,1' --input in.csv --column 2019
}

@test "a space after each delimiter makes no difference" {
    local text
    for text in 'id, city\n1, Oslo\n2, Lima\n3, Oslo\n' '"id", "city"\n"1,5", "Oslo"\n2, Lima\n"3", Oslo\n' \
        'id,city\n1, Oslo\n2, Lima\n3, Oslo\n' 'id | city | n\n1  | Oslo | 1\n22 | Lima | 1\n3  | Oslo | 1\n' \
        'id; n; city\n1; ; Oslo\n2;;   Lima\n3; 1,5; Oslo\n'; do
        saved "$text"
        groups_are 'Lima,1|Oslo,2' --input in.csv --column city
        [[ -z $(guesses) ]]
    done
    printf '1, Oslo\n2, " Oslo"\n' | groups_are '" Oslo",1|Oslo,1' --input - --column 2
}

@test "a quote written with a backslash is read, and RFC 4180 comes first" {
    saved 'k,v\n"5\\"",1\n"a \\"b\\", c",2\n"5\\"",3\n"d\\\\",4\n'
    groups_are '"5""",2|"a ""b"", c",1|d\,1' --input in.csv --column k
    { echo k,v && yes a,1 | head -300 && printf '%s\n' '"b \"c\"",2' a,3; } >in.csv
    groups_are '"b ""c""",1|a,301' --input in.csv --column k
    says "$(guesses)" 'on line 302 was read as a quote'
    saved 'k,v\n"C:\\",1\n"C:\\",2\n'
    groups_are 'C:\,2' --input in.csv --column k
}

@test "a padded value, totals, units and lookalikes are read as typed, with a warning" {
    local text groups message
    while IFS='!' read -r text groups message; do
        saved "$text"
        groups_are "$groups" --input in.csv --column k
        says "$(guesses)" "$message"
    done <<'END'
n,k\n1,a\n2, a\n3,a\n!" a",1|a,2!around " a" on line 3
k,n\na,1\nb,2\na\xc2\xa0,3\n!a,1|a ,1|b,1!on line 4
n,k\n,Grand Total:\n1,a\n!Grand Total:,1|a,1!line 2 looks like a total
k,n\na,1\na,2\na,3\n,6\n!,1|a,3!line 5 looks like a total
id,k,n\n1,a,1\n2,a,2\n3,a,3\nAll,,6\n!,1|a,3!line 5 looks like a total
k,n\nname,kg\na,1\na,2\n!a,2|name,1!line 2 looks like units
k,v\n(text),[text]\na,b\n!(text),1|a,1!line 2 looks like units
k,n\nOslo,1\noslo.,2\n!Oslo,1|oslo.,1!"Oslo" and "oslo." look alike
k,n\n\xc3\xa9,1\ne\xcc\x81,2\n!é,1|é,1!look alike
END
    saved 'k,n\nOslo,1\nOslo\xe2\x80\x8b,2\n'
    groups_are $'Oslo,1|Oslo\xe2\x80\x8b,1' --input in.csv --column k
    says "$(guesses)" "look alike"
    saved 'id,k,n\n1,a,n/a\n2,b,2\n3,é,3\n4,è,\n'
    groups_are 'a,1|b,1|è,1|é,1' --input in.csv --column k
    [[ -z $(guesses) ]]
}

@test "the options overrule the guesses" {
    saved 'x:y\nk:v\n"a:1\n"a:2\n'
    groups_are '"""a",2' --input in.csv --column k --delimiter : --no-quotes --skip-lines 1
    saved 'a,b\na,b\n'
    groups_are '"a,b",2' --input in.csv --delimiter none --no-header
    refuses "contradict" groupby --input in.csv --header --no-header
}

@test "no rows are no groups" {
    saved 'k,v\n'
    groups_are '' --input in.csv --column k
    groups_are '' --input - </dev/null
    says "$(guesses)" "it is empty"
}

@test "a broken file is refused with its line and cause, and an earlier dump is kept" {
    local text message
    echo earlier >dump.csv
    while IFS='|' read -r text message; do
        saved "$text"
        refuses "$message" groupby --input in.csv --column k --dump dump.csv
    done <<'EOF'
k,v\n"a\nb",1\nc,2\nd,3,4\n|in.csv: line 5 has 3 fields where line 1 has 2
k,v\na,1\nb,2\nc|line 4 has 1 field where line 1 has 2
k\na\nb,c\n|--delimiter none
k,v\na,1\n"b,2\nc,3\n|line 3: a quote opens here and is never closed
k,v\n"a"b,1\n|line 2: a quote stands in the middle
k,v\na,1\nb\0,2\n|line 3 has a NUL byte
key,v\na,1\n|there is no column "k"
k,k\na,1\n|columns 1 and 2 are both called "k"
a,b\nc,d\nk,e\nf,g\n|if line 3 is the header, give --skip-lines 2
k\nSmith, John\nDoe, Jane\n|--delimiter none
k,v\n1, "x, y"\n|no space before it
PK\x03\x04|save the sheet as CSV
|it is empty
EOF
    [[ $(<dump.csv) == earlier ]]
    saved 'city,n\na,1\n'
    refuses 'did you mean "city"' groupby --input in.csv --column ctiy
    refuses 'choose a column' groupby --input in.csv
    refuses 'there is no column 3' groupby --input in.csv --column 3
    refuses 'counts from 1' groupby --input in.csv --column 0
    refuses 'directory' groupby --input .
    seq 100000 | gzip | head -c 50000 >cut.gz
    refuses 'cut short' groupby --input cut.gz
}

@test "a row past the limits is refused" {
    head -c 17M /dev/zero | tr '\0' x >in.csv
    refuses 'line 1: the row is longer than the limit of 16' groupby --input in.csv
    { echo k,v && head -c 70000 /dev/zero | tr '\0' ,; } >in.csv
    refuses 'line 2 has more than the limit of 65536 fields' groupby --input in.csv --column k
}

@test "a column that outgrows the memory limit is refused, not killed" {
    need_memory_cgroup
    run -2 in_memory_limit 32M "$MB" groupby --input - < <(yes 1)
    says "$output" "of memory"
}

@test "raw keys are little-endian, even when they begin like gzip" {
    printf '\x1f\x8b\0\0\0\0\0\0\xff\xff\xff\xff\xff\xff\xff\xff' >k.u64
    groups_are '18446744073709551615,1|35615,1' --input k.u64
    gzip -k k.u64
    groups_are '18446744073709551615,1|35615,1' --input k.u64.gz
    printf x >>k.u64
    refuses 'not a whole number of 8-byte keys' groupby --input k.u64
}

@test "Parquet is read through duckdb, and its names stay text" {
    need_duckdb
    duckdb -init /dev/null -c "COPY (SELECT nullif(range % 3, 2) - 1 AS \"a\"\"'); --\", 'x,y' AS UserID,
        CASE WHEN range > 0 THEN '' END AS note
        FROM range(7)) TO 'one.parquet'"
    cp one.parquet "it's*.parquet"
    cp one.parquet "it's another.parquet"
    groups_are ',2|-1,3|0,2' --input "it's*.parquet" --column "a\"'); --"
    groups_are '"x,y",7' --input one.parquet --column userid
    groups_are '"",6|,1' --input one.parquet --column note --top 2
    holds '.results[0].top == [{key: "", count: 6}, {key: "", null: true, count: 1}]'
    run -0 mb report "$JSON"
    says "$output" '%  ""' '%  NULL'
    head -c 200 one.parquet >cut.parquet
    refuses 'duckdb cannot read it as Parquet' groupby --input cut.parquet --column 1
}

@test "without duckdb, Parquet is refused with where to get it" {
    printf 'PAR1\x15\0' >in.parquet
    run -2 env PATH=/nonexistent "$MB" groupby --input in.parquet --column 1
    says "$output" "needs the duckdb program" "duckdb.org"
}
