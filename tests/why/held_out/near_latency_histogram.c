// expect: compute count_pairs
// The counters are updated in random order, but they take only 128 KiB.
#include "common.h"

static uint16_t counts[256][256];
static uint8_t text[1 << 16];

static void count_pairs(void)
{
    for (size_t i = 1; i < sizeof text; i++)
        counts[text[i - 1]][text[i]]++;
}

int main(void)
{
    uint64_t state = 1;
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = (uint8_t)NEXT_RANDOM(state);
    for (double end = seconds_now() + 1; before(end);)
        count_pairs();
    printf("%d\n", counts[text[0]][text[1]]);
}
