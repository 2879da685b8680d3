/* A table in memory: typed columns of one length, and the memory that they lie in. */
#ifndef MB_DATA_COLUMN_SET_H
#define MB_DATA_COLUMN_SET_H

#include "data/column.h"
#include "machine/region.h"

#define MOST_COLUMNS 32

/* All zeros is empty. */
struct column_set {
    uint64_t rows;
    struct typed_column columns[MOST_COLUMNS];
    size_t count;
    char *note; /* NULL, or the guesses that the user should hear of */

    struct region regions[3 * MOST_COLUMNS];
    size_t region_count;
};

/* Adds a zeroed array, with its padding, that lives as long as the set. NULL on an error. */
void *column_set_array(struct column_set *set, uint64_t bytes, enum pages pages, struct error *err);
void column_set_free(struct column_set *set);

/* int32, int64, double, text, or for two places decimal(2). */
struct label column_type_name(const struct typed_column *column);

static inline struct value column_value(const struct typed_column *column, uint64_t row)
{
    if (column->nulls && column->nulls[row])
        return (struct value){VALUE_NULL};
    switch (column->type) {
    case COLUMN_INT32:
        return (struct value){VALUE_EXACT, .exact = ((const int32_t *)column->values)[row]};
    case COLUMN_DOUBLE:
        return (struct value){VALUE_REAL, .real = ((const double *)column->values)[row]};
    case COLUMN_TEXT:
        return (struct value){VALUE_TEXT,
                              .text = (const char *)column->values + column->offsets[row],
                              .length = column->offsets[row + 1] - column->offsets[row]};
    default:
        return (struct value){VALUE_EXACT, .exact = ((const int64_t *)column->values)[row]};
    }
}

#endif
