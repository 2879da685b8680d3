/* What else went on while samples were taken, as warnings in the result. */
#ifndef MB_HARNESS_NOISE_H
#define MB_HARNESS_NOISE_H

#include "harness/probe.h"

/* From this share of a CPU's time, what the hypervisor takes gets a warning. */
#define STOLEN_SHARE 0.05

/* Running totals at one moment, or, after noise_end, their growth since then. */
struct noise {
    uint64_t elapsed_ns, throttled_ns;
    uint64_t *stolen_ns; /* by CPU number */
    size_t cpu_count;
};

void noise_begin(struct noise *noise);
void noise_end(struct noise *noise);
void noise_free(struct noise *noise);

/* Warns of steal_time, throttled, preempted, migrations, shared_cores and wide_interval. */
void noise_warn(const struct noise *noise, const struct job *job,
                const struct placement *placement);

#endif
