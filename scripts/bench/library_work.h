/* The work that libmb and Google Benchmark both time. */
#ifndef MB_SCRIPTS_BENCH_LIBRARY_WORK_H
#define MB_SCRIPTS_BENCH_LIBRARY_WORK_H

#include <stdint.h>

/* A chain of 100 dependent multiplies: 300 cycles on x86-64, where each takes three. */
static inline uint64_t multiply_100(uint64_t x)
{
#pragma GCC unroll 100
    for (int i = 0; i < 100; i++) {
        x *= x;
        __asm__ volatile("" : "+r"(x));
    }
    return x;
}

#endif
