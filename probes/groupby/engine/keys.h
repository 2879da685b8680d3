/* A query's key columns as a fixed number of words for each row: packing, hashing and comparing. */
#ifndef MB_PROBES_GROUPBY_ENGINE_KEYS_H
#define MB_PROBES_GROUPBY_ENGINE_KEYS_H

#include "probes/groupby/engine/layout.h"

/* Loops over a column prefetch this far ahead. They take turns a block at a time, and the hardware
 * does not read on in one column while the loop is in another. */
#define STREAM_AHEAD_ROWS (2 * QUERY_BLOCK_ROWS)
#define ROWS_IN_A_STEP 8

/* Only into the second-level cache, which can wait for more lines at once than the first. */
static inline void prefetch_stream(const void *address)
{
    __builtin_prefetch(address, 0, 2);
}

/* Word w of row i is words[i * row_step + w * word_step]. */
struct packed_keys {
    const uint64_t *words;
    size_t row_step, word_step;
    bool has_references; /* false promises that every text lies in its words */
};

static inline struct packed_keys packed_keys_from(struct packed_keys keys, size_t row)
{
    keys.words += row * keys.row_step;
    return keys;
}

/* Where in a table the search for a hash starts. */
struct slot_grid {
    uint64_t *slots;
    size_t slot_words;
    unsigned bits;           /* there are 2^bits slots */
    unsigned partition_bits; /* the top bits of the hash, which all of the table's keys share */
};

static inline uint64_t grid_home(struct slot_grid grid, uint64_t hash)
{
    return hash << grid.partition_bits >> (64 - grid.bits);
}

static inline uint64_t *grid_slot(struct slot_grid grid, uint64_t index)
{
    return grid.slots + index * grid.slot_words;
}

/* The loops that have a version for each instruction set. Word w of a block's row i is at
 * words[w * QUERY_BLOCK_ROWS + i], and they may run on to the end of a step of rows. */
struct key_routines {
    const char *name;
    /* Packs every text as if it fitted and were not NULL. Returns whether all did fit. */
    bool (*pack_text)(const struct key_field *, uint64_t first, size_t count, uint64_t *words);
    void (*pack_number)(const struct key_field *, uint64_t first, size_t count, uint64_t *words);
    /* For keys without references. */
    void (*hash)(struct packed_keys, unsigned key_words, size_t count, uint64_t *hashes);
    void (*find_homes)(struct slot_grid, const uint64_t *hashes, size_t count, uint64_t **homes);
    const struct row_routines *whole_rows; /* NULL if this instruction set has none */
};

extern const struct key_routines keys_portable, keys_avx512;

/* Only the upper half of a hash is well mixed, and only that is used. */
#define HASH_START UINT64_C(0x2545f4914f6cdd1d)
#define HASH_MULTIPLIER UINT64_C(0x9fb21c651e98df25)

static inline uint64_t hash_with_word(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * HASH_MULTIPLIER;
    return hash ^ hash >> 32;
}

/* `words` has room for a block's. */
struct packed_keys keys_pack(const struct row_layout *layout, const struct key_routines *routines,
                             uint64_t first, size_t count, uint64_t *words);
void keys_hash(const struct row_layout *layout, const struct key_routines *routines,
               struct packed_keys keys, size_t count, uint64_t *hashes);
/* Of the first row. */
uint64_t key_hash(const struct row_layout *layout, struct packed_keys key);
/* Is the first row's key the slot's? References are followed, and their texts compared. */
bool key_equals(const struct row_layout *layout, struct packed_keys key, const uint64_t *slot);

/* Following a reference takes two loads, the second from where the first says. */
enum text_part {
    TEXT_OFFSETS,
    TEXT_BYTES
};
void key_prefetch_texts(const struct row_layout *layout, struct packed_keys key,
                        enum text_part part);

/* A text points into `words` or into its column. */
struct value key_value(const struct row_layout *layout, unsigned key, const uint64_t *words);

#endif
