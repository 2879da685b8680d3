/* Looks a batch of keys up in an index. Nothing branches on a key, so that the processor can keep
 * the loads of many rows in flight at once. */
#ifndef MB_PROBES_JOIN_MATCH_H
#define MB_PROBES_JOIN_MATCH_H

#include "probes/join/follow_up.h"

struct key_batch {
    const uint64_t *keys;
    size_t count;
    struct column_fetch *earlier; /* for the batch before, to be advanced meanwhile */
};

/* Each that takes matches appends what it finds in the rows from `first` on. */
struct matcher {
    const char *name;
    /* The rows whose filter column passes the filter. */
    void (*range)(const int32_t *filters, size_t first, size_t count, const struct table_shape *,
                  struct matches *);
    void (*dense)(const struct dense_map *, const struct key_batch *, size_t first,
                  struct matches *);
    /* The rows that may have a match. */
    void (*bloom)(const struct bloom_filter *, const struct key_batch *, size_t first,
                  struct matches *);
    /* As search_buckets. */
    void (*buckets)(const struct hash_table *, const uint64_t *keys, struct matches *live);
};

extern const struct matcher portable_matcher, avx2_matcher, avx512_matcher;

const struct matcher *matcher_for_this_cpu(void);

/* The row may lie past the end of its column. A column is read only once, but the non-temporal hint
 * halves the speed of a stream on Ice Lake. */
static inline void prefetch_row(const void *column, size_t width, size_t row)
{
    __builtin_prefetch((const void *)((uintptr_t)column + row * width));
}

#endif
