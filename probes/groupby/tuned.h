/* The parts of the tuned kernel.
 *
 * Its hash can be inverted, so a row travels as its hash alone. The low bits of the hash name the
 * partition; once the row is there they say nothing new, and hold its weight instead: the number of
 * rows that this entry stands for.
 *
 *     hash    | rest | index | partition |
 *     entry   | rest | index | weight    |
 *     slot    | rest | count             |
 *
 * A partition is counted in a table in which each entry has one possible slot, named by the next
 * bits, which in turn become room for the count. So a slot is 8 bytes, and counting takes no
 * probing and no branch. Entries whose slot belongs to another key are set aside for a further
 * round, which takes its index from other bits. */
#ifndef MB_PROBES_GROUPBY_TUNED_H
#define MB_PROBES_GROUPBY_TUNED_H

#include <string.h>

#include "probes/groupby/kernel.h"

/* Rows pass through the steps of partitioning this many at a time, within the first-level cache. */
#define BLOCK_ROWS 512
/* Vector routines may write this many items past the end of what they return. */
#define VECTOR_SLACK 8
#define KEYS_IN_A_LINE 8

/* Keys that a sample found often, counted at once so that their rows are never partitioned. With
 * few groups that is all of them. A free slot has key 0, and is right to count that key. */
struct hot_table {
    struct group *slots; /* NULL when too few rows would find their key here */
    unsigned bits;
    uint64_t keys;
    bool holds_most_rows;
};

