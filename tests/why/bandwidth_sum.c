// expect: memory_bandwidth total
// Adds up two fields of every record in a large array.
#include "memory.h"

APART uint64_t total(const uint64_t *values, size_t count)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i += 4)
        sum += values[i] ^ values[i + 3];
    return sum;
}

int main(void)
{
    size_t bytes = LARGE;
    uint64_t *values = filled(bytes, 1);
    for (begin_work(); has_time();)
        KEEP(total(values, bytes / sizeof(*values)));
}
