// expect: memory_latency may_contain
// Each probe of a Bloom filter reads one bit somewhere in 256 MiB.
#include "common.h"

#define BYTES (256 * MIB)

static int may_contain(const uint8_t *filter, uint64_t key)
{
    for (int probe = 0; probe < 4; probe++) {
        uint64_t bit = NEXT_RANDOM(key) % (BYTES * 8);
        if (!(filter[bit / 8] >> bit % 8 & 1))
            return 0;
    }
    return 1;
}

int main(void)
{
    uint8_t *filter = filled(BYTES, 0xb7);
    uint64_t key = 0, found = 0;
    for (double end = seconds_now() + 1; before(end);)
        for (int i = 0; i < 10000; i++)
            found += (uint64_t)may_contain(filter, key++);
    free(filter);
    return found == 0;
}
