/* Every GROUP BY kernel, at every thread count, against a sort. */
#include "tests/unit/unit.h"

#include <stdio.h>
#include <sys/mman.h>

#include "machine/cpu.h"
#include "probes/groupby/kernel_set.h"
#include "probes/groupby/tuned.h"

#define MOST_ROWS 300000

static struct bench bench;
static uint64_t keys[MOST_ROWS], sorted[MOST_ROWS];
static struct group expected[MOST_ROWS];

/* The versions of the tuned kernel that this CPU runs. */
static const struct tuned_routines *versions[4] = {&tuned_portable};

static uint64_t hash_of(const struct tuned_routines *routines, uint64_t key)
{
    uint64_t hash;
    routines->hash(&key, 1, &hash);
    return hash;
}

static int open_bench(void **state)
{
#if defined(__x86_64__)
    if (cpu_has(CPU_AVX2))
        versions[1] = &tuned_avx2;
    if (cpu_has(CPU_AVX512))
        versions[2] = &tuned_avx512;
#endif
    struct error err;
    bench = (struct bench){.counter_policy = COUNTERS_OFF, .document = document_new(NULL, 0)};
    if (topology_load(&bench.topology, &err) < 0)
        return -1;
    return counter_plan_new(COUNTERS_OFF, NULL, &bench.counters, &err);
}

static int close_bench(void **state)
{
    counter_plan_free(bench.counters);
    document_free(bench.document);
    topology_free(&bench.topology);
    return 0;
}

