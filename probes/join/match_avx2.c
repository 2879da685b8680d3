/* The lookups eight rows at a time. Addresses are computed in vectors but loaded one by one: a
 * gather instruction is slower than that on AMD, and on Intel since its Downfall microcode. */
#include <immintrin.h>
#include <string.h>

#include "probes/join/match.h"

#define LANES 8

/* For each set of lanes, their numbers from the lowest up, a byte each. */
#define LANE(set, lane)                                                                            \
    ((uint64_t)(((set) >> (lane)&1) * (lane))                                                      \
     << 8 * __builtin_popcount((set) & ((1 << (lane)) - 1)))
#define SET(set)                                                                                   \
    (LANE(set, 1) | LANE(set, 2) | LANE(set, 3) | LANE(set, 4) | LANE(set, 5) | LANE(set, 6) |     \
     LANE(set, 7))
#define SETS_4(set) SET(set), SET((set) + 1), SET((set) + 2), SET((set) + 3)
#define SETS_16(set) SETS_4(set), SETS_4((set) + 4), SETS_4((set) + 8), SETS_4((set) + 12)
#define SETS_64(set) SETS_16(set), SETS_16((set) + 16), SETS_16((set) + 32), SETS_16((set) + 48)
static const uint64_t lanes_of_set[256] = {SETS_64(0), SETS_64(64), SETS_64(128), SETS_64(192)};

static inline __m256i load(const void *from)
{
    return _mm256_loadu_si256(from);
}

static inline __m256i splat(uint32_t value)
{
    return _mm256_set1_epi32((int)value);
}

static inline unsigned lanes_equal(__m256i a, __m256i b)
{
    return (unsigned)_mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(a, b)));
}

/* Appends the rows of the lanes in `set`, and gives those lanes' numbers. */
static inline __m256i append_rows(struct matches *matches, size_t *found, size_t row, unsigned set)
{
    __m256i lanes = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)&lanes_of_set[set]));
    _mm256_storeu_si256((void *)&matches->rows[*found],
                        _mm256_add_epi32(lanes, splat((uint32_t)row)));
    *found += (unsigned)__builtin_popcount(set);
    return lanes;
}

/* The low or the high halves of eight 64-bit numbers, in the order 0 1 4 5 2 3 6 7. */
#define HALVES(a, b, which)                                                                        \
    _mm256_castps_si256(_mm256_shuffle_ps(_mm256_castsi256_ps(a), _mm256_castsi256_ps(b), which))
#define LOW 0x88
#define HIGH 0xdd

static inline __m256i in_order(__m256i halves)
{
    return _mm256_permute4x64_epi64(halves, 0xd8);
}

/* The 32 bits at each of these byte offsets. */
static inline void load_words(const void *base, const uint32_t *offsets, size_t first, size_t end,
                              uint32_t *words)
{
    for (size_t row = first; row < end; row += LANES) {
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            memcpy(&words[row + lane], (const char *)base + offsets[row + lane], sizeof *words);
    }
}

static size_t whole_vectors_end(size_t first, size_t count)
{
    return count - (count - first) % LANES;
}

static void range(const int32_t *filters, size_t first, size_t count,
                  const struct table_shape *shape, struct matches *matches)
{
    __m256i least = _mm256_set1_epi32(shape->least), most = _mm256_set1_epi32(shape->most);
    size_t end = whole_vectors_end(first, count), found = matches->count;
    for (size_t row = first; row < end; row += LANES) {
        prefetch_row(filters, sizeof *filters, BATCH_ROWS + row);
        __m256i values = load(&filters[row]);
        __m256i clamped = _mm256_min_epi32(_mm256_max_epi32(values, least), most);
        append_rows(matches, &found, row, lanes_equal(values, clamped));
    }
    matches->count = found;
    portable_matcher.range(filters, end, count, shape, matches);
}

/* As dense_position does, but all ones for a key with foreign bits. */
static inline __m256i dense_places(const struct dense_map *map, const uint64_t *keys)
{
    __m256i offsets = _mm256_sub_epi64(load(keys), _mm256_set1_epi64x((int64_t)map->base));
    __m256i low_mask = _mm256_set1_epi64x((int64_t)map->low_mask);
    __m256i low = _mm256_srlv_epi64(offsets, _mm256_set1_epi64x(map->low_shift));
    __m256i high = _mm256_srlv_epi64(offsets, _mm256_set1_epi64x(map->high_shift));
    __m256i places =
        _mm256_or_si256(_mm256_and_si256(low_mask, low), _mm256_andnot_si256(low_mask, high));
    __m256i foreign = _mm256_and_si256(offsets, _mm256_set1_epi64x((int64_t)map->foreign_bits));
    __m256i native = _mm256_cmpeq_epi64(foreign, _mm256_setzero_si256());
    return _mm256_or_si256(places, _mm256_xor_si256(native, splat(UINT32_MAX)));
}

