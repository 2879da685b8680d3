#!/usr/bin/env bats
# What the GROUP BY kernels do with several threads. These also run under ThreadSanitizer.

load helpers

@test "every kernel gives one thread's answer on three, whatever the distribution" {
    for dist in uniform zipf clustered; do
        mb_json groupby --naive --rows 40k --dist "$dist" --repeat 1 --counters off
        alone=$(jq -c '.results[0].check' "$JSON")
        mb_json groupby --rows 40k --dist "$dist" --threads 3 --repeat 2 --counters off
        holds "[.results[].check] == [range(4) | $alone]"
    done
}

@test "threads share the portable kernel, few groups, and the run in cache" {
    mb_json groupby --portable --rows 40k --groups 10 --threads 4 --repeat 1
    holds '[.results[].check | .ok and .groups == 10 and .rows == 40000] == [range(4) | true]'
}

@test "every kernel gives one thread's answer to a query on three" {
    for query in q1 q3 q5 q10; do
        mb_json groupby --naive --query "$query" --rows 20k --repeat 1 --no-total --counters off
        alone=$(jq -c '.results[0].check' "$JSON")
        mb_json groupby --query "$query" --rows 20k --threads 3 --repeat 1 --counters off
        holds "[.results[].check] == [range(4) | $alone]"
    done
}
