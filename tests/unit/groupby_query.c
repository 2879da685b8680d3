/* The kernels of a query on tables that are built to mislead them, against the reference. */
#include "tests/unit/unit.h"

#include <stdio.h>

#include "data/column_set.h"
#include "probes/groupby/engine/engine.h"
#include "probes/groupby/engine/finished.h"
#include "probes/groupby/kernel_set.h"

#define LONGEST_TEXT 100

static struct bench bench;
static struct column_set table;
static struct group_query query;
static char tuned_route[32];

static int open_bench(void **state)
{
    struct error err;
    bench = (struct bench){.counter_policy = COUNTERS_OFF, .document = document_new(NULL, 0)};
    if (topology_load(&bench.topology, &err) < 0)
        return -1;
    return counter_plan_new(COUNTERS_OFF, NULL, &bench.counters, &err);
}

static int close_bench(void **state)
{
    column_set_free(&table);
    counter_plan_free(bench.counters);
    document_free(bench.document);
    topology_free(&bench.topology);
    return 0;
}

static void start_table(uint64_t rows)
{
    column_set_free(&table);
    table = (struct column_set){rows};
    query = (struct group_query){rows};
}

/* What a column holds in each row. A text is the number, padded to the length with zeros. */
struct cell {
    int64_t number;
    int length;
    bool is_null;
};
typedef struct cell cell_at(uint64_t row);

static const struct typed_column *add_column(enum column_type type, cell_at *cell_of)
{
    struct error err;
    struct typed_column *column = &table.columns[table.count++];
    uint64_t rows = table.rows, step = type == COLUMN_TEXT ? LONGEST_TEXT : sizeof(int64_t);
    *column = (struct typed_column){.type = type, .places = type == COLUMN_DECIMAL ? 2 : 0};
    column->values = column_set_array(&table, rows * step, PAGES_4K, &err);
    if (type == COLUMN_TEXT)
        column->offsets = column_set_array(&table, (rows + 1) * sizeof(uint64_t), PAGES_4K, &err);
    for (uint64_t row = 0; row < rows; row++) {
        struct cell cell = cell_of(row);
        if (cell.is_null) {
            if (!column->nulls)
                column->nulls = column_set_array(&table, rows, PAGES_4K, &err);
            column->nulls[row] = 1;
            cell = (struct cell){0};
        }
        if (type == COLUMN_TEXT)
            column->offsets[row + 1] =
                column->offsets[row] +
                (uint64_t)sprintf((char *)column->values + column->offsets[row], "%.*lu",
                                  cell.length, (uint64_t)cell.number);
        else if (type == COLUMN_INT32)
            ((int32_t *)column->values)[row] = (int32_t)cell.number;
        else if (type == COLUMN_DOUBLE)
            ((double *)column->values)[row] = (double)cell.number / 7;
        else
            ((int64_t *)column->values)[row] = cell.number;
    }
    return column;
}

static void add_key(enum column_type type, cell_at *cell_of)
{
    query.keys[query.key_count++] = add_column(type, cell_of);
}

static void add_aggregate(enum aggregate_function function, const struct typed_column *column)
{
    query.aggregates[query.aggregate_count++] = (struct query_aggregate){function, column};
}

/* The variant after the last kernel is tuned in plain C. */
static void assert_kernels_are_right(unsigned threads, uint64_t partitions)
{
    struct error err;
    struct query_check check = {0};
    assert_ok(query_check_make(&check, &query, &err), &err);
    for (unsigned variant = 0; variant <= GROUPBY_KERNELS; variant++) {
        struct groupby_settings settings = {.partitions = variant == GROUPBY_RADIX ? partitions : 0,
                                            .portable = variant == GROUPBY_KERNELS,
                                            .without_total_time = true};
        settings.kernels[settings.portable ? GROUPBY_TUNED : variant] = true;
        struct run_options options = {.threads = threads, .repeat = 1, .pages = PAGES_4K};
        struct kernel_set set;
        kernel_set_init_query(&set, &settings, &options, &query, &check);
        assert_ok(kernel_set_run(&set, &bench, &err), &err);
        const struct result *result = set.specs[0].result;
        if (!result_ok(result) || !set.workspace.answer_checked)
            fail_msg("%s on %lu rows and %u threads: %s", set.specs[0].name, query.rows, threads,
                     result_failure(result));
        assert_null(result_warning(result, "scratch_overflow"));
        snprintf(tuned_route, sizeof tuned_route, "%s", fields_text(result->params, "route", ""));
        bench_discard(&bench, &set.specs[0]);
        kernel_set_free(&set);
    }
    query_check_free(&check);
}

static struct cell any_number(uint64_t row)
{
    return (struct cell){(int64_t)mix64(row + 1)};
}

