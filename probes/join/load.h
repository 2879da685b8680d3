/* The user's orders and lineitem, from dbgen's .tbl files, CSV or Parquet. */
#ifndef MB_PROBES_JOIN_LOAD_H
#define MB_PROBES_JOIN_LOAD_H

#include "data/buffer.h"
#include "probes/join/join.h"
#include "probes/join/query.h"

/* Starts a query and works out its answer. The line items go to the sink, in memory that does not
 * grow with them; with no sink they are kept in the query. */
int load_query(struct query *query, const struct join_settings *settings, enum pages pages,
               const struct row_sink *sink, struct error *err);

/* The answer for a user's tables, by sorting and searching: no hash, and no code of a kernel's. */
#define NULL_VALUE INT64_MIN /* beyond any decimal that is read */

/* All zeros is empty. */
struct reference {
    struct buffer partners;
    size_t count;
    struct group_sum *sums; /* by the inner digit, then the outer code */
    bool *priced;           /* likewise: has the group a value that is not NULL? */
};

/* Sorts the chosen rows of the query's one inner table, and tells it whether their keys are unique.
 */
int reference_start(struct reference *reference, struct query *query, struct error *err);
/* A value of NULL_VALUE adds nothing, and becomes 0 for the kernels. */
void reference_add(struct reference *reference, const struct rows *outer);
/* Numbers the query's groups, now that all labels are known, and gives it the expected sums. */
void reference_finish(const struct reference *reference, struct query *query);
void reference_free(struct reference *reference);

#endif
