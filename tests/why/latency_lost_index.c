// expect: memory_latency sample_cells
// The index comes from a call, and the load overwrites its only copy.
#include "memory.h"

static uint64_t state = 1;

APART uint64_t next_index(void)
{
    return NEXT_RANDOM(state);
}

APART uint64_t sample_cells(const uint64_t *cells)
{
    uint64_t mixed = 0;
    for (int i = 0; i < 10000; i++) {
        uint64_t cell = cells[next_index() % (LARGE / sizeof(*cells))];
        mixed += cell * cell;
    }
    return mixed;
}

int main(void)
{
    uint64_t *cells = filled(LARGE, 1);
    for (begin_work(); has_time();)
        KEEP(sample_cells(cells));
}
