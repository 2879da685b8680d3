/* Looks a batch of keys up in an index. Nothing branches on a key, so that the processor can keep
 * the loads of many rows in flight at once. */
#ifndef MB_PROBES_JOIN_MATCH_H
#define MB_PROBES_JOIN_MATCH_H

#include "probes/join/index.h"

#define BATCH_ROWS 2048
#define BUCKETS_AHEAD 24
#define BATCH_SLACK 16 /* a vector is stored whole */

struct key_batch {
    const uint64_t *keys;
    size_t count;
    /* Two arrays of as many 8-byte values that will be read next; they may lie past a column's end.
     * Each is fetched during a loop that only computes, when the memory bus would be idle. */
    uintptr_t ahead[2];
};

/* Places in the batch, and the digit of each once it is known. */
struct matches {
    size_t count;
    uint32_t rows[BATCH_ROWS + BATCH_SLACK], digits[BATCH_ROWS + BATCH_SLACK];
};

/* A search of one bucket. */
struct bucket_probe {
    const struct slot *slots;
    uint64_t key;
};
/* What it gives, in place of a digit or 0, when the bucket is full of other keys. */
#define BUCKET_OVERFLOWS (TAG_DIGIT_MASK + 1)

static inline uint32_t bucket_outcome(const struct slot *slots, uint64_t tag)
{
    return (tag & TAG_DIGIT_MASK) |
           ((tag == 0) & (slots[BUCKET_SLOTS - 1].tag != 0)) * BUCKET_OVERFLOWS;
}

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
    void (*buckets)(const struct bucket_probe *, size_t count, uint32_t *outcomes);
};

extern const struct matcher portable_matcher, avx2_matcher, avx512_matcher;

const struct matcher *matcher_for_this_cpu(void);

/* Keeps the rows that are in a table of unique keys in buckets, in any order, with their digits. */
void match_buckets(const struct matcher *matcher, const struct hash_table *table,
                   const uint64_t *keys, bool prefetch, struct matches *matches);

/* One of a batch's `ahead`. Although it is read only once, the non-temporal hint is not given: on
 * Intel's servers that halves the speed of the stream. */
static inline void prefetch_ahead(uintptr_t array, size_t row)
{
    __builtin_prefetch((const void *)(array + row * sizeof(uint64_t)));
}

/* A processor drops prefetches that come faster than it can serve them, so a loop over buckets asks
 * again for the one that it needs soon. */
static inline void prefetch_bucket(const struct bucket_probe *probes, size_t i, size_t count)
{
    if (i + BUCKETS_AHEAD < count)
        __builtin_prefetch(probes[i + BUCKETS_AHEAD].slots);
}

#endif
