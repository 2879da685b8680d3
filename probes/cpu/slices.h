/* Times a loop in slices that are so short that most of them meet no interrupt. */
#ifndef MB_PROBES_CPU_SLICES_H
#define MB_PROBES_CPU_SLICES_H

#include "probes/cpu/loops.h"

#define SLICE_NS 10000.0

struct timed_loop {
    loop_function *run;
    void *argument;
    uint64_t rounds;   /* in a slice */
    double reading_ns; /* the cost of reading the clock */
};

/* Finds the rounds that make a slice last this long, or longer if the clock is slow to read. */
struct timed_loop timed_loop_fit(loop_function *run, void *argument, double slice_ns);
/* The time of one round, in the best of this many slices. */
double timed_loop_ns(const struct timed_loop *loop, unsigned slices);

/* Does an emulator run these instructions? A real core overlaps independent floating-point
 * multiplications, and an emulator works through them one at a time. */
bool core_is_emulated(const struct core_loops *loops);

#endif
