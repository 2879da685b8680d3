/* The kernels: three ways to put inner rows into an index, and to run outer rows past it. Each
 * takes its rows a slice at a time, so it does not know whether they come from memory or from
 * storage. */
#ifndef MB_PROBES_JOIN_KERNEL_H
#define MB_PROBES_JOIN_KERNEL_H

#include "probes/join/match.h"

struct cursor {
    char *at, *end;
};

/* Buffers in which the radix kernel gathers rows, one for each partition of the first index. */
struct partitions {
    unsigned count; /* 0: the index is in cache as it is */
    size_t tuple_bytes, buffer_bytes;
    struct cursor *cursors;
    bool hold_inner_rows;
};

/* One thread's view of the join. */
struct joiner {
    const struct query *query;
    const struct inner_index *indexes;
    const struct matcher *matcher;
    struct group_sum *sums; /* its own, to be added to the others' at the end */
    struct partitions partitions;
};

struct join_routines {
    enum index_kind index_kind;
    bool partitions;
    void (*insert)(struct joiner *, unsigned inner, const uint64_t *keys, const uint16_t *digits,
                   size_t count);
    void (*probe)(struct joiner *, const struct rows *outer);
    /* Optional: finishes the rows that insert or probe has held back. */
    void (*flush)(struct joiner *);
};

extern const struct join_routines naive_join, radix_join, tuned_join;

/* The parts that kernels share. */
void joiner_insert(struct joiner *joiner, unsigned inner, const uint64_t *keys,
                   const uint16_t *digits, size_t count);
/* One outer row, against hash tables that may have several rows for a key. */
void joiner_probe_row(struct joiner *joiner, const struct rows *outer, uint64_t row);
/* Up to BATCH_ROWS rows, through one index after another. */
void joiner_probe_batch(struct joiner *joiner, const struct rows *batch);

/* Sizes them so that a partition of an index of these bytes stays in a cache of those. */
struct partitions partitions_design(const struct query *query, uint64_t index_bytes,
                                    uint64_t cache_bytes, unsigned threads);
uint64_t partitions_bytes(const struct partitions *partitions);
void partitions_place(struct partitions *partitions, void *memory);

#endif
