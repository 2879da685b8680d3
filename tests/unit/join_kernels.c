/* Seeded properties: on tables of any shape, every join kernel on any number of threads finds what
 * sorting and searching finds. */
#include "tests/unit/unit.h"

#include "probes/join/load.h"
#include "probes/join/probe.h"

#include "harness/runner.h"

#define TRIALS 64
#define CHOSEN_DATE 19980101
#define OTHER_DATE 19970501

enum key_pattern {
    KEYS_IN_A_ROW,
    KEYS_SHIFTED,
    KEYS_WITH_A_GAP,
    KEYS_AT_THE_TOP,
    KEYS_AT_BOTH_ENDS,
    KEYS_RANDOM,
    KEYS_REPEATED,
    KEYS_WITH_ONE_REPEAT,
    KEY_PATTERNS
};

static uint64_t make_key(enum key_pattern pattern, uint64_t i, uint64_t salt)
{
    unsigned low = salt % 5, gap = salt / 5 % 40;
    switch (pattern) {
    case KEYS_SHIFTED:
        return (i << salt % 48) + salt % 1000;
    case KEYS_WITH_A_GAP:
        return (i >> low << (low + gap) | (i & ((1U << low) - 1))) ^ salt;
    case KEYS_AT_THE_TOP:
        return UINT64_MAX - i;
    case KEYS_AT_BOTH_ENDS:
        return i % 2 ? ~(i / 2) : i / 2;
    case KEYS_RANDOM:
        return mix64(i);
    case KEYS_REPEATED:
        return i % 2 ? 0 : i % (1 + salt % 100);
    case KEYS_WITH_ONE_REPEAT:
        return i == 500 + salt % 500 ? salt % 499 : i;
    default:
        return i;
    }
}

static void add_labels(struct dictionary *labels, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        struct error err;
        uint64_t id;
        struct label text = format_grouped(i);
        assert_ok(dictionary_add(labels, text.s, strlen(text.s), &id, &err), &err);
    }
}

static void make_query(struct query *query, unsigned trial)
{
    struct rng rng = rng_seeded(trial, 0);
    enum key_pattern pattern = trial % KEY_PATTERNS;
    uint64_t salt = rng_next(&rng), percent_chosen = 1 + rng_below(&rng, 120);
    uint64_t inner_rows = rng_below(&rng, trial % 5 ? 3000 : 10);
    unsigned priorities = 1U << rng_below(&rng, 9), modes = 1 + (unsigned)rng_below(&rng, 9);
    struct error err;
    query_init(query, &tpch_shape);
    query->outer_rows = rng_below(&rng, 6000);
    add_labels(query->inners[0].labels, priorities);
    add_labels(query->outer_labels, modes);
    assert_ok(
        column_table_alloc(&query->inners[0].table, INNER_COLUMNS, inner_rows, PAGES_4K, &err),
        &err);
    assert_ok(column_table_alloc(&query->outer, shape_columns(&tpch_shape.outer), query->outer_rows,
                                 PAGES_4K, &err),
              &err);
    const struct rows *inner = &query->inners[0].table.rows, *outer = &query->outer.rows;
    for (uint64_t row = 0; row < inner->count; row++) {
        rows_keys(inner, 0)[row] = make_key(pattern, row, salt);
        rows_filters(inner)[row] = rng_below(&rng, 100) < percent_chosen ? CHOSEN_DATE : OTHER_DATE;
        rows_codes(inner)[row] = (uint8_t)rng_below(&rng, priorities);
    }
    for (uint64_t row = 0; row < outer->count; row++) {
        /* Some keys lie past the last order's, and some are one bit away from an order's. */
        uint64_t key = make_key(pattern, rng_below(&rng, inner_rows + 50), salt);
        rows_keys(outer, 0)[row] = key ^ (uint64_t)(row % 3 == 0) << rng_below(&rng, 64);
        rows_values(outer)[row] = (int64_t)rng_next(&rng) / 10;
        rows_codes(outer)[row] = (uint8_t)rng_below(&rng, modes);
    }
    struct reference reference = {0};
    query_gather_statistics(query);
    assert_ok(reference_start(&reference, query, &err), &err);
    reference_add(&reference, outer);
    reference_finish(&reference, query);
    reference_free(&reference);
}

/* Leaves the kernel nothing that it was told beforehand, so that a pass which used any of it would
 * give a wrong answer. */
static void spoil_knowledge(struct worker *w)
{
    struct join_state *state = w->job->state;
    if (w->index > 0)
        return;
    state->known = (struct query){.unique = true};
    state->partitions = (struct partitions){0};
    memset(state->indexes, 0, sizeof state->indexes);
}

/* Gives the result's check, which the probe makes against the query's expected sums. */
static bool kernel_is_right(struct bench *bench, struct join_config config, unsigned threads,
                            bool afresh)
{
    struct run_options options = {.threads = threads, .repeat = 2, .pages = PAGES_4K};
    struct spec spec;
    struct error err;
    struct probe probe = *join_probe_for(&config);
    const struct phase phases[] = {
        {"statistics", join_start_afresh}, probe.phases[1], probe.phases[2], {0}};
    if (afresh) {
        probe.phases = phases;
        probe.reset = spoil_knowledge;
    }
    spec_init(&spec, &probe, &config, &options, "join/trial");
    spec.sampling = SAMPLE_PASS;
    spec.seconds = 0;
    assert_ok(runner_run(bench, &spec, 1, &err), &err);
    bool right = result_ok(spec.result) && json_object_get(spec.result->check, "checksum");
    bench_discard(bench, &spec);
    spec_free(&spec);
    return right;
}

