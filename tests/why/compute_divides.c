// expect: compute digit_sum
// Divides by a number that the compiler does not know.
#include "memory.h"

APART uint64_t digit_sum(uint64_t number, uint64_t base)
{
    uint64_t sum = 0;
    for (; number; number /= base)
        sum += number % base;
    return sum;
}

int main(int argc, char **argv)
{
    for (uint64_t number = UINT64_MAX; has_time();)
        for (int i = 0; i < 1000; i++)
            KEEP(digit_sum(number--, 6 + (uint64_t)argc));
}
