#!/usr/bin/env bats
# mb os starts threads and processes from its own threads, so this also runs under ThreadSanitizer.
load helpers

@test "every test gives a latency, and percentiles that are in order" {
    mb_json os -t 0.3 --repeat 3
    holds '[.results[].params.test] | unique == ["fault", "fork", "gettime", "jitter", "switch", "syscall",
        "tcp", "thread", "timer", "wakeup"]'
    holds 'all(.results[] | select(.name | test("wakeup|huge|jitter") | not); .metrics.latency_ns.value > 0)'
    holds '[.results[].metrics | select(.latency_p99_ns.value)
        | [.latency_p99_ns, .latency_p999_ns, .latency_max_ns | .value // empty]] | length > 0 and all(. == sort)'
}
