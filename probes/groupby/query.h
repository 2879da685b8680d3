/* SELECT keys, aggregates FROM a table GROUP BY keys, over columns in memory. */
#ifndef MB_PROBES_GROUPBY_QUERY_H
#define MB_PROBES_GROUPBY_QUERY_H

#include "data/column.h"

#define MOST_KEYS 16
#define MOST_AGGREGATES 16

enum aggregate_function {
    FUNCTION_COUNT,
    FUNCTION_SUM,
    FUNCTION_MIN,
    FUNCTION_MAX,
    FUNCTION_AVG,
};

struct query_aggregate {
    enum aggregate_function function;
    /* NULL for count(*). Only count takes text. */
    const struct typed_column *column;
};

/* Keys are integers, decimals or text. It has at least one, and may have no aggregate. */
struct group_query {
    uint64_t rows;
    const struct typed_column *keys[MOST_KEYS];
    struct query_aggregate aggregates[MOST_AGGREGATES];
    unsigned key_count, aggregate_count;
};

#endif
