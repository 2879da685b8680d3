/* Speed-ups, the estimate of memory stalls, and floors, against worked values. */
#include "tests/unit/unit.h"

#include "probes/explain/metrics.h"

static struct document *document;

/* 160 ns a miss and 20 in flight; 16 GB/s of reads and 8 of writes. */
static const struct capability machine = {160, 8, 16e9, 8e9, .threads = 1};

static int new_document(void **state)
{
    document = document_new(NULL, 0);
    return 0;
}

static int free_document(void **state)
{
    document_free(document);
    return 0;
}

static struct result *kernel_taking(const char *name, const double *seconds, size_t count)
{
    struct result *result = document_add(document, name, "groupby");
    fields_set_text(result->params, "kernel", name);
    for (size_t i = 0; i < count; i++)
        numbers_sample(&result->metrics, &metric_kernel_time, seconds[i]);
    numbers_summarise(&result->metrics);
    numbers_copy(&parts_add(&result->phases, "only")->metrics, result->metrics.items[0]);
    return result;
}

static struct part *phase_taking(double seconds, double in_cache)
{
    struct part *phase = parts_add(&document_add(document, "kernel", "groupby")->phases, "phase");
    numbers_set(&phase->metrics, &metric_kernel_time, seconds);
    numbers_set(&phase->metrics, &metric_instruction_floor, in_cache);
    return phase;
}

static void assert_verdict(struct part *phase, struct memory_demand demand, struct capability can,
                           const char *bound, const char *words)
{
    char *reason = judge_phase(phase, demand, can);
    assert_string_equal(fields_text(phase->facts, "bound", ""), bound);
    assert_contains(reason, words);
    free(reason);
}

/* The ratio of the medians would be 4 / 2. */
static void the_speedup_is_the_median_of_paired_ratios(void **state)
{
    struct spec specs[] = {{.result = kernel_taking("naive", (double[]){3, 4, 9}, 3)},
                           {.result = NULL},
                           {.result = kernel_taking("radix", (double[]){1, 2, 3}, 3)}};
    explain_speedups(specs, 3);
    assert_null(numbers_find(&specs[0].result->metrics, "speedup"));
    assert_near(numbers_value(&specs[2].result->metrics, "speedup"), 3, 0);
    assert_string_equal(fields_text(specs[2].result->extra, "baseline", ""), "naive");
}

static void the_stall_share_is_the_time_that_goes_in_cache(void **state)
{
    struct result *result = kernel_taking("naive", (double[]){5}, 1);
    explain_cached_run(result, kernel_taking("cached", (double[]){0.01}, 1), (double[]){100},
                       "4096 groups");
    const struct number *share = numbers_find(&result->metrics, "memory_stall_share");
    assert_near(share->value, 80, 1e-9);
    assert_int_equal(share->source, SOURCE_ESTIMATED);
    assert_contains(share->method, "4096 groups");
    explain_cached_run(result, kernel_taking("slower", (double[]){6}, 1), NULL, "4096 groups");
    assert_near(numbers_value(&result->metrics, "memory_stall_share"), 0, 0);
}

static void a_wrong_answer_in_cache_fails_the_kernel(void **state)
{
    struct result *result = kernel_taking("naive", (double[]){5}, 1);
    struct result *cached = kernel_taking("cached", (double[]){1}, 1);
    result_fail(cached, "a group is missing");
    explain_cached_run(result, cached, NULL, "4096 groups");
    assert_false(result_ok(result));
    assert_null(numbers_find(&result->metrics, "memory_stall_share"));
}

static void a_disturbed_run_in_cache_casts_doubt_on_the_estimate(void **state)
{
    struct result *result = kernel_taking("naive", (double[]){5}, 1);
    struct result *cached = kernel_taking("cached", (double[]){4}, 1);
    explain_cached_run(result, cached, NULL, "4096 groups");
    assert_int_equal(result->warning_count, 0);
    result_warn(cached, "preempted", "other work held CPU 1");
    explain_cached_run(result, cached, NULL, "4096 groups");
    assert_int_equal(result->warning_count, 1);
    assert_string_equal(result->warnings[0].code, "disturbed_estimate");
    assert_contains(result->warnings[0].message, "other work held CPU 1");
}

static void misses_that_barely_overlap_are_bound_by_latency(void **state)
{
    struct part *phase = phase_taking(5, 0.6);
    struct memory_demand demand = {800000000, 0, 100000000, 512 * MIB};
    assert_verdict(phase, demand, machine, "latency",
                   "3.20 are in flight, though a core can overlap 20.0");
    assert_near(numbers_value(&phase->metrics, "latency_floor_s"), 0.8, 1e-9);
    assert_near(numbers_value(&phase->metrics, "bandwidth_floor_s"), 0.05, 1e-9);
    assert_near(numbers_value(&phase->metrics, "floor_s"), 0.8, 1e-9);
    assert_int_equal(numbers_find(&phase->metrics, "floor_s")->source, SOURCE_ESTIMATED);

    struct capability four_cores = machine;
    four_cores.threads = 4;
    assert_verdict(phase, demand, four_cores, "latency", "512 MiB");
    assert_near(numbers_value(&phase->metrics, "latency_floor_s"), 0.2, 1e-9);
}

static void streaming_near_the_machines_rate_is_bound_by_bandwidth(void **state)
{
    struct part *phase = phase_taking(0.25, 0.1);
    assert_verdict(phase, (struct memory_demand){800000000, 1600000000}, machine, "bandwidth",
                   "at 6.40 GB/s, where this machine reaches 8.00 GB/s");
    assert_near(numbers_value(&phase->metrics, "floor_s"), 0.2, 1e-9);
}

static void time_that_stays_in_cache_is_bound_by_instructions(void **state)
{
    struct part *phase = phase_taking(1, 0.9);
    assert_verdict(phase, (struct memory_demand){800000000, 0, 100000000, MIB}, machine,
                   "instructions", "90% as long");
    assert_near(numbers_value(&phase->metrics, "floor_s"), 0.9, 1e-9);
}

static void the_bound_is_never_bandwidth_beside_a_larger_floor_for_instructions(void **state)
{
    assert_verdict(phase_taking(0.25, 0.24), (struct memory_demand){800000000, 1600000000}, machine,
                   "instructions", "96% as long");
}

static void a_floor_above_the_time_is_not_shown_as_one(void **state)
{
    struct part *phase = phase_taking(0.5, 0.1);
    free(judge_phase(phase, (struct memory_demand){800000000, 0, 100000000, GIB}, machine));
    assert_int_equal(numbers_find(&phase->metrics, "latency_floor_s")->source, SOURCE_UNAVAILABLE);
    assert_near(numbers_value(&phase->metrics, "floor_s"), 0.1, 1e-9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_speedup_is_the_median_of_paired_ratios),
        cmocka_unit_test(the_stall_share_is_the_time_that_goes_in_cache),
        cmocka_unit_test(a_wrong_answer_in_cache_fails_the_kernel),
        cmocka_unit_test(a_disturbed_run_in_cache_casts_doubt_on_the_estimate),
        cmocka_unit_test(misses_that_barely_overlap_are_bound_by_latency),
        cmocka_unit_test(streaming_near_the_machines_rate_is_bound_by_bandwidth),
        cmocka_unit_test(time_that_stays_in_cache_is_bound_by_instructions),
        cmocka_unit_test(the_bound_is_never_bandwidth_beside_a_larger_floor_for_instructions),
        cmocka_unit_test(a_floor_above_the_time_is_not_shown_as_one),
    };
    return cmocka_run_group_tests(tests, new_document, free_document);
}
