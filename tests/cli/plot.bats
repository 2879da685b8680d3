#!/usr/bin/env bats
# mb plot.
load helpers
load monitor

setup() {
    need_program gnuplot
    cd "$BATS_TEST_TMPDIR" || return
}

@test "five charts are drawn, from the recording's own figures" {
    run -0 mb plot -o charts -p run --save "$SAMPLE"
    for chart in cpu allcpu disk-iops disk-transfer disk-latency; do
        [[ $(head -c 5 "charts/run-$chart.pdf") == %PDF- ]]
    done
    # sda, sda1 and the total, which counts each request once; then user, system and so on, stacked.
    [[ $(tail -1 charts/run-disk-iops.dat) == "4 100 10 100 10 100 10" ]]
    [[ $(tail -1 charts/run-disk-latency.dat) == "4 0.5 2 0.5 2 0.5 2" ]]
    [[ $(tail -1 charts/run-cpu.dat) == "4 37.5 50 50 50 60 100" ]]
}

@test "the options choose the disks, the direction, the start and the axis" {
    jq -c 'del(.cpu)' "$SAMPLE" >disks.jsonl
    mb plot -T png -s --disk-only 1 --plot-write-only --offset-time 3 --plot-iops-max 77 \
        --plot-numkey-threshold 0 disks.jsonl
    [[ $(head -c 4 disk-iops.png | tail -c 3) == PNG && ! -e cpu.png ]]
    [[ $(tail -n +2 disk-iops.dat) == $'3 10\n4 10' ]]
    says "$(<disk-iops.gp)" "yrange [0:77]" "xrange [3:4]" "unset key"
}

@test "a latency that the kernel's whole milliseconds cannot tell is left blank" {
    # One read a second, over which the sum of latencies rises by 1 ms, by 0, and then by 7.
    jq -c 'del(.cpu) | if .disk then (.elapsed_ns / 1e9) as $s |
        .disk = {sda: [$s, 0, 8 * $s, [0, 1, 1, 1, 8][$s], 0, 0, 0, 0, 0, 0, 0]} else . end' \
        "$SAMPLE" >few.jsonl
    mb plot -T svg --save --plot-read-only few.jsonl
    [[ $(tail -n +2 disk-latency.dat | xargs) == "0 NaN 1 NaN 1 NaN 3 NaN 3 7 4 7" ]]
}

@test "a machine with many CPUs gets a heat map" {
    jq -c 'del(.disk) | if .cpu then .cpu |= (.["0"] as $row |
        [range(20) | {key: tostring, value: $row}] | from_entries) else . end' "$SAMPLE" >wide.jsonl
    mb plot -T svg --save -p wide- wide.jsonl
    says "$(<wide-allcpu.svg)" "Busy share of each CPU"
    [[ $(tail -n +2 wide-allcpu.dat | uniq -c | awk '{print $1, $2, $NF}') == "20 100 100" ]]
}

@test "device, host and file names stay text" {
    # shellcheck disable=SC2016 # nothing may run these
    local name='`touch ran`"; !touch ran #@x_y<b>&#1;]]>\n' folder='|touch ran `touch ran`'
    jq -c --arg name "$name" 'del(.cpu) | if .machine then .machine.hostname = $name + "\n!touch ran"
        elif .disk then .disk = {($name): .disk.sda} else . end' "$SAMPLE" >odd.jsonl
    mb plot -T svg -o "$folder" odd.jsonl
    [[ ! -e ran ]]
    run -0 "$PYTHON" -c 'import sys, xml.etree.ElementTree as tree
print(*tree.parse(sys.argv[1]).getroot().itertext())' "$folder/disk-iops.svg"
    says "${output//$'\xe2\x81\xa0'/}" "$name read" "Disk IOPS · $name"
}

@test "characters that XML forbids do not reach an SVG" {
    jq -c '"a\uffff\ufffe\u0001\u000bz" as $name | if .machine then .machine.hostname = $name
        elif .disk then .disk = {($name): .disk.sda} else . end' "$SAMPLE" >odd.jsonl
    mb plot -T svg odd.jsonl
    "$PYTHON" -c 'import sys, xml.etree.ElementTree as tree
for path in sys.argv[1:]:
    assert "a\ufffd\ufffd" in "".join(tree.parse(path).getroot().itertext())' ./*.svg
}

@test "of a thousand short-lived disks the busiest are drawn, and the total has all" {
    head -1 "$SAMPLE" >many.jsonl
    # Disk N is there for one second, in which it reads N times.
    jq -nc 'range(1001) as $s | {elapsed_ns: ($s * 1e9), unix_us: ($s * 1e6),
        disk: {"d\($s)": [$s, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0], "d\($s + 1)": [range(11) * 0]}}' >>many.jsonl
    mb plot -T svg --save --plot-read-only many.jsonl
    says "$(<disk-iops.svg)" "the 16 busiest of 1000 disks"
    says "$(head -1 disk-iops.dat)" '"d1000 read" "d985 read"' '"d999 read" "total read"'
    [[ $(awk 'NR == 1000 { print NF, $NF }' disk-iops.dat) == "18 0.5" ]]
}

@test "a failure leaves earlier charts as they were" {
    echo earlier >cpu.pdf
    run -3 mb plot --with-gnuplot false "$SAMPLE"
    says "$output" "false did not draw"
    run -3 env PATH=/nonexistent "$MB" plot "$SAMPLE"
    says "$output" "gnuplot is not installed"
    refuses "leaves nothing" plot --offset-time 4 "$SAMPLE"
    refuses "contradict" plot --plot-read-only --plot-write-only "$SAMPLE"
    refuses "svg" plot -T gif "$SAMPLE"
    [[ $(<cpu.pdf) == earlier ]]
}
