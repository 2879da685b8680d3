/* What a kernel builds over the chosen rows of an inner table: a map from a key to the digits of
 * its rows' labels. All threads build one index together, and then only read it. */
#ifndef MB_PROBES_JOIN_INDEX_H
#define MB_PROBES_JOIN_INDEX_H

#include <stdatomic.h>

#include "probes/join/index_layout.h"
#include "probes/join/query.h"

/* Open addressing with linear probing. The home grows with the hash, so a range of hashes has a
 * range of slots, which is a partition. */
struct hash_table {
    struct slot *slots;
    uint64_t slot_count;
    uint64_t home_mask; /* clears the low bits where a search starts at the head of a bucket */
};

/* Three bits of one 32-bit word for each key, so that a test is one load. */
struct bloom_filter {
    uint32_t *words;
    unsigned shift; /* from a 32-bit hash to a word */
};

/* Where keys are unique and close together no hash is needed: a key's digit lies at the key's own
 * place in an array of few bits each. Bits that are the same in all keys take no room. */
struct dense_map {
    uint32_t *words;
    uint64_t base;
    uint64_t foreign_bits; /* any of these in key - base, and no row has the key */
    uint64_t low_mask;     /* of a place: the bits below the gap that was closed */
    unsigned low_shift, high_shift;
    uint32_t place_count; /* the place after the last is always 0 */
    unsigned digit_bits;
};

enum index_kind {
    INDEX_PLAIN,   /* a hash table */
    INDEX_BUCKETS, /* a hash table that is searched a cache line at a time */
    INDEX_BLOOM,   /* that, behind a Bloom filter */
    INDEX_DENSE,
};

struct inner_index {
    enum index_kind kind;
    struct hash_table table;
    struct bloom_filter bloom;
    struct dense_map dense;
    void *memory;
    uint64_t bytes;
    bool shared;                   /* several threads insert at once */
    atomic_bool *saw_repeated_key; /* NULL, or set when a key is inserted a second time */
};

/* INDEX_DENSE gives way to INDEX_BLOOM where the keys do not suit it. */
struct inner_index index_design(const struct inner_statistics *statistics, enum index_kind kind);
/* `memory` is aligned to a cache line, and is cleared by the caller before each build. */
void index_place(struct inner_index *index, void *memory);
void index_insert(const struct inner_index *index, const uint64_t *keys, const uint16_t *digits,
                  size_t count);

static inline uint64_t table_home(const struct hash_table *table, uint64_t key)
{
    return scale_below(key_hash(key), table->slot_count) & table->home_mask;
}

static inline uint64_t table_step(const struct hash_table *table, uint64_t at, unsigned slots)
{
    return at + slots == table->slot_count ? 0 : at + slots;
}

static inline uint32_t *bloom_word(const struct bloom_filter *bloom, uint32_t hash)
{
    return &bloom->words[bloom_word_index(hash, bloom->shift)];
}

/* Where a key's digit starts, in bits. */
static inline uint32_t dense_position(const struct dense_map *dense, uint64_t key)
{
    uint64_t offset = key - dense->base;
    uint64_t place = (offset >> dense->low_shift & dense->low_mask) |
                     (offset >> dense->high_shift & ~dense->low_mask);
    bool inside = !(offset & dense->foreign_bits) && place < dense->place_count;
    return (inside ? (uint32_t)place : dense->place_count) * dense->digit_bits;
}

#endif
