/* The four probes behind the tests of mb cpu. */
#ifndef MB_PROBES_CPU_PROBES_H
#define MB_PROBES_CPU_PROBES_H

#include "harness/usable.h"
#include "probes/cpu/cpu.h"
#include "probes/cpu/loops.h"

#define CPU_PROBE_NAME "cpu"
#define CLOCK_METHOD "core clock found by timing instructions of known latency"

/* The config of the probes that run on one thread at a time. */
struct core_config {
    enum cpu_test test;
    struct core_loops loops;
    struct peer_cpus cpus;          /* on which the thread takes its samples in turn */
    const struct round_info *round; /* of a survey, or NULL; each starts on another CPU */
};

/* A reset hook that moves the thread to the next of the config's CPUs. */
void move_to_next_cpu(struct worker *w);

/* What instructions cost, in cycles: the tests from add to store_forward. */
extern const struct probe cost_probe;
/* The test window. */
extern const struct probe window_probe;
/* The test sharing, for one pair of CPUs: thread 0 is measured, and thread 1 makes load. */
extern const struct probe sharing_probe;

/* Keeps every thread busy with one loop, and reports the clock: the tests flops and clock. */
struct cpu_load_config {
    loop_function *run;
    unsigned flops; /* of one round; 0 to report only the clock */
};
extern const struct probe cpu_load_probe;

extern const struct metric cpu_latency_cycles, cpu_window_entries, cpu_slowdown, cpu_flops_per_s,
    cpu_core_ghz;

/* Gives a result the reorder window, from the sizes that many searches found. `documented` is the
 * maker's figure, or 0 if that is not known. It only tells whether the searches saw no more than
 * half of the window; the figure is then twice theirs, and an estimate. */
void window_summarise(const double *found, size_t count, unsigned documented,
                      struct result *result);

#endif