static inline uint64_t hot_slot(unsigned bits, uint64_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

struct key_stats {
    uint64_t groups; /* an estimate */
    struct hot_table hot;
};

/* Looks at a small part of the rows; every thread that asks gets the same answer. */
struct key_stats tuned_sample(struct scratch *scratch, const uint64_t *keys, uint64_t rows,
                              unsigned threads);
uint64_t tuned_sample_bytes(uint64_t rows, unsigned threads);

/* Entries gather in a small buffer for each partition, and go to memory in whole cache lines that
 * need not be read first. */
#define BUFFER_ENTRIES 32
#define BUFFER_BYTES (BUFFER_ENTRIES * sizeof(uint64_t))

struct partitioner {
    uint64_t *buffers;
    uint32_t *positions; /* for each partition, where in `buffers` its next entry goes */
    uint64_t *extra_rows;
    uint64_t mask; /* picks the partition; also the largest weight */
    struct slabs slabs;
};

/* One round of counting one partition. */
struct round {
    uint64_t *slots; /* all zero before and after */
    uint64_t used;
    uint64_t partition;
    unsigned partition_bits, index_bits;
    unsigned rotation; /* how far earlier rounds have turned the bits above the weight */
    bool beyond_cache;
};

/* The inner loops, in one version for each instruction set. `upcoming` is what will be read next,
 * for them to prefetch. */
struct tuned_routines {
    const char *name;
    /* Each version has the invertible hash that suits its instructions. */
    void (*hash)(const uint64_t *keys, size_t count, uint64_t *hashes);
    uint64_t (*unhash)(uint64_t hash);
    /* Up to BLOCK_ROWS keys, each with a weight of 1. */
    void (*scatter)(struct partitioner *, const uint64_t *keys, size_t count,
                    const uint64_t *upcoming);
    void (*scatter_weighted)(struct partitioner *, const uint64_t *hashes, const uint32_t *weights,
                             size_t count);
    /* Returns how many entries it set aside in `missed`, which may be `entries` itself. */
    size_t (*count)(struct round *, const uint64_t *entries, size_t count, uint64_t *missed,
                    const uint64_t *upcoming);
    /* Moves the round's groups to `out`, and returns the sum of their counts. */
    uint64_t (*drain)(const struct round *, struct group *out);
    /* Makes what this thread has written visible to the others. */
    void (*publish)(void);
};

extern const struct tuned_routines tuned_portable, tuned_avx2, tuned_avx512;

/* The two phases, once the thread's partition_bits are set, and the memory that each needs. */
void tuned_partition(struct worker *w, const struct tuned_routines *routines, struct hot_table hot);
void tuned_aggregate(struct worker *w, const struct tuned_routines *routines);
uint64_t partitioner_bytes_for(uint64_t partitions, uint64_t rows);
uint64_t tuned_aggregate_bytes(const struct input_size *extent, unsigned partition_bits);

/* What the versions share. */

#define HASHED_AHEAD 32

/* Undoes the steps of mix64 on a number or a vector, with the inverses of its factors modulo 2^64.
 */
#define UNMIX64(x)                                                                                 \
    do {                                                                                           \
        (x) = ((x) ^ (x) >> 31 ^ (x) >> 62) * UINT64_C(0x319642b2d24d8ec3);                        \
        (x) = ((x) ^ (x) >> 27 ^ (x) >> 54) * UINT64_C(0x96de1b173f119089);                        \
        (x) ^= (x) >> 30 ^ (x) >> 60;                                                              \
    } while (0)

typedef void hash_keys(const uint64_t *keys, size_t count, uint64_t *hashes);
typedef void copy_buffer(void *to, const uint64_t *buffer);

static inline __attribute__((always_inline)) void
scatter_one(struct partitioner *p, uint64_t *buffers, uint32_t *positions, uint64_t partition,
            uint64_t entry, copy_buffer *copy)
{
    uint32_t at = positions[partition];
    buffers[at++] = entry;
    if (__builtin_expect(at % BUFFER_ENTRIES == 0, 0)) {
        at -= BUFFER_ENTRIES;
        copy(slabs_append(&p->slabs, partition, BUFFER_BYTES), buffers + at);
    }
    positions[partition] = at;
}

/* Scattering mostly waits for its own loads and stores, so hashing the rows a little ahead of it,
 * in the same loop, costs next to nothing. */
static inline __attribute__((always_inline)) void
scatter_with(struct partitioner *p, const uint64_t *keys, size_t count, const uint64_t *upcoming,
             hash_keys *hash_of, copy_buffer *copy)
{
    uint64_t hashes[BLOCK_ROWS], *buffers = p->buffers, mask = p->mask;
    uint32_t *positions = p->positions;
    size_t whole = count - count % KEYS_IN_A_LINE, i = 0;
    hash_of(keys, smaller(whole, HASHED_AHEAD), hashes);
    for (; i < whole; i += KEYS_IN_A_LINE) {
        __builtin_prefetch(upcoming + i);
        if (i + HASHED_AHEAD < whole)
            hash_of(keys + i + HASHED_AHEAD, KEYS_IN_A_LINE, hashes + i + HASHED_AHEAD);
#pragma GCC unroll 8
        for (size_t j = 0; j < KEYS_IN_A_LINE; j++) {
            /* NOLINTNEXTLINE(*.Assign): the analyser loses track of the rows hashed ahead */
            uint64_t hash = hashes[i + j], partition = hash & mask;
            scatter_one(p, buffers, positions, partition, hash - partition + 1, copy);
        }
    }
    for (; i < count; i++) {
        uint64_t hash;
        hash_of(keys + i, 1, &hash);
        scatter_one(p, buffers, positions, hash & mask, (hash & ~mask) + 1, copy);
    }
}

static inline __attribute__((always_inline)) void
scatter_weighted_with(struct partitioner *p, const uint64_t *hashes, const uint32_t *weights,
                      size_t count, copy_buffer *copy)
{
    uint64_t *buffers = p->buffers, *extra_rows = p->extra_rows, mask = p->mask;
    uint32_t *positions = p->positions;
    for (size_t i = 0; i < count; i++) {
        uint64_t partition = hashes[i] & mask;
        extra_rows[partition] += weights[i] - 1;
        scatter_one(p, buffers, positions, partition, hashes[i] - partition + weights[i], copy);
    }
}

static inline uint64_t round_count_mask(const struct round *round)
{
    return two_to_the(round->partition_bits + round->index_bits) - 1;
}

/* The portable way to count, which the vector versions use for their odd entries too. */
static inline __attribute__((always_inline)) size_t
count_one_by_one(struct round *round, const uint64_t *entries, size_t count, uint64_t *missed)
{
    uint64_t *slots = round->slots, count_mask = round_count_mask(round);
    unsigned partition_bits = round->partition_bits;
    uint64_t weight_mask = two_to_the(partition_bits) - 1, claimed = 0;
    size_t misses = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t entry = entries[i], rest = entry & ~count_mask;
        uint64_t *place = &slots[(entry & count_mask) >> partition_bits];
        uint64_t is_free = *place == 0, slot = *place | (rest & -is_free);
        uint64_t is_other = (slot ^ rest) > count_mask;
        *place = slot + (entry & weight_mask & (is_other - 1));
        missed[misses] = entry;
        misses += is_other;
        claimed += is_free;
    }
    round->used += claimed;
    return misses;
}

/* The hash behind an entry of this round; its weight does not matter. */
static inline uint64_t round_hash(const struct round *round, uint64_t entry)
{
    unsigned bits = round->partition_bits;
    uint64_t turned = entry >> bits;
    uint64_t upper = turned << round->rotation | turned >> (64 - bits - round->rotation);
    return upper << bits | round->partition;
}

#endif
