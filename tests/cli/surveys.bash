# Invented surveys whose right comparison is known: load surveys

# survey HOST CORES LATENCY_NS GB_PER_S [FILTER]: each figure has an interval of ±1%. The jq filter
# changes the finished document.
survey() {
    jq -n --arg host "$1" --argjson cores "$2" --argjson ns "$3" --argjson rate "$4" '
        def figure($value; $unit; $better): {$value, $unit, $better, source: "measured",
            ci95: [$value * 0.99, $value * 1.01]};
        def result($name; $threads; $metrics): {$name, probe: "mem", workload_version: 1,
            params: {$threads, rounds: 9}, $metrics, check: {ok: true}};
        {schema: "mb/1", started: "2026-01-01T00:00:00Z", command: ["mb", "survey"], findings: [],
         machine: {hostname: $host, kernel: "6.1", memory_bytes: 8589934592, cpu: {$cores,
            model: "AMD EPYC", vendor: "AuthenticAMD", architecture: "x86_64", family: 25,
            model_number: 1}},
         results: [
            result("mem/loaded"; 1; {latency_ns: figure(77; "ns"; "lower"),
                loaded_latency_ns: figure($ns; "ns"; "lower")}),
            result("mem/seq/threads=\($cores)"; $cores;
                {bytes_per_s: figure($rate * 1e9; "bytes/s"; "higher")})],
         summary: [
            {"label": "DRAM latency, loaded", result: "mem/loaded", metric: "loaded_latency_ns"},
            {"label": "Reading, \($cores) cores", result: "mem/seq/threads=\($cores)",
                metric: "bytes_per_s"}]}' | jq "${5:-.}"
}

# real_surveys: zen.json and ice.json, which earlier versions of mb saved on two VMs.
real_surveys() {
    cp "$ROOT/results/survey.json" zen.json
    gzip -dc "$ROOT/tests/released/saved/survey.json.gz" >ice.json
}
