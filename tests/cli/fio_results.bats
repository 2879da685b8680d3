#!/usr/bin/env bats
# fio's JSON in mb report and mb compare.
# shellcheck disable=SC2016 # the dollars are jq's
load helpers

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    SEEDS=$ROOT/tests/fuzz/seeds/benchmarks
}

# opens FILE [CODE]: the result is in $JSON, and its values alone are in values.json.
opens() {
    local code=0
    JSON=$PWD/opened.json
    mb report --json "$1" >"$JSON" || code=$?
    check_schema "$JSON"
    jq '[.results[].metrics | map_values(.value)]' "$JSON" >values.json
    [[ $code -eq ${2:-0} ]]
}

run_fio() {
    need_program fio
    fio --ioengine=null --size=1m --filename=unused --output-format=json "$@"
}

@test "a mixed job gives each direction, their sum, its flushes and its errors, after other text" {
    opens "$SEEDS/fio.json" 1
    holds '.[0] | [.iops, .read_iops, .write_ios, .bytes, .bytes_per_s, .time_s] ==
        [100, 70, 300, 4096000, 409600, 10] and .cpu_ns_per_io == 100000' values.json
    holds '.[0] | [.latency_mean_ns, .latency_max_ns, .read_latency_p99_ns, .write_latency_p50_ns,
        .flush_latency_p50_ns] == [500, 5010, 900, 1000, 6000]' values.json
    # These come from the bins of json+.
    holds '.[0] | [.latency_p50_ns, .latency_p90_ns, .latency_p99_ns, .read_latency_p90_ns] ==
        [100, 1000, 5000, 900]' values.json
    holds '.started == "2026-03-01T10:00:00Z" and [.results[].name] == ["tables", "tables#2"] and
        .results[0].params.fio_options == {"bs": "4k", "rw": "randrw"} and
        (.results[1].check.message | contains("Input/output error"))'
    run -1 mb report -v "$SEEDS/fio.json"
    [[ $output == *"tables"*"read"*"write"* && $output != *"buffered"* ]]
    run mb report --html page.html "$SEEDS/fio.json"
    grep -q 'Latency percentiles' page.html
}

@test "fio 2's microseconds and KiB are converted" {
    opens "$SEEDS/fio2.json"
    holds '.[0] | [.iops, .ios, .bytes, .bytes_per_s, .latency_mean_ns, .latency_p50_ns,
        .latency_p999_ns] == [1000, 2000, 8192000, 4096000, 97500, 90000, 600000]' values.json
}

@test "two of fio's results are compared, and a loss of IOPS fails the gate" {
    sed 1d "$SEEDS/fio.json" | jq 'del(.jobs[1])' >old.json
    jq '.jobs[0].read.iops = 35' old.json >new.json
    run -0 mb compare old.json old.json
    run -1 mb compare --json old.json new.json
    run -1 mb compare old.json new.json
    [[ $output == *"fio printed"*"tables"*"iops"*"-35"* ]]
}

@test "real output opens: groups, clones, unified reporting, and no latencies" {
    run_fio --output-format=normal,json+ --name=a --rw=randrw --numjobs=2 --group_reporting \
        --name=b --stonewall --numjobs=2 --lat_percentiles=1 \
        --name=c --stonewall --rw=rw --unified_rw_reporting=1 \
        --name=d --stonewall --gtod_reduce=1 >out.txt
    opens out.txt
    holds '[.results[].name] == ["a", "b", "b#2", "c", "d"] and
        .results[1].metrics.latency_p99_ns.method == null'
    holds '[.[].ios] == [512, 256, 256, 256, 256] and .[0].read_ios + .[0].write_ios == 512 and
        .[0].latency_p99_ns > 0 and (.[4] | has("latency_mean_ns") or has("latency_p50_ns") | not)
        ' values.json
}

@test "interim reports give way to the last, and separate runs are samples" {
    sed 1d "$SEEDS/fio.json" | jq 'del(.jobs[1])' >first.json
    jq '.timestamp_ms += 5000 | .jobs[0] |= (.elapsed += 5 | .read.iops = 90)' first.json >later.json
    jq '.timestamp_ms += 60000 | .jobs[0].read.iops = 90' first.json >again.json
    cat first.json later.json >both.json
    opens both.json
    holds '.[0].iops == 120' values.json
    cat first.json again.json >both.json
    opens both.json
    holds '.results[0].metrics.iops.samples == [100, 120]'
}

@test "fio's JSON that is cut short is refused" {
    head -n 12 "$SEEDS/fio.json" >cut.json
    refuses "JSON of fio is truncated" report cut.json
}
