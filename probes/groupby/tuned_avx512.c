/* The tuned kernel's inner loops with AVX-512: eight entries at a time, and the portable version's
 * hash. Slots are loaded and stored one by one, since a gather makes counting half as slow again on
 * Ice Lake, and a scatter gains nothing. */
#include <immintrin.h>

#include "probes/groupby/tuned.h"

#define LANES 8
#define DRAIN_SLOTS 1024
/* In a smaller table, two of eight entries too often have the same slot. */
#define LEAST_INDEX_BITS 13

typedef uint64_t lanes __attribute__((vector_size(LANES * sizeof(uint64_t))));

static inline lanes load(const void *from)
{
    return (lanes)_mm512_loadu_si512(from);
}

/* Stores a whole vector, with the chosen lanes at its front. Packing straight into memory is very
 * slow on Zen 4. */
static inline void store_packed(void *to, __mmask8 chosen, lanes x)
{
    _mm512_storeu_si512(to, _mm512_mask_compress_epi64((__m512i)x, chosen, (__m512i)x));
}

static inline __mmask8 zero_lanes(lanes x)
{
    return _mm512_testn_epi64_mask((__m512i)x, (__m512i)x);
}

static inline void hash(const uint64_t *keys, size_t count, uint64_t *hashes)
{
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        lanes x = load(keys + i);
        x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
        _mm512_storeu_si512(hashes + i, (__m512i)(x ^ x >> 31));
    }
    for (; i < count; i++)
        hashes[i] = mix64(keys[i]);
}

static uint64_t unhash(uint64_t x)
{
    UNMIX64(x);
    return x;
}

static inline void copy_streaming(void *to, const uint64_t *buffer)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < BUFFER_ENTRIES / LANES; i++)
        _mm512_stream_si512((__m512i *)to + i, _mm512_loadu_si512(buffer + i * LANES));
}

static void scatter(struct partitioner *p, const uint64_t *keys, size_t count,
                    const uint64_t *upcoming)
{
    scatter_with(p, keys, count, upcoming, hash, copy_streaming);
}

static void scatter_weighted(struct partitioner *p, const uint64_t *hashes, const uint32_t *weights,
                             size_t count)
{
    scatter_weighted_with(p, hashes, weights, count, copy_streaming);
}

/* Do two lanes have the same low 16 bits? Each is compared with the four after it. */
static inline bool any_two_alike(lanes x)
{
#define TURNED(by)                                                                                 \
    4 * (by), 4 * ((by) + 1), 4 * ((by) + 2), 4 * ((by) + 3), 4 * (((by) + 4) % LANES),            \
        4 * (((by) + 5) % LANES), 4 * (((by) + 6) % LANES), 4 * (((by) + 7) % LANES)
    static const uint16_t own[] = {TURNED(0), TURNED(0), TURNED(0), TURNED(0)};
    static const uint16_t others[] = {TURNED(1), TURNED(2), TURNED(3), TURNED(4)};
    return _mm512_cmpeq_epi16_mask(_mm512_permutexvar_epi16((__m512i)load(own), (__m512i)x),
                                   _mm512_permutexvar_epi16((__m512i)load(others), (__m512i)x));
}

static inline lanes load_slots(uint64_t *const places[LANES])
{
    __m512i slots = _mm512_set1_epi64((long long)*places[0]);
#pragma GCC unroll 8
    for (unsigned lane = 1; lane < LANES; lane++)
        slots = _mm512_mask_set1_epi64(slots, (__mmask8)(1U << lane), (long long)*places[lane]);
    return (lanes)slots;
}

static inline void store_two(uint64_t *const places[2], __m128i x)
{
    _mm_storel_epi64((__m128i *)places[0], x);
    _mm_storeh_pi((__m64 *)places[1], _mm_castsi128_ps(x));
}

static inline void store_slots(uint64_t *const places[LANES], __m512i slots)
{
    store_two(places, _mm512_castsi512_si128(slots));
    store_two(places + 2, _mm512_extracti64x2_epi64(slots, 1));
    store_two(places + 4, _mm512_extracti64x2_epi64(slots, 2));
    store_two(places + 6, _mm512_extracti64x2_epi64(slots, 3));
}

