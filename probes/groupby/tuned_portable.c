/* The tuned kernel's inner loops in plain C, for any CPU. */
#include "probes/groupby/tuned.h"

#define DRAIN_SLOTS 256

static inline void hash(const uint64_t *keys, size_t count, uint64_t *hashes)
{
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        hashes[i] = mix64(keys[i]);
}

static uint64_t unhash(uint64_t x)
{
    UNMIX64(x);
    return x;
}

static inline void copy_plainly(void *to, const uint64_t *buffer)
{
    memcpy(to, buffer, BUFFER_BYTES);
}

static void scatter(struct partitioner *p, const uint64_t *keys, size_t count,
                    const uint64_t *upcoming)
{
    scatter_with(p, keys, count, upcoming, hash, copy_plainly);
}

static void scatter_weighted(struct partitioner *p, const uint64_t *hashes, const uint32_t *weights,
                             size_t count)
{
    scatter_weighted_with(p, hashes, weights, count, copy_plainly);
}

static size_t count_entries(struct round *round, const uint64_t *entries, size_t count,
                            uint64_t *missed, const uint64_t *upcoming)
{
    size_t misses = 0, i = 0;
    for (; i + KEYS_IN_A_LINE <= count; i += KEYS_IN_A_LINE) {
        __builtin_prefetch(upcoming + i);
        misses += count_one_by_one(round, entries + i, KEYS_IN_A_LINE, missed + misses);
    }
    return misses + count_one_by_one(round, entries + i, count - i, missed + misses);
}

static uint64_t drain(const struct round *given, struct group *out)
{
    const struct round round = *given;
    uint64_t count_mask = round_count_mask(&round), size = two_to_the(round.index_bits), rows = 0;
    for (uint64_t first = 0; first < size; first += DRAIN_SLOTS) {
        uint64_t taken[DRAIN_SLOTS], end = smaller(size, first + DRAIN_SLOTS);
        size_t found = 0;
        for (uint64_t index = first; index < end; index++) {
            taken[found] = index;
            found += round.slots[index] != 0;
        }
        for (size_t i = 0; i < found; i++) {
            uint64_t slot = round.slots[taken[i]];
            uint64_t entry = (slot & ~count_mask) | taken[i] << round.partition_bits;
            round.slots[taken[i]] = 0;
            *out++ = (struct group){unhash(round_hash(&round, entry)), slot & count_mask};
            rows += slot & count_mask;
        }
    }
    return rows;
}

/* The barrier between phases orders plain stores. */
static void publish(void)
{
}

const struct tuned_routines tuned_portable = {"portable",       hash,          unhash, scatter,
                                              scatter_weighted, count_entries, drain,  publish};
