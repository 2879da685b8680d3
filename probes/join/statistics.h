/* Gathers the statistics of an inner table, in parts that several threads can take. */
#ifndef MB_PROBES_JOIN_STATISTICS_H
#define MB_PROBES_JOIN_STATISTICS_H

#include "probes/join/match.h"

/* Of some of a table's rows. */
struct partial_statistics {
    uint64_t least_key, most_key;
    uint64_t bits_in_any_key, bits_in_every_key;
    uint64_t chosen_rows;
    bool code_is_chosen[MAX_LABELS];
};

struct partial_statistics statistics_gather(const struct matcher *matcher, const struct rows *rows,
                                            const struct table_shape *shape);
void statistics_merge(struct partial_statistics *into, const struct partial_statistics *from);
struct inner_statistics statistics_finish(const struct partial_statistics *whole);

#endif