/* What random_cell draws from. */
static struct {
    uint64_t seed, values, null_share;
    int shortest, lengths;
    int64_t first, stride;
} drawn;

static struct cell random_cell(uint64_t row)
{
    uint64_t bits = mix64(drawn.seed + row), value = scale_below(bits, drawn.values);
    return (struct cell){(int64_t)((uint64_t)drawn.first + value * (uint64_t)drawn.stride),
                         drawn.shortest + (int)(value % (uint64_t)drawn.lengths),
                         bits % 100 < drawn.null_share};
}

static void draw_column(struct rng *rng, uint64_t most_values)
{
    const int64_t firsts[] = {0, -3, INT64_MIN, INT64_MAX - 40, INT32_MAX - 40};
    const uint64_t null_shares[] = {0, 0, 10, 90, 100};
    drawn.seed = rng_next(rng);
    drawn.values = 1 + (rng_next(rng) % most_values >> rng_next(rng) % 12);
    drawn.null_share = null_shares[rng_next(rng) % COUNT_OF(null_shares)];
    drawn.shortest = (int)(rng_next(rng) % 56 >> rng_next(rng) % 4);
    drawn.lengths = 1 + (int)(rng_next(rng) % 40 >> rng_next(rng) % 6);
    drawn.first = rng_next(rng) % 2 ? 0 : firsts[rng_next(rng) % COUNT_OF(firsts)];
    drawn.stride = rng_next(rng) % 3 ? 1 : (int64_t)(rng_next(rng) << rng_next(rng) % 50);
}

static void random_queries(void **state)
{
    const enum column_type key_types[] = {COLUMN_INT32, COLUMN_INT64, COLUMN_DECIMAL, COLUMN_TEXT,
                                          COLUMN_TEXT};
    for (uint64_t seed = 0; seed < 80; seed++) {
        struct rng rng = rng_seeded(seed, 0);
        start_table(seed < 3 ? seed : rng_next(&rng) % 20000 >> rng_next(&rng) % 6);
        for (uint64_t keys = seed % 2 ? 1 : 1 + rng_next(&rng) % 5; keys > 0; keys--) {
            draw_column(&rng, 20000);
            add_key(key_types[rng_next(&rng) % COUNT_OF(key_types)], random_cell);
        }
        for (uint64_t inputs = rng_next(&rng) % 4; inputs > 0; inputs--) {
            draw_column(&rng, UINT64_MAX);
            const struct typed_column *column = add_column(rng_next(&rng) % 5, random_cell);
            for (enum aggregate_function f = FUNCTION_COUNT; f <= FUNCTION_AVG; f++)
                if (rng_next(&rng) % 2 && (f == FUNCTION_COUNT || column->type != COLUMN_TEXT))
                    add_aggregate(f, column);
        }
        if (seed % 3)
            add_aggregate(FUNCTION_COUNT, NULL);
        assert_kernels_are_right(1 + rng_next(&rng) % 4, two_to_the(1 + rng_next(&rng) % 9));
    }
}

/* No sample is likely to meet the odd rows. */
static struct cell few_keys_and_odd_rows(uint64_t row)
{
    if (row % 25013 == 17)
        return (struct cell){row % 2 ? -1000000 : 1000000, 60, row % 3 == 0};
    return (struct cell){(int64_t)(mix64(row) % 50)};
}

static void keys_that_the_sample_missed(void **state)
{
    const enum column_type types[] = {COLUMN_INT32, COLUMN_INT64, COLUMN_TEXT};
    for (size_t t = 0; t < COUNT_OF(types); t++) {
        start_table(150000);
        add_key(types[t], few_keys_and_odd_rows);
        add_aggregate(FUNCTION_SUM, add_column(COLUMN_INT64, any_number));
        for (unsigned threads = 1; threads <= 3; threads += 2)
            assert_kernels_are_right(threads, 16);
        assert_string_equal(tuned_route, types[t] == COLUMN_TEXT ? "table" : "array");
    }
}

/* Keys that the sample meets twice make it think that it has seen most of them. */
static struct cell frequent_keys_and_a_long_tail(uint64_t row)
{
    return (struct cell){(int64_t)mix64(row % 2 ? row : 2 * (mix64(row) % 500))};
}

static void a_table_that_outgrows_its_estimate_gives_way_to_partitions(void **state)
{
    start_table(300000);
    add_key(COLUMN_INT64, frequent_keys_and_a_long_tail);
    add_aggregate(FUNCTION_MAX, add_column(COLUMN_DOUBLE, any_number));
    assert_kernels_are_right(1, 64);
    assert_string_equal(tuned_route, "table_then_partitions");
    assert_kernels_are_right(3, 64);
}

