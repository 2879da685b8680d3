/* The slots and the hashes of an index. This file is both C and OpenCL C, so that the device can
 * search a table that the CPU has built. */
#ifndef MB_PROBES_JOIN_INDEX_LAYOUT_H
#define MB_PROBES_JOIN_INDEX_LAYOUT_H

#ifdef __OPENCL_VERSION__
#define uint32_t uint
#define uint64_t ulong
#define UINT64_C(digits) digits##UL
#define scale_below mul_hi
#else
#include "base/random.h"
#endif

/* The rows that have one key and one digit. Counting them keeps a key with a million duplicates to
 * a slot for each label. All zeros is empty. */
struct slot {
    uint64_t key;
    uint64_t tag; /* the number of rows, above the digit */
};
#define TAG_DIGIT_BITS 16
#define TAG_DIGIT_MASK ((1U << TAG_DIGIT_BITS) - 1)
#define TAG_ONE_ROW (UINT64_C(1) << TAG_DIGIT_BITS)
#define BUCKET_SLOTS 4 /* a cache line */

/* Both halves of one product: every bit of the key reaches the top bits, which pick the slot. */
static inline uint64_t key_hash(uint64_t key)
{
    uint64_t factor = UINT64_C(0x9e3779b97f4a7c15);
#ifdef __OPENCL_VERSION__
    uint64_t folded = key * factor ^ mul_hi(key, factor);
#else
    unsigned __int128 product = (unsigned __int128)key * factor;
    uint64_t folded = (uint64_t)product ^ (uint64_t)(product >> 64);
#endif
    return folded * UINT64_C(0xbf58476d1ce4e5b9);
}

/* In 32-bit arithmetic, since AVX2 multiplies nothing wider. */
#define BLOOM_LOW_FACTOR 0x9e3779b1U
#define BLOOM_HIGH_FACTOR 0x85ebca77U
#define BLOOM_WORD_FACTOR 0x2c1b3c6dU
#define BLOOM_BITS_FACTOR 0x297a2d39U

static inline uint32_t bloom_hash(uint64_t key)
{
    uint32_t hash = (uint32_t)key * BLOOM_LOW_FACTOR + (uint32_t)(key >> 32) * BLOOM_HIGH_FACTOR;
    return hash ^ hash >> 15;
}

static inline uint32_t bloom_word_index(uint32_t hash, unsigned shift)
{
    return hash * BLOOM_WORD_FACTOR >> shift;
}

static inline uint32_t bloom_bits(uint32_t hash)
{
    hash *= BLOOM_BITS_FACTOR;
    return 1U << (hash >> 27) | 1U << (hash >> 22 & 31) | 1U << (hash >> 17 & 31);
}

#endif
