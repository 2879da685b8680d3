#!/usr/bin/env bats
# Surveys of different machines, side by side: mb compare and mb report.
load helpers
load surveys
load ../browser/browser

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    survey small 2 100 20 '.tags.price = "0.10"' >a.json
    survey big 8 125 60 '.tags.price = "0.40" | .machine.kernel = "6.8"' >b.json
}

# squeezed ARGS...: mb's output on one line, with single spaces.
squeezed() {
    mb "$@" | tr -s ' \n' ' '
}

# standings FILE...: how the second machine stands in each figure.
standings() {
    mb compare -q --json "$@" |
        jq -r '(.side_by_side // .).figures | map(.machines[1].performance.standing) | join(" ")'
}

@test "two machines get their key numbers, ratios, prices and differences, and no Passed" {
    run -0 squeezed compare a.json b.json
    says "$output" 'A small · AMD EPYC (Zen 3) · 2 cores · 8 GiB · price 0.10' \
        'Of 2 figures, B is better than A in 1 and worse in 1. At 4.00× the price' \
        'DRAM latency, loaded 100 ns 125 ns 0.80× worse 0.20× worse' \
        'Reading, all cores 20.0 GB/s 60.0 GB/s 3.00× better 0.75× worse' 'Kernel: 6.1 on A; 6.8 on B'
    [[ $output != *Passed* && $output != *'77.0 ns'* ]]
}

@test "mb report and mb compare show the same, as text and as Markdown" {
    for format in text markdown; do
        diff <(mb compare a.json b.json --format $format) <(mb report a.json b.json --format $format)
    done
    says "$(mb report a.json b.json --format markdown)" \
        '| Reading, all cores | 20.0 GB/s | 60.0 GB/s, **3.00× better** |' \
        '| Reading, all cores | 200 GB/s | 150 GB/s, **0.75× worse** |' '| Kernel | 6.1 | 6.8 |'
}

@test "-v keeps the long list, and JSON keeps its fields" {
    says "$(mb compare -v a.json b.json)" 'side by side' 'latency_ns' 'Not judged'
    says "$(mb report -v a.json b.json)" 'side by side' '==> b.json <=='
    mb_json compare a.json b.json
    holds '.schema == "mb-compare/1" and .ok and .machines_differ and (.comparisons | length) == 1'
    holds '.side_by_side.figures[1].machines[1] | (.performance.ratio - 3 | fabs) < 1e-9 and
        (.for_price.ratio - 0.75 | fabs) < 1e-9'
    run -1 mb compare --strict a.json b.json
    says "$output" 'Failed under --strict'
}

@test "two hosts of one kind keep the gate's exit status, and it is explained" {
    survey other 2 100 10 >slow.json
    run -1 --separate-stderr mb compare a.json slow.json
    says "$output" '0.50× worse'
    # shellcheck disable=SC2154
    says "$stderr" 'the exit status is that of the gate' '1 regression'
    survey other 2 100 20 >like.json
    run -0 mb compare a.json like.json
    [[ $output == *'side by side'* && $output != *Passed* ]]
    jq '.results[].metrics[] |= (.ci95 = [.value, .value])' a.json >exact.json
    jq '.machine.hostname = "other"' exact.json >twin.json
    says "$(mb compare -v exact.json twin.json)" 'No regression: 2 unchanged'
    says "$(mb compare --strict exact.json twin.json)" 'Passed: 2 unchanged'
}

@test "surveys of one machine, and a history from CI runners, are still gated" {
    survey small 2 100 10 '.tags.price = "0.10"' >later.json
    run -1 mb compare a.json later.json
    [[ $output == *Failed* && $output != *'side by side'* ]]
    mkdir history
    for i in 1 2 3; do survey runner$i 2 100 20 >history/$i.json; done
    run -1 mb compare history later.json
    [[ $output == *Failed* && $output != *'side by side'* ]]
}

@test "only a difference beyond the noise is better or worse" {
    survey big 8 106 20.1 '.results[0].metrics[].ci95 = [90, 120] |
        .results[1].metrics[].ci95 = [20.09e9, 20.11e9]' >b.json
    [[ $(standings a.json b.json) == 'within_noise same' ]]
    survey big 8 200 60 'del(.results[0].metrics[].ci95) |
        .results[1].warnings = [{code: "steal_time", message: "the host took 30%"}]' >b.json
    [[ $(standings a.json b.json) == 'unknown_noise disturbed' ]]
    says "$(squeezed compare a.json b.json)" '0.50× ?' '3.00× !' 'a disturbed run (!)' '-v adds why'
    says "$(squeezed compare -v a.json b.json)" 'Disturbed: steal_time on B'
}

