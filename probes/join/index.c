/* Sizes an index from the statistics, and inserts into it from any number of threads. */
#include "probes/join/index.h"

#include <endian.h>
#include <sched.h>

#include "base/alloc.h"

/* A search slot by slot mispredicts a branch at each collision, so its table is kept emptier. */
#define PLAIN_SLOTS_PER_ROW 4
#define BUCKET_SLOTS_PER_ROW 2
#define BLOOM_BITS_PER_ROW 8 /* at least: the size is a power of two */
/* A dense map may be this large for each chosen row, and this much more, before a filter that stays
 * in cache does better. */
#define DENSE_BYTES_PER_ROW 16
#define DENSE_FREE_BYTES (256 * KIB)
#define TAG_CLAIMED 1 /* its key is being written */
#define PREFETCH_ROWS 24

static unsigned bit_length(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t low_bits(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

static uint64_t whole_lines(uint64_t bytes)
{
    return (bytes + LINE_BYTES - 1) / LINE_BYTES * LINE_BYTES;
}

/* The longest run of bits that never vary, between bits that do. */
static uint64_t find_gap(uint64_t varying)
{
    uint64_t longest = 0, run = 0;
    for (uint64_t bit = varying & -varying; bit && bit <= varying; bit <<= 1) {
        run = varying & bit ? 0 : run | bit;
        if (__builtin_popcountll(run) > __builtin_popcountll(longest))
            longest = run;
    }
    return longest;
}

/* Gives its bytes, or 0 if the keys are too far apart. */
static uint64_t design_dense(const struct inner_statistics *statistics, struct dense_map *dense)
{
    uint64_t varying = statistics->varying_bits;
    uint64_t gap_bits = find_gap(varying);
    unsigned tail = varying ? (unsigned)__builtin_ctzll(varying) : 0;
    unsigned gap_start = gap_bits ? (unsigned)__builtin_ctzll(gap_bits) - tail : 0;
    unsigned gap = (unsigned)__builtin_popcountll(gap_bits);
    /* Up to the end of the gap the base has only the bits that all keys have, so subtracting it
     * borrows nothing there and leaves zeros wherever no key varies. */
    uint64_t base = statistics->least_key & ~(varying & low_bits(tail + gap_start + gap));
    uint64_t span = statistics->most_key - base;
    uint64_t last_place = span >> (tail + gap) | low_bits(gap_start);
    unsigned digit_bits = bit_length(statistics->digit_count - 1);
    digit_bits += digit_bits == 0;
    if (last_place >= UINT32_MAX / digit_bits - 1)
        return 0;
    *dense = (struct dense_map){
        .base = base,
        .foreign_bits = low_bits(tail) | gap_bits | ~low_bits(bit_length(span)),
        .low_mask = low_bits(gap_start),
        .low_shift = tail,
        .high_shift = tail + gap,
        .place_count = (uint32_t)last_place + 1,
        .digit_bits = digit_bits,
    };
    /* A digit is loaded with the bytes after it. */
    uint64_t bytes = whole_lines((last_place + 2) * digit_bits / 8 + 2 * sizeof(uint32_t));
    return bytes <= statistics->chosen_rows * DENSE_BYTES_PER_ROW + DENSE_FREE_BYTES ? bytes : 0;
}

struct inner_index index_design(const struct inner_statistics *statistics, enum index_kind kind)
{
    struct inner_index index = {kind};
    if (kind == INDEX_DENSE && (index.bytes = design_dense(statistics, &index.dense)) > 0)
        return index;
    index.kind = kind == INDEX_DENSE ? INDEX_BLOOM : kind;
    uint64_t slots_per_row = kind == INDEX_PLAIN ? PLAIN_SLOTS_PER_ROW : BUCKET_SLOTS_PER_ROW;
    index.bytes = whole_lines((statistics->chosen_rows * slots_per_row + 1) * sizeof(struct slot));
    index.table.slot_count = index.bytes / sizeof(struct slot);
    index.table.home_mask = kind == INDEX_PLAIN ? UINT64_MAX : ~(uint64_t)(BUCKET_SLOTS - 1);
    if (index.kind == INDEX_BLOOM) {
        unsigned word_bits = bit_length(statistics->chosen_rows * BLOOM_BITS_PER_ROW / 32);
        word_bits = word_bits < 10 ? 10 : word_bits > 30 ? 30 : word_bits;
        index.bloom.shift = 32 - word_bits;
        index.bytes += sizeof(uint32_t) << word_bits;
    }
    return index;
}

void index_place(struct inner_index *index, void *memory)
{
    index->memory = memory;
    index->dense.words = memory;
    index->table.slots = memory;
    index->bloom.words = (void *)(index->table.slots + index->table.slot_count);
}

static inline void set_bits(uint32_t *word, uint32_t bits, bool shared)
{
    if (!shared)
        *word |= bits;
    else if (~__atomic_load_n(word, __ATOMIC_RELAXED) & bits)
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

/* Gives what the word held before. */
static inline uint64_t add_to_word(uint32_t *word, uint32_t bits, bool shared)
{
    if (shared)
        return le32toh(__atomic_fetch_or(word, htole32(bits), __ATOMIC_SEQ_CST));
    uint32_t before = le32toh(*word);
    *word = htole32(before | bits);
    return before;
}

/* Like the other ways to insert, it tells whether any of the keys was there already. */
static bool insert_dense(const struct inner_index *index, const uint64_t *keys,
                         const uint16_t *digits, size_t count)
{
    const struct dense_map dense = index->dense;
    bool shared = index->shared;
    uint64_t of_others = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t position = dense_position(&dense, keys[i]), *word = &dense.words[position / 32];
        uint64_t bits = (uint64_t)digits[i] << position % 32;
        uint64_t field = low_bits(dense.digit_bits) << position % 32;
        of_others |= add_to_word(word, (uint32_t)bits, shared) & field;
        if (field >> 32) {
            of_others |= add_to_word(word + 1, (uint32_t)(bits >> 32), shared) << 32 & field;
            /* Between the two, another thread may have written a digit to the first word alone. */
            of_others |= add_to_word(word, 0, shared) & field & ~bits;
        }
    }
    return of_others != 0;
}

/* The tag of a slot that holds a key, or 0 when this thread has made the empty slot its own. */
static inline uint64_t claim(struct slot *slot, bool shared)
{
    uint64_t tag = __atomic_load_n(&slot->tag, __ATOMIC_ACQUIRE);
    if (!shared || (tag == 0 && __atomic_compare_exchange_n(&slot->tag, &tag, TAG_CLAIMED, false,
                                                            __ATOMIC_ACQUIRE, __ATOMIC_ACQUIRE)))
        return tag;
    for (; tag == TAG_CLAIMED; tag = __atomic_load_n(&slot->tag, __ATOMIC_ACQUIRE))
        sched_yield();
    return tag;
}

static inline bool insert_row(const struct inner_index *index, uint64_t key, unsigned digit)
{
    const struct hash_table *table = &index->table;
    bool repeated = false;
    for (uint64_t at = table_home(table, key);; at = table_step(table, at, 1)) {
        struct slot *slot = &table->slots[at];
        uint64_t tag = claim(slot, index->shared);
        if (tag == 0) {
            slot->key = key;
            __atomic_store_n(&slot->tag, TAG_ONE_ROW | digit, __ATOMIC_RELEASE);
            return repeated;
        }
        repeated |= slot->key == key;
        if (slot->key == key && (tag & TAG_DIGIT_MASK) == digit) {
            __atomic_fetch_add(&slot->tag, TAG_ONE_ROW, __ATOMIC_RELAXED);
            return true;
        }
    }
}

/* The usual case of insert_row for one thread, without the branches that a search mispredicts. */
static inline bool insert_in_home(const struct hash_table *table, uint64_t key, unsigned digit)
{
    struct slot *bucket = &table->slots[table_home(table, key)];
    unsigned used = 0, alike = 0;
#pragma GCC unroll 4
    for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
        used += bucket[slot].tag != 0;
        alike |= bucket[slot].key == key;
    }
    if (used == BUCKET_SLOTS || alike)
        return false;
    bucket[used] = (struct slot){key, TAG_ONE_ROW | digit};
    return true;
}

static bool insert_hashed(const struct inner_index *shared_index, const uint64_t *keys,
                          const uint16_t *digits, size_t count)
{
    const struct inner_index index = *shared_index;
    bool repeated = false;
    if (index.kind != INDEX_BLOOM) {
        for (size_t i = 0; i < count; i++)
            repeated |= insert_row(&index, keys[i], digits[i]);
        return repeated;
    }
    for (size_t i = 0; i < count + PREFETCH_ROWS; i++) {
        if (i < count) {
            __builtin_prefetch(&index.table.slots[table_home(&index.table, keys[i])], 1);
            __builtin_prefetch(bloom_word(&index.bloom, bloom_hash(keys[i])), 1);
        }
        if (i < PREFETCH_ROWS)
            continue;
        uint64_t key = keys[i - PREFETCH_ROWS];
        unsigned digit = digits[i - PREFETCH_ROWS];
        if (index.shared || !insert_in_home(&index.table, key, digit))
            repeated |= insert_row(&index, key, digit);
        set_bits(bloom_word(&index.bloom, bloom_hash(key)), bloom_bits(bloom_hash(key)),
                 index.shared);
    }
    return repeated;
}

void index_insert(const struct inner_index *index, const uint64_t *keys, const uint16_t *digits,
                  size_t count)
{
    bool repeated = index->kind == INDEX_DENSE ? insert_dense(index, keys, digits, count)
                                               : insert_hashed(index, keys, digits, count);
    if (repeated && index->saw_repeated_key)
        atomic_store_explicit(index->saw_repeated_key, true, memory_order_relaxed);
}
