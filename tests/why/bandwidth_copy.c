// expect: memory_bandwidth snapshot
// Copies a large buffer with memcpy, which is charged to its caller.
#include "memory.h"

APART void snapshot(char *to, const char *from, size_t bytes)
{
    memcpy(to, from, bytes);
    KEEP(to);
}

int main(void)
{
    char *from = filled(LARGE / 2, 1), *to = filled(LARGE / 2, 0);
    for (begin_work(); has_time();)
        snapshot(to, from, LARGE / 2);
}
