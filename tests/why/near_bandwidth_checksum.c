// expect: compute checksum
// Goes through a large buffer, but a byte at a time, far below the speed of memory.
#include "memory.h"

APART uint64_t checksum(const unsigned char *bytes, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = (hash ^ bytes[i]) * 0x100000001b3;
    return hash;
}

int main(void)
{
    unsigned char *bytes = filled(LARGE / 2, 7);
    size_t at = 0;
    for (begin_work(); has_time(); at = (at + MIB) % (LARGE / 2))
        KEEP(checksum(bytes + at, MIB));
}