/* Sparse, so that they need a table. The key 0 looks like a free slot, one key has most rows of
 * the second half, and new keys keep coming, so that the table grows while rows wait in it. */
static struct cell awkward_keys(uint64_t row)
{
    uint64_t value = row > 100000 && row % 4 ? 7 : mix64(row) % (1 + row % 100000 / 16);
    return (struct cell){(int64_t)(value * 1000003), .is_null = drawn.null_share && row % 97 == 0};
}

/* With AVX-512, slots of four and eight words are added to as one vector. */
static void every_width_of_slot(void **state)
{
    const enum column_type types[] = {COLUMN_INT32, COLUMN_INT64, COLUMN_TEXT};
    const enum aggregate_function functions[] = {FUNCTION_SUM, FUNCTION_MIN, FUNCTION_AVG,
                                                 FUNCTION_MAX, FUNCTION_MAX};
    for (unsigned aggregates = 1; aggregates <= COUNT_OF(functions); aggregates++) {
        start_table(200000);
        drawn.null_share = aggregates % 2;
        add_key(types[aggregates % COUNT_OF(types)], awkward_keys);
        for (unsigned a = 0; a < aggregates; a++)
            add_aggregate(functions[a], add_column(a % 3 == 2 ? COLUMN_DOUBLE : COLUMN_INT32,
                                                   a == 1 ? awkward_keys : any_number));
        assert_kernels_are_right(1, 16);
        assert_string_equal(tuned_route, "table");
        assert_kernels_are_right(2, 16);
    }
}

/* The kernels of a set take turns in the same memory, and report after the last turn. */
static void each_kernel_reports_its_own_pass(void **state)
{
    start_table(20000);
    add_key(COLUMN_INT32, few_keys_and_odd_rows);
    struct error err;
    struct query_check check = {0};
    assert_ok(query_check_make(&check, &query, &err), &err);
    struct groupby_settings settings = {.kernels = {true, true, true, true}};
    struct run_options options = {.threads = 1, .repeat = 2, .pages = PAGES_4K};
    struct kernel_set set;
    kernel_set_init_query(&set, &settings, &options, &query, &check);
    assert_ok(kernel_set_run(&set, &bench, &err), &err);
    assert_int_equal(fields_count(set.specs[GROUPBY_NAIVE].result->params, "partitions", 0), 0);
    assert_int_equal(fields_count(set.specs[GROUPBY_RADIX].result->params, "partitions", 0), 4096);
    assert_string_equal(fields_text(set.specs[GROUPBY_TUNED].result->params, "route", ""), "array");
    kernel_set_free(&set);
    query_check_free(&check);
}

static struct cell long_text(uint64_t row)
{
    return (struct cell){(int64_t)(row % 2), 40};
}

/* Forges the references that two texts would have if their hashes were the same. */
static void long_texts_are_compared_and_not_only_their_hashes(void **state)
{
    start_table(4);
    add_key(COLUMN_TEXT, long_text);
    struct row_layout layout;
    layout_init(&layout, &query, (unsigned[]){1});
    uint64_t row[3];
    for (uint64_t i = 0; i < COUNT_OF(row); i++)
        row[i] = TEXT_REFERENCE << TEXT_TAG_SHIFT | 0xabc00 | i;
    struct packed_keys key = {row, .word_step = 1, .has_references = true};
    assert_false(key_equals(&layout, key, &row[1]));
    assert_true(key_equals(&layout, key, &row[2]));
}

static struct cell greatest_number(uint64_t row)
{
    return (struct cell){INT64_MAX};
}

/* A sum of 32-bit integers could wrap in 64 bits only over more rows than a test can have. */
static void sums_are_wide_wherever_they_could_wrap(void **state)
{
    start_table(1);
    add_key(COLUMN_INT32, greatest_number);
    add_aggregate(FUNCTION_SUM, query.keys[0]);
    struct row_layout layout;
    query.rows = UINT32_MAX;
    layout_init(&layout, &query, NULL);
    assert_int_equal(layout.states[0].kind, STATE_SUM);
    query.rows++;
    layout_init(&layout, &query, NULL);
    assert_int_equal(layout.states[0].kind, STATE_WIDE_SUM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_queries),
        cmocka_unit_test(keys_that_the_sample_missed),
        cmocka_unit_test(a_table_that_outgrows_its_estimate_gives_way_to_partitions),
        cmocka_unit_test(every_width_of_slot),
        cmocka_unit_test(each_kernel_reports_its_own_pass),
        cmocka_unit_test(long_texts_are_compared_and_not_only_their_hashes),
        cmocka_unit_test(sums_are_wide_wherever_they_could_wrap),
    };
    return cmocka_run_group_tests(tests, open_bench, close_bench);
}