/* Counting does not depend on the hash, so the AVX2 version takes the cases that suit it better. */
static size_t count_entries(struct round *round, const uint64_t *entries, size_t count,
                            uint64_t *missed, const uint64_t *upcoming)
{
    if (round->index_bits < LEAST_INDEX_BITS || round->beyond_cache)
        return tuned_avx2.count(round, entries, count, missed, upcoming);
    uint64_t *slots = round->slots, *next_miss = missed, claimed = 0;
    uint64_t shift = round->partition_bits, index_mask = two_to_the(round->index_bits) - 1;
    uint64_t rest_mask = ~round_count_mask(round), weight_mask = two_to_the(shift) - 1;
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        __builtin_prefetch(upcoming + i);
        lanes entry = load(entries + i);
        /* Lanes with the same slot would overwrite each other's counts. */
        if (__builtin_expect(any_two_alike(entry >> shift & index_mask), 0)) {
            next_miss += tuned_avx2.count(round, entries + i, LANES, next_miss, entries + i);
            continue;
        }
        uint64_t *places[LANES];
#pragma GCC unroll 8
        for (size_t lane = 0; lane < LANES; lane++)
            places[lane] = slots + (entries[i + lane] >> shift & index_mask);
        lanes slot = load_slots(places);
        __mmask8 is_free = zero_lanes(slot);
        slot = (lanes)_mm512_mask_mov_epi64((__m512i)slot, is_free, (__m512i)(entry & rest_mask));
        __mmask8 is_own = zero_lanes((slot ^ entry) & rest_mask);
        store_slots(places, _mm512_mask_add_epi64((__m512i)slot, is_own, (__m512i)slot,
                                                  (__m512i)(entry & weight_mask)));
        claimed += (unsigned)__builtin_popcount(is_free);
        store_packed(next_miss, ~is_own, entry);
        next_miss += LANES - __builtin_popcount(is_own);
    }
    round->used += claimed;
    if (i < count)
        next_miss += tuned_avx2.count(round, entries + i, count - i, next_miss, entries + i);
    return (size_t)(next_miss - missed);
}

static inline void write_group(const struct round *round, uint64_t entry, uint64_t count,
                               struct group *out)
{
    _mm_stream_si128((__m128i *)out,
                     _mm_set_epi64x((long long)count, (long long)unhash(round_hash(round, entry))));
}

/* Turns entries back into keys, as round_hash and unhash do, and writes each beside its count. */
static void write_groups(const struct round *given, const uint64_t *entries, const uint64_t *counts,
                         size_t count, struct group *out)
{
    const struct round round = *given;
    const __m512i first = _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11);
    const __m512i second = _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15);
    uint64_t bits = round.partition_bits, rotation = round.rotation;
    size_t i = 0;
    for (; i < count && (uintptr_t)(out + i) % sizeof(lanes) != 0; i++)
        write_group(&round, entries[i], counts[i], out + i);
    for (; i + LANES <= count; i += LANES) {
        lanes turned = load(entries + i) >> bits;
        lanes keys =
            (turned << rotation | turned >> (64 - bits - rotation)) << bits | round.partition;
        UNMIX64(keys);
        __m512i *to = (__m512i *)(out + i), sums = _mm512_loadu_si512(counts + i);
        _mm512_stream_si512(to, _mm512_permutex2var_epi64((__m512i)keys, first, sums));
        _mm512_stream_si512(to + 1, _mm512_permutex2var_epi64((__m512i)keys, second, sums));
    }
    for (; i < count; i++)
        write_group(&round, entries[i], counts[i], out + i);
}

static uint64_t drain(const struct round *round, struct group *out)
{
    uint64_t *slots = round->slots, size = two_to_the(round->index_bits);
    uint64_t count_mask = round_count_mask(round), one = two_to_the(round->partition_bits);
    lanes index = (lanes){0, 1, 2, 3, 4, 5, 6, 7} * one, rows = {0};
    for (uint64_t first = 0; first < size; first += DRAIN_SLOTS) {
        uint64_t entries[DRAIN_SLOTS], counts[DRAIN_SLOTS];
        size_t found = 0;
        for (uint64_t at = first, end = smaller(size, first + DRAIN_SLOTS); at < end; at += LANES) {
            lanes slot = load(slots + at), count = slot & count_mask;
            __mmask8 taken = ~zero_lanes(slot);
            _mm512_storeu_si512(slots + at, _mm512_setzero_si512());
            store_packed(entries + found, taken, (slot ^ count) | index);
            store_packed(counts + found, taken, count);
            found += (size_t)__builtin_popcount(taken);
            rows += count;
            index += LANES * one;
        }
        write_groups(round, entries, counts, found, out);
        out += found;
    }
    return (uint64_t)_mm512_reduce_add_epi64((__m512i)rows);
}

static void publish(void)
{
    _mm_sfence();
}

const struct tuned_routines tuned_avx512 = {"avx512",         hash,          unhash, scatter,
                                            scatter_weighted, count_entries, drain,  publish};
