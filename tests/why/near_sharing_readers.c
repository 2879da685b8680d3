// expect: compute look_up
// Two threads read the same few cache lines, and nobody writes them.
#include "memory.h"

static const volatile unsigned char table[16] = {3,  6,  9, 12, 15, 2,  5,  8,
                                                 11, 14, 1, 4,  7,  10, 13, 0};

APART unsigned look_up(unsigned at)
{
    for (int i = 0; i < 100000; i++)
        at = table[at];
    return at;
}

static void *work(void *unused)
{
    while (has_time())
        KEEP(look_up(0));
    return NULL;
}

int main(void)
{
    run_threads(work, 2);
}