static struct join_config configure(struct query *query, const struct join_routines *kernel,
                                    unsigned threads)
{
    /* A cache this small makes many partitions of a small table, with buffers that fill. */
    return join_configure(query, kernel, 4 * KIB, threads);
}

/* The last two kernels are tuned again, without AVX-512 and in plain C. */
static void assert_kernels_equal_a_sort(struct bench *bench, bool afresh)
{
    const struct join_routines *const kernels[] = {&naive_join, &radix_join, &tuned_join,
                                                   &tuned_join, &tuned_join};
    unsigned kinds_seen[INDEX_DENSE + 1] = {0}, partitioned = 0, with_repeats = 0;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        struct query query;
        make_query(&query, trial);
        with_repeats += !query.unique;
        for (unsigned k = 0; k < COUNT_OF(kernels); k++) {
            unsigned threads = 1 + (trial / KEY_PATTERNS + k) % 4;
            setenv("MB_NO_AVX512", k == 3 ? "1" : "", true);
            struct join_config config = configure(&query, kernels[k], threads);
            config.rebuilds = !afresh && trial % 3 == 0;
            if (k == 4)
                config.matcher = &portable_matcher;
            kinds_seen[config.indexes[0].kind]++;
            partitioned += config.partitions.count > 0;
            if (!kernel_is_right(bench, config, threads, afresh))
                fail_msg("trial %u, kernel %u, %u threads", trial, k, threads);
        }
        query_free(&query);
    }
    assert_true(kinds_seen[INDEX_DENSE] > 20 && kinds_seen[INDEX_BLOOM] > 20 && partitioned > 20);
    assert_true(with_repeats > 8);
}

static void every_kernel_and_thread_count_equals_a_sort(void **state)
{
    assert_kernels_equal_a_sort(*state, false);
}

static void a_kernel_that_is_told_nothing_equals_a_sort(void **state)
{
    assert_kernels_equal_a_sort(*state, true);
}

/* Digits of 3 bits lie at every offset in a word, and across two. */
static void a_repeated_key_is_seen_at_any_place_with_any_two_labels(void **state)
{
    const struct inner_statistics statistics = {0, 63, 63, .chosen_rows = 64, .digit_count = 8};
    static _Alignas(64) char memory[16 * KIB];
    for (unsigned trial = 0; trial < 2 * (INDEX_DENSE + 1) * 64 * 7 * 7; trial++) {
        atomic_bool seen = false;
        struct inner_index index = index_design(&statistics, trial / 2 % (INDEX_DENSE + 1));
        index.shared = trial % 2;
        index.saw_repeated_key = &seen;
        index_place(&index, memset(memory, 0, index.bytes));
        unsigned choice = trial / 2 / (INDEX_DENSE + 1);
        const uint64_t keys[] = {(choice + 1) % 64, choice % 64, (choice + 63) % 64, choice % 64};
        const uint16_t digits[] = {7, 1 + choice / 64 % 7, 7, 1 + choice / 64 / 7};
        index_insert(&index, keys, digits, 3);
        assert_false(seen);
        index_insert(&index, keys + 3, digits + 3, 1);
        assert_true(seen);
    }
}

static void a_sum_that_is_off_by_the_least_amount_fails_the_check(void **state)
{
    struct query query;
    make_query(&query, 1);
    query.expected[query.group_count - 1].sum++;
    assert_false(kernel_is_right(*state, configure(&query, &tuned_join, 1), 1, false));
    query_free(&query);
}

static void idle_time_is_what_no_read_covers(void **state)
{
    const uint64_t ms = 1000000;
    struct storage_log log = {0};
    storage_log_issued(&log, 1000 * ms, 2);
    storage_log_arrived(&log, 1100 * ms, 1000 * ms, 100000);
    storage_log_arrived(&log, 1200 * ms, 1000 * ms, 100000);
    storage_log_issued(&log, 1500 * ms, 1);
    storage_log_arrived(&log, 1600 * ms, 1500 * ms, 200000);
    assert_int_equal(log.busy_ns, 300 * ms);

    struct series_list list = {0};
    storage_log_series(log, 600.0 * ms, &list);
    const double *rates = series_column(list.items[0], "bytes_per_s")->values;
    assert_near(series_column(list.items[0], "time_s")->values[0], 0.004, 1e-12);
    assert_near(rates[10], 1.5e6, 1);
    assert_near(rates[40], 0.5e6, 1);
    assert_near(rates[80], 0, 0);
    assert_near(rates[140], 2e6, 1);
    series_list_free(&list);
}

static int open_bench(void **state)
{
    struct bench *bench = *state = alloc_zeroed(1, sizeof *bench);
    struct error err;
    bench->document = document_new(NULL, 0);
    bench->counter_policy = COUNTERS_OFF;
    return topology_load(&bench->topology, &err) < 0
               ? -1
               : counter_plan_new(COUNTERS_OFF, NULL, &bench->counters, &err);
}

static int close_bench(void **state)
{
    struct bench *bench = *state;
    counter_plan_free(bench->counters);
    document_free(bench->document);
    topology_free(&bench->topology);
    free(bench);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_kernel_and_thread_count_equals_a_sort),
        cmocka_unit_test(a_kernel_that_is_told_nothing_equals_a_sort),
        cmocka_unit_test(a_repeated_key_is_seen_at_any_place_with_any_two_labels),
        cmocka_unit_test(a_sum_that_is_off_by_the_least_amount_fails_the_check),
        cmocka_unit_test(idle_time_is_what_no_read_covers),
    };
    return cmocka_run_group_tests(tests, open_bench, close_bench);
}
