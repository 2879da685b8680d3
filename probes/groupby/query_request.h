/* A query as the user names it with --by and --agg, or with --query, before it has any columns. */
#ifndef MB_PROBES_GROUPBY_QUERY_REQUEST_H
#define MB_PROBES_GROUPBY_QUERY_REQUEST_H

#include "data/benchmark_table.h"
#include "data/key_column.h"
#include "probes/groupby/query.h"

extern const char *const aggregate_function_names[]; /* ends with NULL */
extern const char *const benchmark_query_names[];    /* q1 and so on; ends with NULL */

/* All zeros is empty. */
struct query_request {
    const char *name; /* of db-benchmark's query, or NULL */
    char *keys[MOST_KEYS];
    struct aggregate_request {
        enum aggregate_function function;
        char *column; /* NULL for count(*) */
    } aggregates[MOST_AGGREGATES];
    unsigned key_count, aggregate_count;
};

/* Each appends a list with commas: `a,b`, and `sum(v1),count(*)`. A name may be in double quotes.
 */
int query_request_add_keys(struct query_request *request, const char *list, struct error *err);
int query_request_add_aggregates(struct query_request *request, const char *list,
                                 struct error *err);
/* Fills an empty request with the query of this index in benchmark_query_names. */
void query_request_benchmark(struct query_request *request, size_t index);
void query_request_free(struct query_request *request);

/* Lists in `table`, which has its shape and pages, the columns of db-benchmark that the request
 * names. Points the query at the places in `set` that benchmark_table_generate will give them. */
int query_request_bind_benchmark(const struct query_request *request, struct benchmark_table *table,
                                 const struct column_set *set, struct group_query *query,
                                 struct error *err);

/* Reads the columns that the request names, and points the query at them. The caller frees the set,
 * after an error too. */
int query_request_load(const struct query_request *request, const struct key_request *file,
                       struct column_set *set, struct group_query *query, struct error *err);

/* As in sum(v1); the caller frees it. */
char *aggregate_name(const struct query_aggregate *aggregate);

#endif
