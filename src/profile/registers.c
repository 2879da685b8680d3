#include "profile/registers.h"

void registers_from_perf(struct registers *registers, const uint64_t *values)
{
    *registers = (struct registers){0};
#if defined(__x86_64__)
    /* The kernel's order is ax bx cx dx si di bp sp ip r8 to r15. */
    static const unsigned char position[] = {0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16};
    for (unsigned number = 0; number < sizeof(position); number++)
        registers_set(registers, number, values[position[number]]);
    registers->pc = values[8];
#else
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        registers_set(registers, number, values[number]);
    registers->pc = values[32];
#endif
}
