#!/usr/bin/env bats
# A long run has threads of its own beside the runner's, so this also runs under ThreadSanitizer.
load helpers

@test "a long run's busy threads stop with it" {
    mb_json survey -q --for 1s --only cpu
    holds '.skipped == [] and .results[0].metrics.sustained_rate.value > 0'
}
