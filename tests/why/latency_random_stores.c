// expect: memory_latency scatter
// Only stores, to random places. No load waits; the queue of stores fills.
#include "memory.h"

APART uint64_t scatter(uint64_t *cells, uint64_t state)
{
    for (uint64_t i = 0; i < 100000; i++)
        cells[NEXT_RANDOM(state) % (LARGE / sizeof(*cells))] = i;
    return state;
}

int main(void)
{
    uint64_t *cells = filled(LARGE, 0), state = 1;
    for (begin_work(); has_time();)
        state = scatter(cells, state);
    KEEP(cells);
}
