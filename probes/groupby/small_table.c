/* Copying a few rows of a table, many times over. */
#include "probes/groupby/small_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/groupby/engine/layout.h"

/* One from each of as many stretches of the source as there are groups. */
static uint64_t source_row(const struct small_table *table, uint64_t pick)
{
    uint64_t stretch = table->source_rows / table->groups;
    return pick * stretch + scale_below(mix64(pick + 1), stretch);
}

static const struct typed_column *small_column_of(struct small_table *table,
                                                  const struct typed_column *source)
{
    for (unsigned c = 0; c < table->column_count; c++)
        if (table->sources[c] == source)
            return &table->columns[c];
    uint64_t rows = table->query.rows, bytes = source->offsets ? 0 : rows * column_step(source);
    for (uint64_t row = 0; source->offsets && row < rows; row++) {
        const uint64_t *offsets = source->offsets + source_row(table, table->picks[row]);
        bytes += offsets[1] - offsets[0];
    }
    table->sources[table->column_count] = source;
    struct typed_column *column = &table->columns[table->column_count++];
    *column = *source;
    column->values = alloc_zeroed(bytes + COLUMN_PADDING_BYTES, 1);
    if (source->offsets)
        column->offsets = alloc_zeroed((rows + 1) * sizeof(uint64_t) + COLUMN_PADDING_BYTES, 1);
    if (source->nulls)
        column->nulls = alloc_zeroed(rows + COLUMN_PADDING_BYTES, 1);
    return column;
}

void small_table_init(struct small_table *table, const struct group_query *query, uint64_t rows,
                      uint64_t groups, bool renumbers_key)
{
    *table = (struct small_table){*query, .groups = groups, .source_rows = query->rows,
                                  .renumbers_key = renumbers_key, .rng = rng_seeded(rows, 0)};
    table->query.rows = rows;
    table->picks = alloc_zeroed(rows, sizeof *table->picks);
    for (uint64_t row = 0; row < rows; row++)
        table->picks[row] = row % groups;
    for (unsigned k = 0; k < query->key_count; k++)
        table->query.keys[k] = small_column_of(table, query->keys[k]);
    for (unsigned a = 0; a < query->aggregate_count; a++)
        if (query->aggregates[a].column)
            table->query.aggregates[a].column = small_column_of(table, query->aggregates[a].column);
    small_table_shuffle(table);
}

static void fill_column(const struct small_table *table, unsigned c)
{
    const struct typed_column *source = table->sources[c], *column = &table->columns[c];
    size_t step = column_step(source);
    for (uint64_t row = 0; row < table->query.rows; row++) {
        uint64_t pick = table->picks[row], from = source_row(table, pick);
        bool is_null = source->nulls && source->nulls[from];
        if (source->nulls)
            column->nulls[row] = is_null;
        if (source->offsets) {
            uint64_t length = source->offsets[from + 1] - source->offsets[from];
            memcpy((char *)column->values + column->offsets[row],
                   (const char *)source->values + source->offsets[from], length);
            column->offsets[row + 1] = column->offsets[row] + length;
        } else {
            const void *value = (const char *)source->values + from * step;
            bool renumbers = c == 0 && table->renumbers_key && !is_null;
            memcpy((char *)column->values + row * step, renumbers ? &pick : value, step);
        }
    }
}

void small_table_shuffle(struct small_table *table)
{
    for (uint64_t row = table->query.rows; row > 1; row--) {
        uint64_t other = scale_below(rng_next(&table->rng), row), pick = table->picks[other];
        table->picks[other] = table->picks[row - 1];
        table->picks[row - 1] = pick;
    }
    for (unsigned c = 0; c < table->column_count; c++)
        fill_column(table, c);
}

void small_table_free(struct small_table *table)
{
    for (unsigned c = 0; c < table->column_count; c++) {
        free(table->columns[c].values);
        free(table->columns[c].offsets);
        free(table->columns[c].nulls);
    }
    free(table->picks);
}
