/* What remains to do for the rows that have passed an index: search their buckets, if it was only a
 * filter, and then keep them for the next index or add them to their groups.
 *
 * It is done a few rows at a time, inside the loop that looks the next batch up. That loop mostly
 * waits for memory, and these instructions run while it waits. */
#ifndef MB_PROBES_JOIN_FOLLOW_UP_H
#define MB_PROBES_JOIN_FOLLOW_UP_H

#include "base/arithmetic.h"
#include "probes/join/index.h"

#define BATCH_ROWS 2048
/* A row's cache lines are asked for this many rows before its turn. */
#define ROWS_AHEAD 32

/* Places in a batch, and the digit of each once it is known. The extra room is for vectors, which
 * are stored whole, and for looking ahead. */
struct matches {
    size_t count;
    uint32_t rows[BATCH_ROWS + ROWS_AHEAD], digits[BATCH_ROWS + ROWS_AHEAD];
};

/* The working memory of a search in buckets. */
struct bucket_search {
    const struct slot *homes[BATCH_ROWS + ROWS_AHEAD];
    /* The rows whose bucket was full of other keys. They wait while the next bucket is fetched. */
    uint32_t deferred[BATCH_ROWS];
    size_t deferred_count;
};

/* All zeros is nothing to do. A loop works on a copy, which can stay in registers. */
struct follow_up {
    struct matches *live;
    const int64_t *next_column; /* the values, or the keys for the next index */

    struct bucket_search *search; /* NULL when the digits are known */
    struct hash_table table;      /* of unique keys */
    const uint64_t *keys;

    struct group_sum *sums; /* NULL keeps the rows that have a partner in `live` */
    const uint8_t *codes;   /* may be NULL */
    uint32_t stride;

    size_t count, done, kept;
};

/* Gives the tag of the slot in this bucket that has the key, or 0. */
typedef uint64_t find_in_bucket(const struct slot *bucket, uint64_t key);

#define ALWAYS_INLINE static inline __attribute__((always_inline))

ALWAYS_INLINE void follow_up_prefetch(const struct follow_up *f, size_t i, bool searches)
{
    uint32_t row = f->live->rows[i];
    __builtin_prefetch(&f->next_column[row], 0, 2);
    if (searches) {
        const struct slot *home = &f->table.slots[table_home(&f->table, f->keys[row])];
        f->search->homes[i] = home;
        __builtin_prefetch(home);
    }
}

/* A digit of 0 stands for no partner, and takes no branch. */
ALWAYS_INLINE void follow_up_settle(struct follow_up *f, uint32_t row, uint32_t digit)
{
    uint64_t has_partner = digit != 0;
    if (f->sums) {
        struct group_sum *group = &f->sums[digit * f->stride + (f->codes ? f->codes[row] : 0)];
        group->sum += f->next_column[row] & -(int64_t)has_partner;
        group->rows += has_partner;
    } else {
        f->live->rows[f->kept] = row;
        f->live->digits[f->kept] = digit;
        f->kept += has_partner;
    }
}

/* Does up to this many more rows. `find` is NULL exactly when f->search is. */
ALWAYS_INLINE void follow_up_advance(struct follow_up *f, size_t rows, find_in_bucket *find)
{
    for (size_t end = smaller(f->done + rows, f->count); f->done < end; f->done++) {
        follow_up_prefetch(f, f->done + ROWS_AHEAD, find != NULL);
        uint32_t row = f->live->rows[f->done];
        if (!find) {
            follow_up_settle(f, row, f->live->digits[f->done]);
            continue;
        }
        const struct slot *bucket = f->search->homes[f->done];
        uint64_t tag = find(bucket, f->keys[row]);
        if (__builtin_expect((tag == 0) & (bucket[BUCKET_SLOTS - 1].tag != 0), 0)) {
            __builtin_prefetch(bucket + BUCKET_SLOTS);
            f->search->deferred[f->search->deferred_count++] = row;
            continue;
        }
        follow_up_settle(f, row, tag & TAG_DIGIT_MASK);
    }
}

/* One step's share of the work, in a loop over a batch that takes `step_rows` at a time. Every step
 * gets the same share, so that its branches are predicted. */
ALWAYS_INLINE void follow_up_step(struct follow_up *f, size_t step_rows, find_in_bucket *find)
{
    follow_up_advance(f, divided_up(f->count, BATCH_ROWS / step_rows), find);
}

/* Once the members above `count` are set. */
void follow_up_start(struct follow_up *f);
/* Does the rest. Without sums, `live` then has the rows with a partner, in any order. */
void follow_up_finish(struct follow_up *f, void (*search_rest)(struct follow_up *));

#endif