static void dense(const struct dense_map *shared_map, const struct key_batch *batch, size_t first,
                  struct matches *matches)
{
    const struct dense_map map = *shared_map;
    const uint64_t *keys = batch->keys;
    struct column_fetch earlier = *batch->earlier;
    _Alignas(32) uint32_t offsets[BATCH_ROWS], shifts[BATCH_ROWS], words[BATCH_ROWS];
    size_t end = whole_vectors_end(first, batch->count), found = matches->count;
    for (size_t row = first; row < end; row += LANES) {
        prefetch_row(keys, sizeof *keys, BATCH_ROWS + row);
        __m256i places = in_order(
            HALVES(dense_places(&map, &keys[row]), dense_places(&map, &keys[row + 4]), LOW));
        __m256i positions = _mm256_mullo_epi32(_mm256_min_epu32(places, splat(map.place_count)),
                                               splat(map.digit_bits));
        _mm256_storeu_si256((void *)&offsets[row], _mm256_srli_epi32(positions, 3));
        _mm256_storeu_si256((void *)&shifts[row], _mm256_and_si256(positions, splat(7)));
    }
    load_words(map.words, offsets, first, end, words);
    for (size_t row = first; row < end; row += LANES) {
        column_fetch_step(&earlier, LANES);
        __m256i digits = _mm256_and_si256(_mm256_srlv_epi32(load(&words[row]), load(&shifts[row])),
                                          splat((1U << map.digit_bits) - 1));
        uint32_t *into = &matches->digits[found];
        __m256i lanes =
            append_rows(matches, &found, row, lanes_equal(digits, _mm256_setzero_si256()) ^ 0xff);
        _mm256_storeu_si256((void *)into, _mm256_permutevar8x32_epi32(digits, lanes));
    }
    *batch->earlier = earlier;
    matches->count = found;
    portable_matcher.dense(shared_map, batch, end, matches);
}

static inline __m256i bit_from(__m256i hashes, int lowest)
{
    return _mm256_sllv_epi32(splat(1),
                             _mm256_and_si256(_mm256_srli_epi32(hashes, lowest), splat(31)));
}

/* The tags of those of two slots that have the key, in place. */
static inline __m256i matching_tags(const struct slot *slots, __m256i key)
{
    __m256i pair = load(slots);
    return _mm256_and_si256(pair, _mm256_slli_si256(_mm256_cmpeq_epi64(pair, key), 8));
}

static inline uint64_t find_tag(const struct slot *bucket, uint64_t key)
{
    __m256i keys = _mm256_set1_epi64x((int64_t)key);
    __m256i tags = _mm256_or_si256(matching_tags(bucket, keys), matching_tags(bucket + 2, keys));
    __m128i tag = _mm_or_si128(_mm256_castsi256_si128(tags), _mm256_extracti128_si256(tags, 1));
    return (uint64_t)_mm_extract_epi64(tag, 1);
}

static void bloom(const struct bloom_filter *filter, const struct key_batch *batch, size_t first,
                  struct matches *matches)
{
    const uint64_t *keys = batch->keys;
    struct column_fetch earlier = *batch->earlier;
    __m256i shift = splat(filter->shift);
    _Alignas(32) uint32_t offsets[BATCH_ROWS], bits[BATCH_ROWS], words[BATCH_ROWS];
    size_t end = whole_vectors_end(first, batch->count), found = matches->count;
    for (size_t row = first; row < end; row += LANES) {
        prefetch_row(keys, sizeof *keys, BATCH_ROWS + row);
        __m256i a = load(&keys[row]), b = load(&keys[row + 4]);
        __m256i hashes = in_order(
            _mm256_add_epi32(_mm256_mullo_epi32(HALVES(a, b, LOW), splat(BLOOM_LOW_FACTOR)),
                             _mm256_mullo_epi32(HALVES(a, b, HIGH), splat(BLOOM_HIGH_FACTOR))));
        hashes = _mm256_xor_si256(hashes, _mm256_srli_epi32(hashes, 15));
        __m256i word =
            _mm256_srlv_epi32(_mm256_mullo_epi32(hashes, splat(BLOOM_WORD_FACTOR)), shift);
        _mm256_storeu_si256((void *)&offsets[row], _mm256_slli_epi32(word, 2));
        hashes = _mm256_mullo_epi32(hashes, splat(BLOOM_BITS_FACTOR));
        __m256i two = _mm256_or_si256(bit_from(hashes, 27), bit_from(hashes, 22));
        _mm256_storeu_si256((void *)&bits[row], _mm256_or_si256(two, bit_from(hashes, 17)));
    }
    load_words(filter->words, offsets, first, end, words);
    for (size_t row = first; row < end; row += LANES) {
        column_fetch_step(&earlier, LANES);
        __m256i wanted = load(&bits[row]);
        append_rows(matches, &found, row,
                    lanes_equal(_mm256_and_si256(load(&words[row]), wanted), wanted));
    }
    *batch->earlier = earlier;
    matches->count = found;
    portable_matcher.bloom(filter, batch, end, matches);
}

static void buckets(const struct hash_table *table, const uint64_t *keys, struct matches *live)
{
    search_buckets(table, keys, live, find_tag);
}

const struct matcher avx2_matcher = {"avx2", range, dense, bloom, buckets};
