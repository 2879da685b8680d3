#include "machine/core_clock.h"

#include <math.h>

#include "base/clock.h"

#define SLICE_CYCLES 24576
/* A slice lasts at least this many readings of the clock, which some clock sources make slow. */
#define LEAST_READINGS 100
#define FASTEST_CYCLE_NS 0.2

#define TEXT_OF(value) #value
#define REPEATED(count, instruction) ".rept " TEXT_OF(count) "\n" instruction "\n.endr"

/* Register to register, and by a computed amount: newer Intel cores fold the additions of known
 * constants away at renaming. */
void core_clock_adds(uint64_t rounds)
{
    uint64_t sum = 0, step = rounds * rounds;
    for (; rounds > 0; rounds--) {
#if defined(__x86_64__)
        __asm__ volatile(REPEATED(CORE_CLOCK_ADDS, "add %1, %0") : "+&r"(sum) : "r"(step));
#elif defined(__aarch64__)
        __asm__ volatile(REPEATED(CORE_CLOCK_ADDS, "add %0, %0, %1") : "+&r"(sum) : "r"(step));
#else
#pragma GCC unroll 128
        for (unsigned i = 0; i < CORE_CLOCK_ADDS; i++) {
            sum += step;
            __asm__ volatile("" : "+r"(sum));
        }
#endif
    }
}

double core_clock_reading_ns(void)
{
    enum {
        ATTEMPTS = 24,
        READINGS = 16
    };
    uint64_t best = UINT64_MAX;
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t start = clock_ns(), end = start;
        for (unsigned i = 0; i < READINGS; i++)
            end = clock_ns();
        best = end - start < best ? end - start : best;
    }
    return (double)best / READINGS;
}

static double slice_cycle_ns(void (*chain)(uint64_t rounds), unsigned latency, double reading_ns)
{
    double cycles = fmax(SLICE_CYCLES, LEAST_READINGS * reading_ns / FASTEST_CYCLE_NS);
    uint64_t rounds = (uint64_t)(cycles / (CORE_CLOCK_ADDS * latency)), start = clock_ns();
    chain(rounds);
    double ns = (double)(clock_ns() - start) - reading_ns;
    return ns > 0 ? ns / (double)(rounds * CORE_CLOCK_ADDS * latency) : INFINITY;
}

#if defined(__x86_64__)
/* A busy sibling thread delays a chain of additions by several percent, and this one far less. No
 * x86 core does a CRC32 in under three cycles, so it never makes the clock look too fast. */
static void crc_chain(uint64_t rounds)
{
    for (uint64_t sum = rounds; rounds > 0; rounds--)
        __asm__ volatile(REPEATED(CORE_CLOCK_ADDS, "crc32q %0, %0") : "+r"(sum));
}
#endif

double core_clock_cycle_ns(unsigned slices, double reading_ns)
{
    double best = INFINITY;
    for (unsigned i = 0; i < slices; i++) {
        best = fmin(best, slice_cycle_ns(core_clock_adds, 1, reading_ns));
#if defined(__x86_64__)
        if (__builtin_cpu_supports("sse4.2"))
            best = fmin(best, slice_cycle_ns(crc_chain, 3, reading_ns));
#endif
    }
    return best;
}