@test "different work is not judged, and a reworded label still finds its row" {
    survey big 8 200 60 '.summary[0].label = "Memory under load" |
        (.results[1].name, .summary[1].result) += "/size=1M"' >b.json
    [[ $(standings a.json b.json) == 'worse other_work' ]]
    says "$(squeezed compare -v a.json b.json)" '3.00× ≠' 'size=1M on B'
    survey big 8 200 60 '.results[0].workload_version = 2 | .results[1].check = {ok: false}' >b.json
    says "$(squeezed compare -v a.json b.json)" 'version 2 of the mem probe'
    run -1 mb report a.json b.json
    says "$output" 'failed its check'
    [[ $output != *'60.0 GB/s'* ]]
}

@test "the widest vectors of each machine are the same work" {
    # shellcheck disable=SC2016
    with_isa='(.results[1].name, .summary[1].result) += "/isa=\($isa)" | .results[1].params.isa = $isa'
    jq --arg isa avx2 "$with_isa" a.json >avx2.json
    jq --arg isa avx512 "$with_isa" b.json >avx512.json
    [[ $(standings avx2.json avx512.json) == 'worse better' ]]
}

@test "a wait among more threads is other work, though both machines use all their cores" {
    as_wait='.results[1].metrics[] += {unit: "ns", better: "lower"}'
    jq "$as_wait" a.json >two.json
    jq "$as_wait" b.json >eight.json
    [[ $(standings two.json eight.json) == 'worse other_work' ]]
    says "$(squeezed compare -v two.json eight.json)" 'threads=2 on A; threads=8 on B'
}

@test "the only core of a machine stands beside all the cores of another" {
    on_one='(.results[1].name, .summary[1].result) = "cpu/flops" | .results[1].params.cores = "one"'
    on_all='(.results[1].name, .summary[1].result) = "cpu/flops/cores=all"'
    survey one 1 100 20 "$on_one" >one.json
    survey big 8 100 160 "$on_all" >eight.json
    survey last 1 100 20 "$on_one" >last.json
    mb_json compare one.json eight.json last.json
    holds '.figures[1] | .label == "Reading, all cores" and .machines[1].performance.standing == "better"'
    jq '.machine.cpu.cores = 2' one.json >half.json
    [[ $(mb compare half.json eight.json) != *'8.00×'* ]]
}

