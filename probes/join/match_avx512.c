/* The lookups sixteen rows at a time. One loop loads from the index and a second packs the rows
 * that pass, which on Zen 5 halves the time of doing both in one. On that and on Ice Lake a gather
 * is as fast here as sixteen loads, since the loop waits for the index either way. */
#include <immintrin.h>

#include "probes/join/match.h"

#define LANES 16
#define KEYS_AHEAD 1024

static inline __m512i splat(uint32_t value)
{
    return _mm512_set1_epi32((int)value);
}

static inline __m512i splat_wide(uint64_t value)
{
    return _mm512_set1_epi64((int64_t)value);
}

static inline __m512i lane_numbers(void)
{
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

/* Packs in a register and stores it whole, since packing into memory is very slow on Zen 4. */
static inline void store_packed(uint32_t *to, __mmask16 lanes, __m512i values)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi32(values, lanes, values));
}

static inline size_t append_rows(struct matches *matches, size_t found, size_t row, __mmask16 lanes)
{
    store_packed(&matches->rows[found], lanes,
                 _mm512_add_epi32(lane_numbers(), splat((uint32_t)row)));
    return found + (unsigned)__builtin_popcount(lanes);
}

/* The low (0) or the high (1) halves of sixteen 64-bit numbers. */
static inline __m512i halves(__m512i first, __m512i second, uint32_t which)
{
    __m512i places = _mm512_or_si512(_mm512_slli_epi32(lane_numbers(), 1), splat(which));
    return _mm512_permutex2var_epi32(first, places, second);
}

static size_t whole_vectors_end(size_t first, size_t count)
{
    return count - (count - first) % LANES;
}

static void range(const int32_t *filters, size_t first, size_t count,
                  const struct table_shape *shape, struct matches *matches)
{
    __m512i least = splat((uint32_t)shape->least);
    __m512i span = splat((uint32_t)shape->most - (uint32_t)shape->least);
    size_t row = first, found = matches->count;
    for (; row + LANES <= count; row += LANES) {
        prefetch_row(filters, sizeof *filters, BATCH_ROWS + row);
        __m512i offsets = _mm512_sub_epi32(_mm512_loadu_si512(&filters[row]), least);
        found = append_rows(matches, found, row, _mm512_cmple_epu32_mask(offsets, span));
    }
    matches->count = found;
    portable_matcher.range(filters, row, count, shape, matches);
}

/* As dense_position does, but all ones for a key with foreign bits. */
static inline __m512i dense_places(const struct dense_map *map, const uint64_t *keys)
{
    __m512i offsets = _mm512_sub_epi64(_mm512_loadu_si512(keys), splat_wide(map->base));
    __m512i low = _mm512_srlv_epi64(offsets, splat_wide(map->low_shift));
    __m512i high = _mm512_srlv_epi64(offsets, splat_wide(map->high_shift));
    __m512i places = (low & splat_wide(map->low_mask)) | (high & splat_wide(~map->low_mask));
    return _mm512_mask_mov_epi64(
        places, _mm512_test_epi64_mask(offsets, splat_wide(map->foreign_bits)), splat(UINT32_MAX));
}

static void dense(const struct dense_map *shared_map, const struct key_batch *batch, size_t first,
                  struct matches *matches)
{
    const struct dense_map map = *shared_map;
    __m512i shifted[BATCH_ROWS / LANES];
    const uint64_t *keys = batch->keys;
    struct column_fetch earlier = *batch->earlier;
    size_t end = whole_vectors_end(first, batch->count), found = matches->count;
    for (size_t row = first; row < end; row += LANES) {
        prefetch_row(keys, sizeof *keys, KEYS_AHEAD + row);
        prefetch_row(keys, sizeof *keys, KEYS_AHEAD + row + LANES / 2);
        column_fetch_step(&earlier, LANES);
        __m512i places =
            halves(dense_places(&map, &keys[row]), dense_places(&map, &keys[row + LANES / 2]), 0);
        __m512i positions = _mm512_mullo_epi32(_mm512_min_epu32(places, splat(map.place_count)),
                                               splat(map.digit_bits));
        __m512i words = _mm512_i32gather_epi32(_mm512_srli_epi32(positions, 3), map.words, 1);
        shifted[row / LANES] = _mm512_srlv_epi32(words, positions & splat(7));
    }
    for (size_t row = first; row < end; row += LANES) {
        __m512i digits = shifted[row / LANES] & splat((1U << map.digit_bits) - 1);
        __mmask16 lanes = _mm512_test_epi32_mask(digits, digits);
        store_packed(&matches->digits[found], lanes, digits);
        found = append_rows(matches, found, row, lanes);
    }
    *batch->earlier = earlier;
    matches->count = found;
    portable_matcher.dense(shared_map, batch, end, matches);
}

