// expect: memory_latency search
// Searches a large sorted array, whose first levels stay in cache.
#include "memory.h"

struct record {
    uint64_t key, payload[7];
};

APART size_t search(const struct record *records, size_t count, uint64_t key)
{
    size_t low = 0;
    for (size_t half = count / 2; half; half /= 2)
        low += half * (records[low + half].key <= key);
    return low;
}

int main(void)
{
    size_t count = LARGE / sizeof(struct record);
    struct record *records = filled(LARGE, 0);
    for (size_t i = 0; i < count; i++)
        records[i].key = i;
    uint64_t state = 1;
    for (begin_work(); has_time();)
        for (int i = 0; i < 1000; i++)
            KEEP(search(records, count, NEXT_RANDOM(state) % count));
}
