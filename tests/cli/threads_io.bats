#!/usr/bin/env bats
# mb io on several threads, which share a log, a series and the record of what they read back. These
# also run under ThreadSanitizer.
load helpers
load io_helpers

@test "threads of every engine share one count and one log" {
    for engine in $(engines); do
        mb_json io -q --engine "$engine" --depth "$(depth_for "$engine")" --threads 3 --rand \
            --rwmix 0.5 -b 16K --size 1M --count 600 --logfile log .
        holds '.results[0] | .check.ok and .metrics.ios.value == 600'
        (($(wc -l <log) == 600))
    done
}

@test "threads read back each block that any of them wrote, once" {
    written data 64K
    mb_json io -q --threads 3 --write --overwrite --rand --verify --count 900 data
    holds '.results[0].check | .verified_blocks == 16 and .bad_blocks == 0'
}

@test "threads share the series of a timed run, after a warm-up" {
    mb_json io -q --threads 3 --write --sync fdatasync --size 1M --warmup 0.05 -t 1.1 --rate 300 .
    holds '.results[0] | .check.ok and (.series | length) > 0'
}

@test "threads share the cursor of a replay" {
    printf 'R 0 %d 4096\n' {0..405504..4096} | xargs "$RIGS/make_dump" >dump
    mb_json io -q --threads 3 --replay dump --size 1M .
    holds '.results[0].metrics.ios.value == 100'
}

@test "jobs with different delays and warm-ups run together, and one ends the others" {
    printf '%s\n' '[global]' filename=shared size=256k time_based numjobs=2 \
        '[long]' rw=randrw runtime=600 '[late]' startdelay=20ms ramp_time=20ms runtime=600 \
        '[brief]' rw=write fsync=4 ramp_time=50ms runtime=200ms exitall=1 >jobs.fio
    mb_json io --job jobs.fio --alone
    holds 'all(.results[]; .check.ok and (.partial | not)) and .results[0].metrics.time_s.value < 60'
}
