/* A few groups of a query's table, over few enough rows to stay in cache. */
#ifndef MB_PROBES_GROUPBY_SMALL_TABLE_H
#define MB_PROBES_GROUPBY_SMALL_TABLE_H

#include "base/random.h"
#include "probes/groupby/query.h"

struct small_table {
    struct group_query query; /* the same query, over the small columns */

    /* Its own. */
    struct typed_column columns[MOST_KEYS + MOST_AGGREGATES];
    const struct typed_column *sources[MOST_KEYS + MOST_AGGREGATES];
    unsigned column_count;
    uint64_t *picks, groups, source_rows; /* each row copies one of `groups` rows of the source */
    bool renumbers_key;
    struct rng rng;
};

/* With `renumbers_key`, the one key is a number that counts the groups from 0. */
void small_table_init(struct small_table *table, const struct group_query *query, uint64_t rows,
                      uint64_t groups, bool renumbers_key);
/* Puts the same rows in another order. */
void small_table_shuffle(struct small_table *table);
void small_table_free(struct small_table *table);

#endif
