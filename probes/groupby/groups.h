/* The answer of a GROUP BY, and its check by means that share nothing with the kernels. */
#ifndef MB_PROBES_GROUPBY_GROUPS_H
#define MB_PROBES_GROUPBY_GROUPS_H

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

#include "base/alloc.h"
#include "base/error.h"

struct group {
    _Alignas(16) uint64_t key;
    uint64_t count;
};

/* Filled by all threads at once. */
struct group_list {
    struct group *groups;
    uint64_t capacity;
    _Alignas(FALSE_SHARING_BYTES) atomic_uint_fast64_t count;
};

/* Room for more groups. NULL past the capacity, which only a wrong answer reaches. */
static inline struct group *group_list_extend(struct group_list *list, uint64_t count)
{
    uint64_t first = atomic_fetch_add_explicit(&list->count, count, memory_order_relaxed);
    return first + count <= list->capacity ? list->groups + first : NULL;
}

/* The checksum adds up a hash of the key of every row, so rows and their groups give the same one
 * only if each key keeps its count. It cannot see a group split in two; the number of groups can.
 */
struct summary {
    uint64_t rows, groups, checksum;
};

uint64_t checksum_of_rows(const uint64_t *keys, uint64_t rows);
/* Groups with a count of 0 are left out. */
struct summary summary_of_groups(const struct group *groups, uint64_t count);

/* Counts the distinct keys by sorting a copy. Stops early on an interrupt. */
int count_groups_by_sorting(const uint64_t *keys, uint64_t rows, uint64_t *groups,
                            struct error *err);

/* Moves the `wanted` largest groups to the front, largest first and equals by key. */
void groups_rank(struct group *groups, uint64_t count, uint64_t wanted);
/* The same in another order. `compare` gets two groups, and is negative if the first comes first.
 */
void groups_rank_by(struct group *groups, uint64_t count, uint64_t wanted,
                    int (*compare)(const void *, const void *, void *context), void *context);

#endif
