/* What remains to do for the rows that have passed an index: fetch their next column and, if the
 * index was only a filter, search their buckets. */
#ifndef MB_PROBES_JOIN_FOLLOW_UP_H
#define MB_PROBES_JOIN_FOLLOW_UP_H

#include "base/arithmetic.h"
#include "probes/join/index.h"

#define BATCH_ROWS 2048
/* A row's bucket is asked for this many rows before its turn. */
#define ROWS_AHEAD 96

/* Places in a batch, and the digit of each once it is known. The extra room is for vectors, which
 * are stored whole. */
struct matches {
    size_t count;
    uint32_t rows[BATCH_ROWS + 16], digits[BATCH_ROWS + 16];
};

/* The cache lines of a column that some rows of a batch will need. They are asked for a few at a
 * time, inside the loop that looks the next batch up, and are used only after it: on Zen 5, work in
 * that loop which waits for a load slows all the other loads. All zeros is nothing to fetch. */
struct column_fetch {
    const int64_t *column;
    const uint32_t *rows;
    size_t count, done;
};

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Asks for up to this many more rows. */
ALWAYS_INLINE void column_fetch_advance(struct column_fetch *f, size_t rows)
{
    for (size_t end = smaller(f->done + rows, f->count); f->done < end; f->done++)
        __builtin_prefetch(&f->column[f->rows[f->done]]);
}

/* One step's share of the rows, in a loop over a batch that takes `step_rows` at a time. Every step
 * gets the same share, so that its branches are predicted. */
ALWAYS_INLINE void column_fetch_step(struct column_fetch *f, size_t step_rows)
{
    column_fetch_advance(f, divided_up(f->count, BATCH_ROWS / step_rows));
}

/* Gives the tag of the slot in this bucket that has the key, or 0. */
typedef uint64_t find_in_bucket(const struct slot *bucket, uint64_t key);

ALWAYS_INLINE bool may_lie_further(const struct slot *bucket, uint64_t tag)
{
    return (tag == 0) & (bucket[BUCKET_SLOTS - 1].tag != 0);
}

ALWAYS_INLINE size_t keep_if_matched(struct matches *live, size_t kept, uint32_t row, uint64_t tag)
{
    live->rows[kept] = row;
    live->digits[kept] = tag & TAG_DIGIT_MASK;
    return kept + (tag != 0);
}

/* Leaves in `live` the rows that have a partner in a table of unique keys, in any order. */
ALWAYS_INLINE void search_buckets(const struct hash_table *shared_table, const uint64_t *keys,
                                  struct matches *live, find_in_bucket *find)
{
    const struct hash_table table = *shared_table;
    const struct slot *homes[BATCH_ROWS];
    /* The rows whose bucket was full of other keys. They wait while the next bucket is fetched. */
    uint32_t deferred[BATCH_ROWS];
    size_t count = live->count, kept = 0, deferred_count = 0;
    for (size_t i = 0; i < count + ROWS_AHEAD; i++) {
        if (i < count) {
            homes[i] = &table.slots[table_home(&table, keys[live->rows[i]])];
            __builtin_prefetch(homes[i]);
        }
        if (i < ROWS_AHEAD)
            continue;
        uint32_t row = live->rows[i - ROWS_AHEAD];
        const struct slot *bucket = homes[i - ROWS_AHEAD];
        uint64_t tag = find(bucket, keys[row]);
        size_t defers = may_lie_further(bucket, tag);
        __builtin_prefetch(bucket + defers * BUCKET_SLOTS);
        deferred[deferred_count] = row;
        deferred_count += defers;
        kept = keep_if_matched(live, kept, row, tag);
    }
    for (size_t i = 0; i < deferred_count; i++) {
        uint64_t key = keys[deferred[i]], at = table_home(&table, key), tag;
        do {
            at = table_step(&table, at, BUCKET_SLOTS);
            tag = find(&table.slots[at], key);
        } while (may_lie_further(&table.slots[at], tag));
        kept = keep_if_matched(live, kept, deferred[i], tag);
    }
    live->count = kept;
}

#endif
