/* Finds the core's clock without a PMU, by timing instructions whose latency is known. Work is
 * timed in slices of a few microseconds, most of which meet no interrupt, and the best slice is
 * kept. */
#ifndef MB_MACHINE_CORE_CLOCK_H
#define MB_MACHINE_CORE_CLOCK_H

#include <stdint.h>

#define CORE_CLOCK_ADDS 128 /* in a round */

/* A chain of dependent additions, which take one cycle each on every core. `rounds` is at least 1.
 */
void core_clock_adds(uint64_t rounds);

/* The time that one call of clock_ns takes, to subtract from a slice. */
double core_clock_reading_ns(void);

/* The length of a cycle in the best of this many slices. Noise can only make it look longer. */
double core_clock_cycle_ns(unsigned slices, double reading_ns);

#endif