@test "a survey that is named twice counts once" {
    for command in compare report; do
        diff <(mb $command b.json a.json) <(mb $command b.json ./*.json | sed 's|\./||')
    done
    mb_json compare b.json a.json ./b.json
    holds '[.machines[].files] == [["b.json"], ["a.json"]]'
}

@test "with prices, -v gives both intervals, and a missing price is named" {
    says "$(squeezed compare -v a.json b.json)" 'Reading, all cores 2.91 to 3.09 0.73 to 0.77'
    jq 'del(.tags)' a.json >free.json
    says "$(squeezed compare free.json b.json)" 'The price is missing on A.'
}

@test "several surveys of a machine give their median, and their spread is the noise" {
    mkdir x y
    for rate in 20 21 22; do survey x$rate 2 $((rate * 5)) $rate >x/$rate.json; done
    survey y1 8 90 60 >y/1.json
    survey y2 8 130 61 >y/2.json
    survey y3 8 190 62 >y/3.json
    survey y4 8 9000 1 '.results[].warnings = [{code: "preempted", message: "busy"}]' >y/4.json
    mb_json compare x y/
    holds '[.machines[].name] == ["x", "y"] and [.figures[].machines[1].value] == [130, 61e9]'
    [[ $(standings x y) == 'within_noise better' ]]
    says "$(squeezed report x y)" '4 surveys of 4 hosts'
    [[ $(mb report x y --html -) != *'id="History"'* ]]
    says "$(squeezed compare y a.json)" '5 machines'
}

@test "ten machines fit the screen, and -v gives every value" {
    for i in {1..10}; do survey "host$i" $((i * 2)) 100 $((i * 10)) ".tags.price = \"$i\"" >"m$((i + 10)).json"; done
    run -0 mb compare m??.json
    fits_80_columns "$output"
    says "$output" ' 2.00+ 3.00+ 4.00+ 5.00+ 6.00+ 7.00+ 8.00+ 9.00+ 10.0+' 'FOR ITS PRICE' ' 0.50- 0.33-'
    says "$(squeezed compare -v m??.json)" '10.0 GB/s 100 GB/s 10.0× better'
    says "$(mb compare m??.json --format csv)" '"Reading, all cores",host10,1e+11,bytes/s,measured,10,'
    mb_json compare m??.json
}

@test "a price may carry a unit, and one that cannot be compared is said to be so" {
    with_prices() {
        jq --arg price "$1" '.tags.price = $price' a.json >pa.json
        jq --arg price "$2" '.tags.price = $price' b.json >pb.json
        squeezed compare pa.json pb.json
    }
    # shellcheck disable=SC2016
    says "$(with_prices '$0.10/h' '$ .2 /h')" '3.00× better 1.50× better'
    for price in 1,200 free 0 -1 '2 for 3' '€2'; do
        run -0 with_prices '1 USD' "$price"
        [[ $output != *'FOR ITS PRICE'* && $output == *@(Give one number|different units)* ]]
    done
}

@test "another price or size of memory is another machine, though the host and the CPU are alike" {
    jq '.tags.price = "0.05"' a.json >cheap.json
    says "$(squeezed compare a.json cheap.json)" 'B small (cheap.json)' '1.00× same 2.00× better'
    jq '.machine.memory_bytes *= 2' a.json >roomy.json
    says "$(squeezed compare a.json roomy.json)" 'B small (2 cores, 16 GiB)'
    jq '.machine.memory_bytes *= 0.99' a.json >same.json
    [[ $(mb compare a.json same.json) != *'side by side'* ]]
}

@test "what cannot stand side by side is refused" {
    jq 'del(.findings)' a.json >plain.json
    refuses "plain.json is not a survey" compare a.json b.json plain.json
    refuses "all of one machine" compare a.json a.json a.json
    refuses "--strict is for verdicts" compare a.json b.json a.json --strict
    refuses "cannot hold machines" compare a.json b.json a.json --format junit
    mb compare -q a.json b.json a.json -o sides.json
    refuses "a comparison of machines" report sides.json
}

@test "real surveys by earlier versions fit one screen" {
    real_surveys
    run -0 mb compare zen.json ice.json
    fits_80_columns "$output"
    ((${#lines[@]} <= 45))
    says "$output" '(Ice Lake)' 'Reading, 1 core'
    says "$(squeezed compare -v zen.json ice.json)" 'rows=1M on B'
}

@test "in a browser, one host name and CPU name with two CPU families are two machines" {
    need_browser
    survey vm 2 100 20 '.machine.caches = [{level: 2, size_bytes: 524288}]' >a.json
    survey vm 2 80 30 '.machine.caches = [{level: 2, size_bytes: 1048576}] | .machine.cpu.family = 26' >b.json
    mb report a.json b.json --html page.html
    JSON=seen.json
    in_browser runs page.html >$JSON
    holds '.title == "2 machines" and .sides.measured[0][1:] == ["A vm (Zen 3)", "B vm (Zen 5)"]'
    holds '.sides.differences | any(. == ["Listed caches", "L2 512 KiB", "L2 1 MiB"])'
}

@test "in a browser, the summary's figures are side by side at the top, with ratios" {
    need_browser
    mb report a.json b.json --html page.html
    JSON=seen.json
    in_browser runs page.html >$JSON
    holds '.sides.measured[1:3] == [["DRAM latency, loaded", "100 ns", "125 ns 0.80× worse"],
        ["Reading, all cores", "20.0 GB/s", "60.0 GB/s 3.00× better"]]'
    holds '.sides.priced[2] == ["Reading, all cores", "200 GB/s", "150 GB/s 0.75× worse"]'
    holds '.firstRatioTop < 600 and (.sections | index("Comparison") | not)'
}

@test "in a browser, ten machines with markup in their names fit the page as text" {
    need_browser
    for i in {1..10}; do
        survey "<img src=x onerror=alert($i)>" $((i * 2)) 100 "$i" '.tags = {price: "<b>2", "<i>": .machine.hostname}' >"m$i.json"
    done
    mb report m*.json --html page.html
    JSON=seen.json
    in_browser runs page.html >$JSON
    holds '.title == "10 machines" and (.sides.measured[1] | length) == 11 and .foreign == 0'
}
