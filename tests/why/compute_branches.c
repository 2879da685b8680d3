// expect: compute collatz
// Takes branches that cannot be predicted.
#include "memory.h"

APART unsigned collatz(uint64_t number)
{
    unsigned steps = 0;
    for (; number != 1; steps++) {
        if (number & 1) {
            number = 3 * number + 1;
            KEEP(number);
        } else {
            number /= 2;
        }
    }
    return steps;
}

int main(void)
{
    for (uint64_t number = 1; has_time();)
        for (int i = 0; i < 1000; i++)
            KEEP(collatz(number++));
}