/* A rotation takes its count modulo 32. */
static inline __m512i bit_from(__m512i hashes, unsigned lowest)
{
    return _mm512_rolv_epi32(splat(1), _mm512_srli_epi32(hashes, lowest));
}

/* A bucket is one vector, with the keys in its even lanes. An empty slot has the key 0, but comes
 * after all that are in use. */
static inline uint64_t find_tag(const struct slot *bucket, uint64_t key)
{
    __m512i slots = _mm512_load_si512(bucket);
    __mmask8 equal = _mm512_mask_cmpeq_epi64_mask(0x55, slots, splat_wide(key));
    __m512i tags = _mm512_maskz_compress_epi64(equal, _mm512_unpackhi_epi64(slots, slots));
    return (uint64_t)_mm_cvtsi128_si64(_mm512_castsi512_si128(tags));
}

static void bloom(const struct bloom_filter *shared_filter, const struct key_batch *batch,
                  size_t first, struct matches *matches)
{
    const struct bloom_filter filter = *shared_filter;
    __m512i missing[BATCH_ROWS / LANES];
    const uint64_t *keys = batch->keys;
    struct column_fetch earlier = *batch->earlier;
    size_t end = whole_vectors_end(first, batch->count), found = matches->count;
    for (size_t row = first; row < end; row += LANES) {
        prefetch_row(keys, sizeof *keys, KEYS_AHEAD + row);
        prefetch_row(keys, sizeof *keys, KEYS_AHEAD + row + LANES / 2);
        column_fetch_step(&earlier, LANES);
        __m512i a = _mm512_loadu_si512(&keys[row]), b = _mm512_loadu_si512(&keys[row + LANES / 2]);
        __m512i hashes =
            _mm512_add_epi32(_mm512_mullo_epi32(halves(a, b, 0), splat(BLOOM_LOW_FACTOR)),
                             _mm512_mullo_epi32(halves(a, b, 1), splat(BLOOM_HIGH_FACTOR)));
        hashes ^= _mm512_srli_epi32(hashes, 15);
        __m512i places = _mm512_srlv_epi32(_mm512_mullo_epi32(hashes, splat(BLOOM_WORD_FACTOR)),
                                           splat(filter.shift));
        __m512i words = _mm512_i32gather_epi32(places, filter.words, sizeof *filter.words);
        hashes = _mm512_mullo_epi32(hashes, splat(BLOOM_BITS_FACTOR));
        __m512i wanted = bit_from(hashes, 27) | bit_from(hashes, 22) | bit_from(hashes, 17);
        missing[row / LANES] = wanted & ~words;
    }
    for (size_t row = first; row < end; row += LANES) {
        __m512i bits = missing[row / LANES];
        found = append_rows(matches, found, row, _mm512_testn_epi32_mask(bits, bits));
    }
    *batch->earlier = earlier;
    matches->count = found;
    portable_matcher.bloom(shared_filter, batch, end, matches);
}

static void buckets(const struct hash_table *table, const uint64_t *keys, struct matches *live)
{
    search_buckets(table, keys, live, find_tag);
}

const struct matcher avx512_matcher = {"avx512", range, dense, bloom, buckets};
