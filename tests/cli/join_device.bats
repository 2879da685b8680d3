#!/usr/bin/env bats
# mb join --device, on whatever OpenCL device the machine has. The rig preload_opencl.so makes it
# pass for a GPU, or fail.
# The single quotes hold the variables of jq, and of an inner shell.
# shellcheck disable=SC2016
load helpers
load join_helpers

setup_file() {
    export POCL_CACHE_DIR=$MB_BUILD/pocl-cache
    # PoCL and its compiler never free their own state.
    printf 'leak:%s\n' libpocl libLLVM libclang-cpp >"$BATS_FILE_TMPDIR/leaks"
    export LSAN_OPTIONS=suppressions=$BATS_FILE_TMPDIR/leaks:print_suppressions=0
}

setup() {
    has_opencl || skip "needs an OpenCL driver"
    cd "$BATS_TEST_TMPDIR" || return
}

# as_device DESCRIPTION COMMAND...
as_device() {
    FAKE_DEVICE=$1 LD_PRELOAD=$RIGS/preload_opencl.so "${@:2}"
}

# agrees ARGS...: built either way, the device gives the checksum of the naive kernel beside it.
agrees() {
    local way
    for way in rebuild pinned; do
        join_json --device opencl --naive --counters off --chunk 257K --inner "$way" "$@"
        holds "[.results[].params.kernel] == [\"naive\", \"opencl\"] and all(.results[]; .check.ok)
            and .results[1].params.inner == \"$way\""
        checksum >/dev/null
    done
}

# fails STATUS PART DESCRIPTION ARGS...: a clear error, and no figure on stdout or in the file.
fails() {
    run "-$1" --separate-stderr as_device "$3" mb join --device opencl -o out.json "${@:4}"
    # shellcheck disable=SC2154
    says "$stderr" "$2"
    [[ -z $output && ! -e out.json ]]
}

@test "generated tables give the CPU's checksum, also with random keys and uneven chunks" {
    agrees --scale 0.03
    holds '.results[1].check.groups == 35'
    as_device gpu agrees --scale 0.03 --keys random --rows 100003 --seed 7
    agrees --scale 0.000001 --rows 1
}

@test "files with duplicates, NULLs and sums past 64 bits give the CPU's checksum" {
    local files=(--orders orders.csv --lineitem lineitem.csv) labels
    # The sums are private to a work-item, shared in work-group memory, and global, in that order.
    for labels in 2 20 256; do
        "$PYTHON" "$ROOT/tests/rigs/random_tables.py" "$labels" 20000 40000 "$labels"
        agrees "${files[@]}"
        holds '.results[1].check.matches > 40000'
        as_device gpu agrees "${files[@]}"
    done
}

@test "no matches, no orders that pass and no rows give no groups" {
    printf '%s\n' o_orderkey,o_orderdate,o_orderpriority 1,1998-01-01,HIGH >orders.csv
    printf '%s\n' l_orderkey,l_extendedprice,l_shipmode 2,1.00,AIR >lineitem.csv
    sed s/1998/1990/ orders.csv >old.csv
    local pair
    for pair in orders.csv:lineitem.csv old.csv:lineitem.csv /dev/null:/dev/null; do
        as_device gpu agrees --orders "${pair%:*}" --lineitem "${pair#*:}"
        holds '.results[1].check.groups == 0'
    done
}

@test "pinning copies no inner row back, and a rebuild copies those that pass" {
    # 15,000 orders of 13 bytes and 60,000 line items of 17 go out; 7 × 6 sums of 24 come back.
    join_json --device opencl --scale 0.01 --pinned-threshold 1K
    holds '.results[0] | .params.inner == "pinned" and
        [.phases[].name] == ["compile", "setup", "build", "probe"] and
        (.metrics | map_values(.value) | .bytes_copied == 0 and .bytes_to_host == 1008 and
            .bytes_to_device == 1215000 and .host_to_device_bytes_per_s > 0 and
            .device_to_host_bytes_per_s > 0 and .launch_latency_ns > 0) and
        all(.phases[2:][].metrics; .device_kernel_s.value > 0 and
            .device_time_s.value >= .copy_to_device_s.value)'
    holds '.results[0] | .phases[3].metrics.time_s.value as $probe | .metrics | map_values(.value) |
        .probe_copy_share / (100 * 1020000 / $probe / .host_to_device_bytes_per_s) - 1 | fabs < 0.001'
    join_json --device opencl --scale 0.01
    holds '.results[0] | .params.index_bytes as $table | .params.inner == "rebuild" and
        (.metrics | map_values(.value) | (.bytes_copied / 150000 - 0.19 | fabs) < 0.02 and
            .bytes_to_host == .bytes_copied + 1008 + 8 and .bytes_to_device == 1215000 + $table)'
}

