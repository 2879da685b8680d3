/* Rows of a table, held as columns: the form of all tables, batches and read buffers.
 */
#ifndef MB_PROBES_JOIN_COLUMNS_H
#define MB_PROBES_JOIN_COLUMNS_H

#include "machine/region.h"

#define MAX_INNERS 3
/* An alignment that suits direct I/O on any device. A column's size is a multiple of it. */
#define COLUMN_ALIGNMENT 4096

enum join_column {
    COLUMN_KEY,                /* one for each inner table: in an inner table, only its own */
    COLUMN_VALUE = MAX_INNERS, /* what is summed, as an exact decimal */
    COLUMN_FILTER,             /* what an inner row is chosen by */
    COLUMN_CODE,               /* what is grouped by, as the id of a label */
    COLUMN_COUNT
};

#define INNER_COLUMNS (1U << COLUMN_KEY | 1U << COLUMN_FILTER | 1U << COLUMN_CODE)

/* Columns that the table lacks are NULL. */
struct rows {
    uint64_t count;
    void *columns[COLUMN_COUNT];
};

static inline size_t column_width(unsigned column)
{
    return column == COLUMN_CODE ? 1 : column == COLUMN_FILTER ? 4 : 8;
}

static inline uint64_t *rows_keys(const struct rows *rows, unsigned inner)
{
    return rows->columns[COLUMN_KEY + inner];
}

static inline int64_t *rows_values(const struct rows *rows)
{
    return rows->columns[COLUMN_VALUE];
}

static inline int32_t *rows_filters(const struct rows *rows)
{
    return rows->columns[COLUMN_FILTER];
}

static inline uint8_t *rows_codes(const struct rows *rows)
{
    return rows->columns[COLUMN_CODE];
}

/* Up to `most` rows, from `first` on. */
static inline struct rows rows_slice(const struct rows *rows, uint64_t first, uint64_t most)
{
    struct rows slice = {rows->count - first < most ? rows->count - first : most};
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        if (rows->columns[column])
            slice.columns[column] = (char *)rows->columns[column] + first * column_width(column);
    return slice;
}

/* `set` has a bit for each enum join_column. */
size_t columns_row_bytes(unsigned set);
uint64_t column_bytes(unsigned column, uint64_t count);
uint64_t columns_bytes(unsigned set, uint64_t count);
/* Lays the columns one after another over memory of columns_bytes. */
struct rows rows_over(void *memory, unsigned set, uint64_t count);

/* Rows with their own memory. All zeros is empty. */
struct column_table {
    struct rows rows;
    struct region regions[COLUMN_COUNT];
};

/* Zeroed and untouched. */
int column_table_alloc(struct column_table *table, unsigned set, uint64_t count, enum pages pages,
                       struct error *err);
void column_table_free(struct column_table *table);

#endif
