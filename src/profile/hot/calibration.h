/* What the judge needs to know of this machine, measured in a few tens of milliseconds. */
#ifndef MB_PROFILE_HOT_CALIBRATION_H
#define MB_PROFILE_HOT_CALIBRATION_H

#include <stdbool.h>
#include <stdint.h>

/* Where the samples of a loop that waits for one load fall. */
enum landing {
    LANDS_ELSEWHERE,
    LANDS_AFTER, /* on the next instruction */
    LANDS_ON,
};

struct calibration {
    enum landing landing;
    uint64_t private_bytes; /* the largest cache that a core has to itself */
    uint64_t claimed_bytes; /* all the caches, as the machine describes them */

    /* From calibrate_memory. */
    uint64_t cache_bytes; /* what one core can keep in cache */
    bool cache_measured;  /* or else it is only what the machine claims */
    double latency_ns;    /* of a load from memory that waits for the one before */
    double overlapped_ns; /* of each of many that do not */
    double bytes_per_s; /* of one core's sequential reads from memory; all three are 0 if unknown */
};

/* Reads the caches' sizes, and tries the method on a loop whose bottleneck is known. */
void calibrate_method(struct calibration *calibration);
void calibrate_memory(struct calibration *calibration);

#endif
