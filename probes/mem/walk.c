/* Several chases at once, and the loops of walk.h for architectures that have no assembly. */
#include "probes/mem/walk.h"

#include "probes/mem/mem.h"

/* With a constant count the loops unroll, and the cursors stay in registers as far as those go. */
static inline __attribute__((always_inline)) void walk_fixed(void **cursors, unsigned count,
                                                             uint64_t rounds)
{
    void *at[MEM_MAX_CHAINS];
#pragma GCC unroll 16
    for (unsigned i = 0; i < count; i++)
        at[i] = cursors[i];
    for (uint64_t steps = rounds * WALK_LOADS; steps > 0; steps--) {
#pragma GCC unroll 16
        for (unsigned i = 0; i < count; i++)
            at[i] = *(void **)at[i];
    }
#pragma GCC unroll 16
    for (unsigned i = 0; i < count; i++)
        cursors[i] = at[i];
}

/* A case for each count: a cursor in memory would cost a second load and a store for every miss,
 * and the core's queues would fill with those before it ran out of room for misses. */
#define FIXED(count)                                                                               \
    case count:                                                                                    \
        walk_fixed(cursors, count, rounds);                                                        \
        break

void walk_many(void **cursors, unsigned count, uint64_t rounds)
{
    switch (count) {
    case 1:
        cursors[0] = walk_one(cursors[0], rounds);
        break;
        FIXED(2);
        FIXED(3);
        FIXED(4);
        FIXED(5);
        FIXED(6);
        FIXED(7);
        FIXED(8);
        FIXED(9);
        FIXED(10);
        FIXED(11);
        FIXED(12);
        FIXED(13);
        FIXED(14);
        FIXED(15);
        FIXED(16);
    default:
        walk_fixed(cursors, count, rounds);
    }
}

#if !defined(__x86_64__) && !defined(__aarch64__)
void *walk_one(void *at, uint64_t rounds)
{
    walk_fixed(&at, 1, rounds);
    return at;
}
#endif
