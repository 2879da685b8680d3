#!/usr/bin/env bats
# mb lock on several threads. These also run under ThreadSanitizer, which sees whether each lock
# orders the accesses to the count that it protects.
load helpers

@test "every mode keeps its count on three threads" {
    mb_json lock -q --threads 3 --count 300 --critical 5 --rwmix 1 --repeat 2
    holds 'all(.results[]; .check.ok and .check.count == 900)'
}

@test "readers and writers share a rwlock, and every mode ends on time" {
    mb_json lock -q --threads 3 --rwmix 0.3 -t 0.1 --repeat 1
    holds 'all(.results[]; .check.ok and .metrics.ops_per_s.value > 0)'
}