/* Also orders groups, whose first member is the key. */
static int compare_keys(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static struct summary group_by_sorting(uint64_t rows)
{
    memcpy(sorted, keys, rows * sizeof *keys);
    qsort(sorted, rows, sizeof *sorted, compare_keys);
    uint64_t groups = 0;
    for (uint64_t row = 0; row < rows; row++) {
        if (row == 0 || sorted[row] != sorted[row - 1])
            expected[groups++] = (struct group){sorted[row], 0};
        expected[groups - 1].count++;
    }
    return (struct summary){rows, groups, checksum_of_rows(keys, rows)};
}

static void run_contest(struct kernel_set *set, struct groupby_settings settings, unsigned threads,
                        struct summary summary)
{
    struct error err;
    struct run_options options = {.threads = threads, .repeat = 1, .pages = PAGES_4K};
    kernel_set_init(set, &settings, &options, summary, keys);
    assert_ok(kernel_set_run(set, &bench, &err), &err);
}

/* The two variants after the last kernel are tuned without AVX-512, and in plain C. */
static void assert_kernels_match_a_sort(uint64_t rows, unsigned threads, uint64_t partitions)
{
    struct summary summary = group_by_sorting(rows);
    for (unsigned variant = 0; variant < GROUPBY_KERNELS + 2; variant++) {
        setenv("MB_NO_AVX512", variant == GROUPBY_KERNELS ? "1" : "", true);
        struct groupby_settings settings = {.partitions = partitions,
                                            .portable = variant > GROUPBY_KERNELS};
        settings.kernels[variant >= GROUPBY_KERNELS ? GROUPBY_TUNED : variant] = true;
        struct kernel_set set;
        run_contest(&set, settings, threads, summary);
        struct group_list *answer = &set.workspace.answer;
        qsort(answer->groups, summary.groups, sizeof *answer->groups, compare_keys);
        if (answer->count != summary.groups || !result_ok(set.specs[0].result) ||
            memcmp(answer->groups, expected, summary.groups * sizeof *expected) != 0)
            fail_msg("%s is wrong on %lu rows, %lu groups, %u threads, %lu partitions",
                     set.specs[0].name, rows, summary.groups, threads, partitions);
        bench_discard(&bench, &set.specs[0]);
        kernel_set_free(&set);
    }
}

static unsigned passes_without_pages;

static int look_for_pages(struct worker *w, struct error *err)
{
    const struct workspace *workspace = ((const struct kernel_config *)w->job->config)->workspace;
    unsigned char has_scratch = 1, has_answer = 1;
    mincore(workspace->scratch.base, 1, &has_scratch);
    mincore(workspace->output.base, 1, &has_answer);
    passes_without_pages += !((has_scratch | has_answer) & 1);
    return 0;
}

static void every_pass_of_the_total_time_starts_without_pages(void **state)
{
    for (uint64_t row = 0; row < 1000; row++)
        keys[row] = row;
    struct error err;
    struct groupby_settings settings = {.kernels[GROUPBY_NAIVE] = true};
    struct run_options options = {.threads = 1, .repeat = 3, .pages = PAGES_4K};
    struct kernel_set set;
    kernel_set_init(&set, &settings, &options, group_by_sorting(1000), keys);
    struct probe probe = *set.specs[0].probe;
    const struct phase phases[] = {
        probe.phases[0], {"look", look_for_pages}, probe.phases[1], probe.phases[2], {0}};
    probe.phases = phases;
    set.specs[0].probe = &probe;
    assert_ok(kernel_set_run(&set, &bench, &err), &err);
    assert_true(result_ok(set.specs[0].result));
    assert_int_equal(passes_without_pages, options.repeat);
    bench_discard(&bench, &set.specs[0]);
    kernel_set_free(&set);
}

static void no_rows_and_fewer_rows_than_threads(void **state)
{
    for (uint64_t rows = 0; rows < 3; rows++) {
        keys[rows] = 7;
        assert_kernels_match_a_sort(rows, 1, 0);
        assert_kernels_match_a_sort(rows, 4, 0);
    }
}

/* Key 0 also has the hash 0, which is what a free slot holds. */
static void no_key_is_reserved(void **state)
{
    const uint64_t edges[] = {0, UINT64_MAX, 1, INT64_MAX, UINT64_C(1) << 63};
    for (uint64_t others = 0; others <= 20000; others += 20000) {
        for (uint64_t row = 0; row < 600 + others; row++)
            keys[row] = row < 600 ? edges[row % COUNT_OF(edges)] : mix64(row);
        assert_kernels_match_a_sort(600 + others, 2, 0);
    }
}

static void one_key_has_all_rows_or_half_of_them(void **state)
{
    for (uint64_t row = 0; row < 140000; row++)
        keys[row] = UINT64_MAX;
    assert_kernels_match_a_sort(140000, 1, 0);
    for (uint64_t row = 0; row < 140000; row += 2)
        keys[row] = row;
    assert_kernels_match_a_sort(140000, 3, 0);
}

static void keys_that_differ_in_few_bits(void **state)
{
    const unsigned shifts[] = {0, 1, 20, 32, 49};
    for (size_t s = 0; s < COUNT_OF(shifts); s++) {
        for (uint64_t row = 0; row < 20000; row++)
            keys[row] = row << shifts[s];
        assert_kernels_match_a_sort(20000, 1, 0);
    }
}

/* One partition and one slot for all: the rounds must turn the bits until the keys come apart. */
static void keys_whose_hashes_collide(void **state)
{
    for (size_t v = 0; versions[v]; v++) {
        for (uint64_t row = 0; row < 20000; row++)
            keys[row] = versions[v]->unhash(row % 9000 << 50);
        assert_kernels_match_a_sort(20000, 2, 0);
    }
}

static void random_shapes(void **state)
{
    struct rng rng = rng_seeded(2026, 0);
    for (unsigned trial = 0; trial < 25; trial++) {
        struct key_shape shape = {.rows = 1 + rng_below(&rng, two_to_the(4 + rng_below(&rng, 13))),
                                  .distribution = trial % 5,
                                  .exponent = 0.5 + rng_real(&rng),
                                  .seed = trial};
        shape.groups = 1 + (rng_below(&rng, shape.rows) >> rng_below(&rng, 10));
        keys_generate(&shape, keys);
        uint64_t partitions = rng_below(&rng, 2) ? 0 : two_to_the(1 + rng_below(&rng, 12));
        assert_kernels_match_a_sort(shape.rows, 1 + (unsigned)rng_below(&rng, 5), partitions);
    }
}

static void a_wrong_answer_fails_the_check(void **state)
{
    keys_generate(&(struct key_shape){.rows = 1000, .groups = 100}, keys);
    const struct summary right = group_by_sorting(1000);
    const struct summary wrong[] = {
        {1000, 99, right.checksum}, {1000, 101, right.checksum}, {1000, 100, right.checksum + 1}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct kernel_set set;
        run_contest(&set, (struct groupby_settings){.kernels = {true, true, true, true}}, 1,
                    wrong[i]);
        for (size_t k = 0; k < GROUPBY_KERNELS; k++)
            assert_contains(fields_text(set.specs[k].result->check, "message", ""),
                            "but the input has");
        assert_false(set.workspace.answer_checked);
        kernel_set_free(&set);
    }
}

static void the_checksum_sees_a_row_in_the_wrong_group(void **state)
{
    const uint64_t rows[] = {0, 5, 5, 0, 5};
    const struct group right[] = {{5, 3}, {0, 2}}, wrong[] = {{5, 2}, {0, 3}};
    assert_int_equal(summary_of_groups(right, 2).checksum, checksum_of_rows(rows, 5));
    assert_int_not_equal(summary_of_groups(wrong, 2).checksum, checksum_of_rows(rows, 5));
}

static void assert_counts_past_32_bits(const struct tuned_routines *routines)
{
    const uint64_t key = 42, weight = 65535, entries = 70000;
    static uint64_t slots[1 << 17];
    struct round round = {.slots = slots,
                          .partition = hash_of(routines, key) & weight,
                          .partition_bits = 16,
                          .index_bits = 17};
    for (uint64_t i = 0; i < entries; i++)
        keys[i] = hash_of(routines, key) | weight;
    struct group group;
    assert_int_equal(routines->count(&round, keys, entries, sorted, keys), 0);
    assert_int_equal(round.used, 1);
    assert_int_equal(routines->drain(&round, &group), UINT64_C(4587450000));
    assert_int_equal(group.key, key);
    assert_int_equal(group.count, UINT64_C(4587450000));
}

static void counts_have_64_bits(void **state)
{
    for (size_t v = 0; versions[v]; v++)
        assert_counts_past_32_bits(versions[v]);
    struct scratch scratch = {0};
    struct count_table table = count_table_new(&scratch, INDEX_TOP_BITS, 0);
    count_table_add(&scratch, &table, 0, (struct group){0, UINT32_MAX});
    count_table_add(&scratch, &table, 0, (struct group){0, 1});
    assert_int_equal(table.slots[0].count, UINT64_C(1) << 32);
    scratch_reset(&scratch);
}

/* Thrown at random into 4 slots each, keys get 88.5% as many slots as there are keys. */
static void assert_spreads_keys(const struct tuned_routines *routines)
{
    enum {
        KEYS = 1 << 14,
        SLOTS = 4 * KEYS
    };
    for (unsigned shift = 0; shift <= 50; shift++) {
        static bool taken[SLOTS];
        unsigned count = 0;
        memset(taken, 0, sizeof taken);
        for (uint64_t i = 0; i < KEYS; i++) {
            uint64_t hash = hash_of(routines, i << shift);
            assert_int_equal(routines->unhash(hash), i << shift);
            count += !taken[hash % SLOTS];
            taken[hash % SLOTS] = true;
        }
        if (count < 0.87 * KEYS)
            fail_msg("%d keys i << %u get only %u slots", KEYS, shift, count);
    }
}

static void the_hash_spreads_keys_at_any_stride(void **state)
{
    for (size_t v = 0; versions[v]; v++)
        assert_spreads_keys(versions[v]);
}

static struct key_stats key_stats_of(struct key_shape shape)
{
    struct scratch scratch = {0};
    keys_generate(&shape, keys);
    struct key_stats stats = tuned_sample(&scratch, keys, shape.rows, 1);
    scratch_reset(&scratch);
    return stats;
}

static void the_sample_tells_few_groups_from_many(void **state)
{
    struct key_stats few = key_stats_of((struct key_shape){.rows = MOST_ROWS, .groups = 100});
    assert_int_equal(few.groups, 100);
    assert_in_range(few.hot.keys, 95, 100);
    struct key_stats many = key_stats_of((struct key_shape){.rows = MOST_ROWS, .groups = 50000});
    assert_in_range(many.groups, 30000, 80000);
    assert_int_equal(many.hot.keys, 0);
    struct key_stats skewed =
        key_stats_of((struct key_shape){MOST_ROWS, 50000, DISTRIBUTION_ZIPF, .exponent = 1});
    assert_in_range(skewed.hot.keys, 50, 500);
}

static void sorting_counts_distinct_keys(void **state)
{
    struct rng rng = rng_seeded(7, 0);
    for (unsigned trial = 0; trial < 24; trial++) {
        uint64_t rows = rng_below(&rng, 20000), groups, varying = rng_next(&rng);
        for (unsigned thinning = 0; thinning < trial % 4; thinning++)
            varying &= rng_next(&rng);
        for (uint64_t row = 0; row < rows; row++)
            keys[row] = mix64(rng_below(&rng, rows)) & varying;
        struct error err;
        assert_ok(count_groups_by_sorting(keys, rows, &groups, &err), &err);
        assert_int_equal(groups, group_by_sorting(rows).groups);
    }
}

static void ranking_puts_the_largest_first_and_loses_none(void **state)
{
    for (uint64_t wanted = 1; wanted <= 1000; wanted *= 10) {
        struct permutation order = permutation_seeded(1000, wanted);
        for (uint64_t key = 0; key < 1000; key++)
            expected[permutation_at(&order, key)] = (struct group){key, 500 - key / 2};
        struct summary before = summary_of_groups(expected, 1000);
        groups_rank(expected, 1000, wanted);
        for (uint64_t place = 0; place < wanted; place++)
            assert_int_equal(expected[place].key, place);
        assert_int_equal(summary_of_groups(expected, 1000).checksum, before.checksum);
    }
}

static void a_doubling_block_needs_room_for_two_sizes_only(void **state)
{
    struct scratch scratch = {.base = (char *)keys, .bytes = 96 * KIB};
    struct block block = scratch_take(&scratch, KIB);
    for (size_t bytes = 2 * KIB; bytes <= 128 * KIB; bytes *= 2) {
        assert_int_equal(scratch.overflow_bytes, 0);
        struct block doubled = scratch_take_opposite(&scratch, block, bytes);
        scratch_return(&scratch, block);
        block = doubled;
    }
    assert_int_equal(scratch.overflow_bytes, 128 * KIB);
    scratch_reset(&scratch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pass_of_the_total_time_starts_without_pages),
        cmocka_unit_test(no_rows_and_fewer_rows_than_threads),
        cmocka_unit_test(no_key_is_reserved),
        cmocka_unit_test(one_key_has_all_rows_or_half_of_them),
        cmocka_unit_test(keys_that_differ_in_few_bits),
        cmocka_unit_test(keys_whose_hashes_collide),
        cmocka_unit_test(random_shapes),
        cmocka_unit_test(a_wrong_answer_fails_the_check),
        cmocka_unit_test(the_checksum_sees_a_row_in_the_wrong_group),
        cmocka_unit_test(counts_have_64_bits),
        cmocka_unit_test(the_hash_spreads_keys_at_any_stride),
        cmocka_unit_test(the_sample_tells_few_groups_from_many),
        cmocka_unit_test(sorting_counts_distinct_keys),
        cmocka_unit_test(ranking_puts_the_largest_first_and_loses_none),
        cmocka_unit_test(a_doubling_block_needs_room_for_two_sizes_only),
    };
    return cmocka_run_group_tests(tests, open_bench, close_bench);
}
