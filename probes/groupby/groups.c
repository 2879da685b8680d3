/* Checking and ranking groups. All of it runs outside the timed region. */
#include "probes/groupby/groups.h"

#include <stdbool.h>
#include <stdlib.h>

#include "base/interrupt.h"
#include "base/random.h"
#include "machine/limits.h"
#include "machine/region.h"

#define SMALL_SORT 32

/* Odd, so that no wrong count can cancel out, not even that of key 0. */
static uint64_t row_checksum(uint64_t key)
{
    return mix64(key + UINT64_C(0x632be59bd9b4e019)) | 1;
}

uint64_t checksum_of_rows(const uint64_t *keys, uint64_t rows)
{
    uint64_t sum = 0;
    for (uint64_t row = 0; row < rows; row++)
        sum += row_checksum(keys[row]);
    return sum;
}

struct summary summary_of_groups(const struct group *groups, uint64_t count)
{
    struct summary summary = {0};
    for (uint64_t i = 0; i < count; i++) {
        summary.rows += groups[i].count;
        summary.groups += groups[i].count != 0;
        summary.checksum += groups[i].count * row_checksum(groups[i].key);
    }
    return summary;
}

static uint64_t count_few_distinct(const uint64_t *keys, uint64_t count)
{
    uint64_t distinct = 0;
    for (uint64_t i = 0; i < count; i++) {
        bool seen = false;
        for (uint64_t earlier = 0; earlier < i; earlier++)
            seen |= keys[earlier] == keys[i];
        distinct += !seen;
    }
    return distinct;
}

/* A radix sort from the highest eight bits in which the keys differ, that counts and keeps no
 * order. `into` receives the keys; `spare` is as long, and may be `keys` itself. */
static uint64_t count_distinct(const uint64_t *keys, uint64_t count, uint64_t *into,
                               uint64_t *spare)
{
    uint64_t differing = 0;
    for (uint64_t i = 0; i < count; i++)
        differing |= keys[i] ^ keys[0];
    if (differing == 0 || interrupted())
        return count > 0;
    if (count <= SMALL_SORT)
        return count_few_distinct(keys, count);

    unsigned shift = 56 - (unsigned)__builtin_clzll(differing | UINT8_MAX);
    uint64_t ends[UINT8_MAX + 2] = {0};
    for (uint64_t i = 0; i < count; i++)
        ends[(uint8_t)(keys[i] >> shift) + 1]++;
    for (unsigned digit = 0; digit <= UINT8_MAX; digit++)
        ends[digit + 1] += ends[digit];
    for (uint64_t i = 0; i < count; i++)
        into[ends[(uint8_t)(keys[i] >> shift)]++] = keys[i];

    uint64_t distinct = 0;
    for (uint64_t digit = 0, start = 0; digit <= UINT8_MAX; start = ends[digit++])
        distinct += count_distinct(into + start, ends[digit] - start, spare, into + start);
    return distinct;
}

int count_groups_by_sorting(const uint64_t *keys, uint64_t rows, uint64_t *groups,
                            struct error *err)
{
    *groups = 0;
    if (rows == 0)
        return 0;
    struct region copies;
    uint64_t bytes = 2 * rows * sizeof *keys;
    if (limits_check_memory(bytes, "sorting the keys to check the result", "use fewer rows", err) <
            0 ||
        region_alloc(&copies, (struct region_request){.bytes = bytes}, err) < 0)
        return -1;
    uint64_t *first = copies.base;
    *groups = count_distinct(keys, rows, first, first + rows);
    region_free(&copies);
    return 0;
}

static bool ranks_before(struct group a, struct group b)
{
    return a.count != b.count ? a.count > b.count : a.key < b.key;
}

static int compare_ranks(const void *a, const void *b, void *context)
{
    const struct group *first = a, *second = b;
    return (int)ranks_before(*second, *first) - (int)ranks_before(*first, *second);
}

/* The leaders gather in the first 2 * wanted places. Each time those are full they are sorted and
 * the worse half is given up, so a few leaders of many groups cost about one scan. */
void groups_rank_by(struct group *groups, uint64_t count, uint64_t wanted,
                    int (*compare)(const void *, const void *, void *context), void *context)
{
    if (count == 0 || wanted == 0)
        return;
    uint64_t held = wanted < count / 2 ? 2 * wanted : count;
    for (uint64_t next = held; next < count;) {
        qsort_r(groups, held, sizeof *groups, compare, context);
        for (held = wanted; held < 2 * wanted && next < count; next++) {
            struct group candidate = groups[next];
            if (compare(&candidate, &groups[wanted - 1], context) < 0) {
                groups[next] = groups[held];
                groups[held++] = candidate;
            }
        }
    }
    qsort_r(groups, held, sizeof *groups, compare, context);
}

void groups_rank(struct group *groups, uint64_t count, uint64_t wanted)
{
    groups_rank_by(groups, count, wanted, compare_ranks, NULL);
}
