// expect: compute upsert
// Counts random keys in a hash table that fits in cache.
#include "memory.h"

struct slot {
    uint64_t key, count;
};

APART void upsert(struct slot *table, size_t mask, uint64_t key)
{
    size_t at = (key * 0x9e3779b97f4a7c15 >> 20) & mask;
    while (table[at].key != key && table[at].key)
        at = (at + 1) & mask;
    table[at].key = key;
    table[at].count++;
}

int main(void)
{
    size_t slots = 64 * KIB / sizeof(struct slot);
    struct slot *table = filled(slots * sizeof(*table), 0);
    uint64_t state = 1;
    for (begin_work(); has_time();)
        for (int i = 0; i < 10000; i++)
            upsert(table, slots - 1, 1 + (NEXT_RANDOM(state) & (slots / 2 - 1)));
}
