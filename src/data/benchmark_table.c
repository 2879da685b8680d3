/* Every column is a number drawn for each row, which is then stored in the column's type. */
#include "data/benchmark_table.h"

#include <string.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/interrupt.h"
#include "base/random.h"

#define BATCH_ROWS 4096
#define ROWS_PER_LARGE_ID 100
#define TEXT_PREFIX "id"
#define TEXT_PREFIX_BYTES (sizeof TEXT_PREFIX - 1)
#define MILLIONTHS 1e6

const char *const benchmark_column_names[] = {"id1", "id2", "id3", "id4", "id5",
                                              "id6", "v1",  "v2",  "v3",  NULL};

static const struct column_form {
    enum column_type type;
    uint32_t values; /* 0: one for every ROWS_PER_LARGE_ID rows */
    unsigned digits; /* of a text, at least */
} forms[] = {
    {COLUMN_TEXT, 100, 3}, {COLUMN_TEXT, 100, 3}, {COLUMN_TEXT, 0, 10},
    {COLUMN_INT32, 100},   {COLUMN_INT32, 100},   {COLUMN_INT32, 0},
    {COLUMN_INT32, 5},     {COLUMN_INT32, 15},    {COLUMN_DOUBLE, 100000000},
};

/* How one column's numbers, from 0 up to `values`, come about. */
struct column_plan {
    enum {
        DRAWN,
        DIGIT_OF_GROUP, /* (the row's group / divisor) % values */
        HASH_OF_GROUP,  /* the keys before it tell all groups apart already */
    } source;
    uint64_t values, divisor;
    unsigned text_bytes;
};

enum column_type benchmark_table_type(const struct benchmark_table *table, size_t index)
{
    return forms[table->columns[index]].type;
}

static uint64_t usual_values(const struct benchmark_table *table, size_t index)
{
    uint64_t values = forms[table->columns[index]].values;
    return values ? values : larger(table->shape.rows / ROWS_PER_LARGE_ID, 1);
}

static bool follows_shape(const struct benchmark_table *table)
{
    return table->shape.groups || table->shape.distribution != DISTRIBUTION_UNIFORM;
}

uint64_t benchmark_table_groups(const struct benchmark_table *table)
{
    if (table->shape.groups)
        return table->shape.groups;
    unsigned __int128 groups = 1;
    for (size_t i = 0; i < table->key_count && groups < table->shape.rows; i++)
        groups *= usual_values(table, i);
    return groups < table->shape.rows ? (uint64_t)groups : table->shape.rows;
}

static struct column_plan plan_column(const struct benchmark_table *table, size_t index)
{
    struct column_plan plan = {DRAWN, usual_values(table, index), 1};
    if (index < table->key_count && follows_shape(table)) {
        uint64_t groups = larger(benchmark_table_groups(table), 1);
        for (size_t i = 0; i < index; i++)
            plan.divisor *= smaller(usual_values(table, i), divided_up(groups, plan.divisor));
        plan.source = index > 0 && plan.divisor >= groups ? HASH_OF_GROUP : DIGIT_OF_GROUP;
        if (plan.source == DIGIT_OF_GROUP && index == table->key_count - 1)
            plan.values = divided_up(groups, plan.divisor);
    }
    unsigned digits = 0;
    for (uint64_t rest = plan.values; rest > 0; rest /= 10)
        digits++;
    plan.text_bytes = TEXT_PREFIX_BYTES + larger(digits, forms[table->columns[index]].digits);
    return plan;
}

static uint64_t value_bytes(enum column_type type, struct column_plan plan)
{
    return type == COLUMN_TEXT     ? plan.text_bytes
           : type == COLUMN_DOUBLE ? sizeof(double)
                                   : sizeof(int32_t);
}

uint64_t benchmark_table_describe(const struct benchmark_table *table, struct column_set *set)
{
    uint64_t row_bytes = 0;
    *set = (struct column_set){.rows = table->shape.rows, .count = table->count};
    for (size_t i = 0; i < table->count; i++) {
        enum column_type type = benchmark_table_type(table, i);
        set->columns[i] =
            (struct typed_column){alloc_string(benchmark_column_names[table->columns[i]]), type};
        row_bytes +=
            value_bytes(type, plan_column(table, i)) + (type == COLUMN_TEXT ? sizeof(uint64_t) : 0);
    }
    return row_bytes * set->rows;
}

static void store_text(struct typed_column *column, uint64_t row, uint32_t number, unsigned bytes)
{
    char *text = (char *)column->values + row * bytes;
    memcpy(text, TEXT_PREFIX, TEXT_PREFIX_BYTES);
    for (unsigned at = bytes; at-- > TEXT_PREFIX_BYTES; number /= 10)
        text[at] = (char)('0' + number % 10);
    column->offsets[row + 1] = (row + 1) * bytes;
}

static void fill_rows(struct typed_column *column, struct column_plan plan, struct rng *rng,
                      const uint64_t *groups, uint64_t begin, uint64_t end)
{
    for (uint64_t row = begin; row < end; row++) {
        uint64_t number = !groups || plan.source == DRAWN ? rng_below(rng, plan.values)
                          : plan.source == DIGIT_OF_GROUP
                              ? groups[row] / plan.divisor % plan.values
                              : scale_below(mix64(groups[row] + rng->state), plan.values);
        if (column->type == COLUMN_TEXT)
            store_text(column, row, (uint32_t)number + 1, plan.text_bytes);
        else if (column->type == COLUMN_DOUBLE)
            ((double *)column->values)[row] = (double)number / MILLIONTHS;
        else
            ((int32_t *)column->values)[row] = (int32_t)(number + 1);
    }
}

static int generate_column(const struct benchmark_table *table, size_t index,
                           const uint64_t *groups, struct column_set *set, struct error *err)
{
    struct typed_column *column = &set->columns[index];
    struct column_plan plan = plan_column(table, index);
    column->values =
        column_set_array(set, set->rows * value_bytes(column->type, plan), table->pages, err);
    if (!column->values)
        return -1;
    if (column->type == COLUMN_TEXT) {
        column->offsets =
            column_set_array(set, (set->rows + 1) * sizeof(uint64_t), table->pages, err);
        if (!column->offsets)
            return -1;
    }
    struct rng rng = rng_seeded(table->shape.seed, 1 + table->columns[index]);
    for (uint64_t row = 0; row < set->rows && !interrupted(); row += BATCH_ROWS)
        fill_rows(column, plan, &rng, groups, row, smaller(row + BATCH_ROWS, set->rows));
    return 0;
}

int benchmark_table_generate(const struct benchmark_table *table, struct column_set *set,
                             struct error *err)
{
    struct region groups = {0};
    benchmark_table_describe(table, set);
    if (follows_shape(table)) {
        struct key_shape shape = table->shape;
        shape.groups = benchmark_table_groups(table);
        if (region_alloc(&groups, (struct region_request){shape.rows * sizeof(uint64_t)}, err) < 0)
            return -1;
        keys_generate_numbers(&shape, groups.base);
    }
    int status = 0;
    for (size_t i = 0; i < table->count && status == 0; i++)
        status = generate_column(table, i, groups.base, set, err);
    region_free(&groups);
    return status;
}
