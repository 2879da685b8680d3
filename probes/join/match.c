/* The lookups in plain C, for any processor and for the rows that do not fill a vector. */
#include "probes/join/match.h"

#include <endian.h>
#include <string.h>

#include "machine/cpu.h"

#define KEYS_PER_LINE 8

static void range(const int32_t *filters, size_t first, size_t count,
                  const struct table_shape *shared_shape, struct matches *matches)
{
    const struct table_shape shape = {.least = shared_shape->least, .most = shared_shape->most};
    size_t found = matches->count;
    for (size_t row = first; row < count; row++) {
        matches->rows[found] = (uint32_t)row;
        found += shape_chooses(&shape, filters[row]);
    }
    matches->count = found;
}

/* The loads have a loop of their own: the fewer instructions between two, the more are in flight.
 */
static void dense(const struct dense_map *shared_map, const struct key_batch *batch, size_t first,
                  struct matches *matches)
{
    const struct dense_map map = *shared_map;
    uint32_t positions[BATCH_ROWS], words[BATCH_ROWS];
    size_t count = batch->count, found = matches->count;
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            prefetch_ahead(batch->ahead[0], row);
        positions[row] = dense_position(&map, batch->keys[row]);
    }
    for (size_t row = first; row < count; row++)
        memcpy(&words[row], (const char *)map.words + positions[row] / 8, sizeof words[row]);
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            prefetch_ahead(batch->ahead[1], row);
        uint32_t digit = le32toh(words[row]) >> positions[row] % 8 & ((1U << map.digit_bits) - 1);
        matches->rows[found] = (uint32_t)row;
        matches->digits[found] = digit;
        found += digit != 0;
    }
    matches->count = found;
}

static void bloom(const struct bloom_filter *shared_filter, const struct key_batch *batch,
                  size_t first, struct matches *matches)
{
    const struct bloom_filter filter = *shared_filter;
    uint32_t hashes[BATCH_ROWS], words[BATCH_ROWS];
    size_t count = batch->count, found = matches->count;
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            prefetch_ahead(batch->ahead[0], row);
        hashes[row] = bloom_hash(batch->keys[row]);
    }
    for (size_t row = first; row < count; row++)
        words[row] = *bloom_word(&filter, hashes[row]);
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            prefetch_ahead(batch->ahead[1], row);
        matches->rows[found] = (uint32_t)row;
        found += (bloom_bits(hashes[row]) & ~words[row]) == 0;
    }
    matches->count = found;
}

static void buckets(const struct bucket_probe *probes, size_t count, uint32_t *outcomes)
{
    for (size_t i = 0; i < count; i++) {
        prefetch_bucket(probes, i, count);
        const struct slot *slots = probes[i].slots;
        uint64_t tag = 0;
#pragma GCC unroll 4
        for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++)
            tag |= slots[slot].tag & -(uint64_t)(slots[slot].key == probes[i].key);
        outcomes[i] = bucket_outcome(slots, tag);
    }
}

const struct matcher portable_matcher = {"none", range, dense, bloom, buckets};

const struct matcher *matcher_for_this_cpu(void)
{
#if defined(__x86_64__)
    if (cpu_has(CPU_AVX512))
        return &avx512_matcher;
    if (cpu_has(CPU_AVX2))
        return &avx2_matcher;
#endif
    return &portable_matcher;
}

/* In rounds: a row whose bucket is full of other keys tries the next bucket in the next round. */
void match_buckets(const struct matcher *matcher, const struct hash_table *shared_table,
                   const uint64_t *keys, bool prefetch, struct matches *matches)
{
    const struct hash_table table = *shared_table;
    struct bucket_probe probes[BATCH_ROWS];
    uint32_t rows[BATCH_ROWS], outcomes[BATCH_ROWS];
    uint16_t again[BATCH_ROWS];
    size_t pending = matches->count, found = 0;
    for (size_t i = 0; i < pending; i++) {
        uint64_t key = keys[rows[i] = matches->rows[i]];
        probes[i] = (struct bucket_probe){&table.slots[table_home(&table, key)], key};
        if (prefetch)
            __builtin_prefetch(probes[i].slots);
    }
    while (pending > 0) {
        size_t count = pending;
        matcher->buckets(probes, count, outcomes);
        pending = 0;
        for (size_t i = 0; i < count; i++) {
            uint32_t outcome = outcomes[i];
            matches->rows[found] = rows[i];
            matches->digits[found] = outcome;
            found += (outcome & TAG_DIGIT_MASK) != 0;
            again[pending] = (uint16_t)i;
            pending += outcome == BUCKET_OVERFLOWS;
        }
        for (size_t i = 0; i < pending; i++) {
            struct bucket_probe probe = probes[again[i]];
            probe.slots = &table.slots[table_step(&table, (uint64_t)(probe.slots - table.slots),
                                                  BUCKET_SLOTS)];
            __builtin_prefetch(probe.slots);
            probes[i] = probe;
            rows[i] = rows[again[i]];
        }
    }
    matches->count = found;
}
