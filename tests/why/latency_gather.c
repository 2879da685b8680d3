// expect: memory_latency gather
// Reads a large array through an array of random indexes, so that many misses overlap.
#include "memory.h"

APART uint64_t gather(const uint32_t *values, const uint32_t *indexes, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[indexes[i]];
    return sum;
}

int main(void)
{
    size_t count = 4 * MIB;
    uint32_t *values = filled(LARGE, 1), *indexes = filled(count * sizeof(*indexes), 0);
    uint64_t state = 1;
    for (size_t i = 0; i < count; i++)
        indexes[i] = NEXT_RANDOM(state) % (LARGE / sizeof(*values));
    for (begin_work(); has_time();)
        KEEP(gather(values, indexes, count));
}
