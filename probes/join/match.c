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
    struct column_fetch earlier = *batch->earlier;
    size_t count = batch->count, found = matches->count;
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            prefetch_row(batch->keys, sizeof *batch->keys, BATCH_ROWS + row);
        positions[row] = dense_position(&map, batch->keys[row]);
    }
    for (size_t row = first; row < count; row++)
        memcpy(&words[row], (const char *)map.words + positions[row] / 8, sizeof words[row]);
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            column_fetch_step(&earlier, KEYS_PER_LINE);
        uint32_t digit = le32toh(words[row]) >> positions[row] % 8 & ((1U << map.digit_bits) - 1);
        matches->rows[found] = (uint32_t)row;
        matches->digits[found] = digit;
        found += digit != 0;
    }
    *batch->earlier = earlier;
    matches->count = found;
}

static inline uint64_t find_tag(const struct slot *bucket, uint64_t key)
{
    uint64_t tag = 0;
#pragma GCC unroll 4
    for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++)
        tag |= bucket[slot].tag & -(uint64_t)(bucket[slot].key == key);
    return tag;
}

static void bloom(const struct bloom_filter *shared_filter, const struct key_batch *batch,
                  size_t first, struct matches *matches)
{
    const struct bloom_filter filter = *shared_filter;
    uint32_t hashes[BATCH_ROWS], words[BATCH_ROWS];
    struct column_fetch earlier = *batch->earlier;
    size_t count = batch->count, found = matches->count;
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            prefetch_row(batch->keys, sizeof *batch->keys, BATCH_ROWS + row);
        hashes[row] = bloom_hash(batch->keys[row]);
    }
    for (size_t row = first; row < count; row++)
        words[row] = *bloom_word(&filter, hashes[row]);
    for (size_t row = first; row < count; row++) {
        if (row % KEYS_PER_LINE == 0)
            column_fetch_step(&earlier, KEYS_PER_LINE);
        matches->rows[found] = (uint32_t)row;
        found += (bloom_bits(hashes[row]) & ~words[row]) == 0;
    }
    *batch->earlier = earlier;
    matches->count = found;
}

static void buckets(const struct hash_table *table, const uint64_t *keys, struct matches *live)
{
    search_buckets(table, keys, live, find_tag);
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
