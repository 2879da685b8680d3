/* Generates the table that db-benchmark groups. A seed gives the same table everywhere. */
#ifndef MB_DATA_BENCHMARK_TABLE_H
#define MB_DATA_BENCHMARK_TABLE_H

#include "data/column_set.h"
#include "data/key_generator.h"

#define BENCHMARK_MOST_GROUPS INT32_MAX

extern const char *const benchmark_column_names[]; /* id1 to id6 and v1 to v3; ends with NULL */

struct benchmark_table {
    /* With no groups and the uniform distribution, every column is drawn on its own as in
     * db-benchmark, and is the same whichever others are made. Otherwise the key columns together
     * follow the shape. */
    struct key_shape shape;
    enum pages pages;
    /* Indexes into benchmark_column_names, without repeats. The keys come first, and v3 is none. */
    unsigned columns[MOST_COLUMNS];
    size_t count, key_count;
};

enum column_type benchmark_table_type(const struct benchmark_table *table, size_t index);
/* The most groups that the key columns can make. */
uint64_t benchmark_table_groups(const struct benchmark_table *table);
/* Gives the set its rows and its columns' names and types, but no arrays. Returns their bytes. */
uint64_t benchmark_table_describe(const struct benchmark_table *table, struct column_set *set);
/* Stops early on an interrupt. The caller frees the set, after an error too. */
int benchmark_table_generate(const struct benchmark_table *table, struct column_set *set,
                             struct error *err);

#endif
