/* The answer that a kernel gave to a query, for checking and printing outside the clock. */
#ifndef MB_PROBES_GROUPBY_ANSWER_H
#define MB_PROBES_GROUPBY_ANSWER_H

#include "probes/groupby/query.h"

struct group_answer;

uint64_t answer_group_count(const struct group_answer *answer);
uint64_t answer_group_rows(const struct group_answer *answer, uint64_t group);
/* Gives one group's keys and then its aggregates. A text lives as long as the answer and its input.
 * A count is exact; a sum, minimum or maximum has its column's kind and units; an average is real,
 * in whole units. All but a count are NULL where every row of the group is. */
void answer_group(const struct group_answer *answer, uint64_t group, struct value values[]);

#endif