@test "streamed tables give the CPU's checksum, and may be larger than the device's memory" {
    need_direct_io
    as_device gpu,small agrees --scale 0.01 --rows 700k --stream .
    holds '.results[1].metrics | .bytes_read.value > 11e6 and .storage_idle_s.value >= 0'
    as_device gpu,small agrees --scale 0.01 --rows 700k
    holds 'any(.results[1].warnings[]; .code == "pageable_memory")'
}

@test "the result and mb doctor name the device, and the result says when it is a CPU" {
    join_json --device opencl:0 --scale 0.001
    holds '.results[0] | (.params.device_type == "CPU") == any(.warnings[]; .code == "cpu_device")'
    local name
    name=$(jq -r '.results[0].params.device' "$JSON")
    mb doctor --json >doctor.json
    [[ $(jq -r '.opencl_devices[0].name' doctor.json) == "$name" ]]
    run -0 --separate-stderr mb join --device opencl --scale 0.001 --repeat 1
    fits_80_columns "$output"
    says "$(xargs <<<"${output//\'/}")" "$name" compile "Host to device"
}

@test "the text and the page say which device ran, on how many units, and how fast its link is" {
    as_device gpu join_json --device opencl --naive --scale 0.001 --chunk 256K
    jq '.results[1].params += {device: "Big <One>", device_compute_units: 132} |
        .results[1].metrics.host_to_device_bytes_per_s |= {value: 54.3e9, unit, source}' "$JSON" >gpu.json
    run -0 --separate-stderr mb report gpu.json
    says "$(tr '\n' ' ' <<<"$output")" "opencl ran on the GPU Big <One>, with 132 compute units"
    mb report gpu.json --html page.html
    grep -qF "opencl ran on the GPU Big &lt;One&gt;, with 132 compute units" page.html
    grep -q "Host to device.*54\.3.GB/s" page.html
}

@test "mb doctor outlives a driver that crashes, and says so" {
    as_device crashes mb doctor --json >doctor.json
    holds '.opencl_devices == [] and (.checks | length > 10 and
        any(.[]; .name == "opencl" and (.message | contains("driver crashed"))))' doctor.json
}

@test "a device that is absent, unfit, too small or lost gives an error and no figure" {
    mkdir no-drivers
    OCL_ICD_VENDORS=$PWD/no-drivers fails 3 "there is no OpenCL device" ""
    OCL_ICD_VENDORS=$PWD/no-drivers mb doctor --json >doctor.json
    holds '.opencl_devices == [] and any(.checks[]; .message | contains("no OpenCL device"))' doctor.json
    refuses "there is no device opencl:99" join --device opencl:99
    fails 3 cl_khr_int64_base_atomics no-atomics
    fails 3 "this compiler is broken" bad-compiler --scale 0.001
    fails 2 "the inner table does not fit" small --scale 0.5 --rows 10
    fails 2 "smaller --chunk" small --scale 0.001
    local launch
    for launch in 2 10 26 50; do
        fails 3 "failed to finish a command" "lost=$launch" --scale 0.001 --chunk 256K
    done
}

@test "options that the device lacks are refused" {
    refuses "--star is only for the CPU" join --device opencl --star
    refuses "--explain is only for the CPU" join --device opencl --explain
    refuses "--counters simulated is only" join --device opencl --counters simulated
    refuses "one thread drives the device" join --device opencl --threads 2
    refuses "--portable applies to" join --device opencl --portable
    refuses "takes opencl or opencl:N" join --device cuda
    refuses "takes opencl or opencl:N" join --device opencl:gpu
}

@test "Oclgrind finds no race and no access out of bounds" {
    need_plain_build
    need_program oclgrind
    local labels way kind
    for labels in 2 20 40; do
        "$PYTHON" "$ROOT/tests/rigs/random_tables.py" "$labels" 2500 4500 "$labels"
        for way in rebuild pinned; do
            # As a GPU, it gets a GPU's large work-groups.
            [[ $labels == 2 && $way == pinned ]] && kind=cpu || kind=gpu
            FAKE_DEVICE=$kind oclgrind --data-races --uniform-writes --check-api --log oclgrind.log \
                bash -c 'LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"' "$RIGS/preload_opencl.so" \
                "$MB" join --device opencl --orders orders.csv --lineitem lineitem.csv \
                --chunk 256K --inner "$way" --repeat 1 --json >out.json
            holds '.results[0] | .check.ok and (.params.device | test("Oclgrind"))' out.json
            diff /dev/null oclgrind.log
        done
    done
}
