/* Checks the answer to a query, outside the clock and by means that share nothing with the kernels.
 */
#ifndef MB_PROBES_GROUPBY_REFERENCE_H
#define MB_PROBES_GROUPBY_REFERENCE_H

#include "data/buffer.h"
#include "probes/groupby/answer.h"
#include "result/result.h"

/* All zeros is empty. */
struct query_check {
    uint64_t rows, groups, checksum;

    /* The check's own. */
    unsigned key_count, aggregate_count;
    struct buffer intervals; /* the doubles that the checksum cannot hold, sorted */
};

/* The most memory that query_check_make takes. It frees nearly all of it again. */
uint64_t query_check_bytes(uint64_t rows, uint64_t groups);
/* Answers the query in a plain way, and keeps a checksum of that. Stops early on an interrupt. */
int query_check_make(struct query_check *check, const struct group_query *query, struct error *err);
void query_check_free(struct query_check *check);

/* Sets the result's check.rows, check.groups and check.checksum, and fails it if the answer is
 * wrong. */
void query_check_answer(const struct query_check *check, const struct group_answer *answer,
                        const char *kernel, struct result *result);

#endif
