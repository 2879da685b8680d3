// expect: compute shuffle_block
// Reads all of a large array at random, but one small block at a time.
#include "memory.h"

enum {
    BLOCK = 4096
};

APART uint64_t shuffle_block(const uint64_t *block, uint64_t at)
{
    for (uint64_t i = 0; i < 40 * BLOCK; i++)
        at = (block[at] + at * 5 + i) % BLOCK;
    return at;
}

int main(void)
{
    uint64_t *cells = filled(LARGE / 4, 1);
    size_t block = 0;
    for (begin_work(); has_time(); block = (block + 1) % (LARGE / 4 / sizeof(*cells) / BLOCK))
        KEEP(shuffle_block(cells + block * BLOCK, 0));
}
