/* The two queries, and what is known of their tables before a kernel runs. */
#include "probes/join/query.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "probes/join/statistics.h"

#define UNITED_STATES 24 /* TPC-H's number for the nation */

/* SELECT l_shipmode, o_orderpriority, sum(l_extendedprice) FROM lineitem, orders
 * WHERE l_orderkey = o_orderkey AND o_orderdate > '1997-05-01' GROUP BY 1, 2 */
const struct query_shape tpch_shape = {
    .inner_count = 1,
    .inners = {{"orders",
                {"o_orderkey", [COLUMN_FILTER] = "o_orderdate", "o_orderpriority"},
                19970502,
                INT32_MAX}},
    .outer = {"lineitem",
              {"l_orderkey", [COLUMN_VALUE] = "l_extendedprice", [COLUMN_CODE] = "l_shipmode"}},
    .grouped_by = {OUTER_TABLE, 0},
    .grouped_count = 2,
};

/* Q3.2 of the Star Schema Benchmark: revenue by customer's city, supplier's city and year, within
 * one nation and six years. The smallest table that drops the most rows is met first. */
const struct query_shape star_shape = {
    .inner_count = 3,
    .inners = {{"supplier",
                {"s_suppkey", [COLUMN_FILTER] = "s_nation", "s_city"},
                UNITED_STATES,
                UNITED_STATES},
               {"customer",
                {"c_custkey", [COLUMN_FILTER] = "c_nation", "c_city"},
                UNITED_STATES,
                UNITED_STATES},
               {"date", {"d_datekey", [COLUMN_FILTER] = "d_year", "d_year"}, 1992, 1997}},
    .outer = {"lineorder", {"lo_suppkey", "lo_custkey", "lo_orderdate", "lo_revenue"}},
    .grouped_by = {1, 0, 2},
    .grouped_count = 3,
};

void query_init(struct query *query, const struct query_shape *shape)
{
    *query = (struct query){.shape = shape, .unique = true, .outer_labels = dictionary_new()};
    for (unsigned i = 0; i < shape->inner_count; i++)
        query->inners[i].labels = dictionary_new();
}

void query_free(struct query *query)
{
    for (unsigned i = 0; i < MAX_INNERS; i++) {
        column_table_free(&query->inners[i].table);
        dictionary_free(query->inners[i].labels);
    }
    column_table_free(&query->outer);
    dictionary_free(query->outer_labels);
    free(query->expected);
    free(query->priced);
    free(query->note);
    *query = (struct query){0};
}

unsigned shape_columns(const struct table_shape *shape)
{
    unsigned set = 0;
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        set |= (unsigned)(shape->columns[column] != NULL) << column;
    return set;
}

void query_gather_statistics(struct query *query)
{
    for (unsigned i = 0; i < query->shape->inner_count; i++) {
        struct partial_statistics whole = statistics_gather(
            &portable_matcher, &query->inners[i].table.rows, &query->shape->inners[i]);
        query->inners[i].statistics = statistics_finish(&whole);
    }
}

void query_set_strides(struct query *query, unsigned outer_labels)
{
    query->group_count = outer_labels ? outer_labels : 1;
    for (unsigned i = 0; i < query->shape->inner_count; i++) {
        query->inners[i].stride = query->group_count;
        query->group_count *= query->inners[i].statistics.digit_count;
    }
}

void query_number_groups(struct query *query, unsigned outer_labels)
{
    query_set_strides(query, outer_labels);
    free(query->expected);
    query->expected = alloc_zeroed(query->group_count, sizeof *query->expected);
}

const char *query_label(const struct query *query, uint32_t group, unsigned table)
{
    if (table == OUTER_TABLE)
        return dictionary_text(query->outer_labels, group % query->inners[0].stride);
    const struct inner_table *inner = &query->inners[table];
    unsigned digit = group / inner->stride % inner->statistics.digit_count;
    return dictionary_text(inner->labels, inner->statistics.code_of_digit[digit]);
}
