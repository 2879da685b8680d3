/* Turns the meters' readings of a job into its result: samples, phases, threads and counters. */
#ifndef MB_HARNESS_SAMPLES_H
#define MB_HARNESS_SAMPLES_H

#include "harness/meter.h"

struct sample_log {
    struct job *job;
    struct timeline *timeline;
    unsigned setup_count, phase_count; /* the second includes the first */
    struct counter_totals *whole, *by_phase[MAX_PHASES], *of_sample, *of_phase;
};

void samples_open(struct sample_log *log, struct job *job, const struct counter_plan *counters,
                  struct timeline *timeline);
/* Each records what the team has just run. */
void samples_add_setup(struct sample_log *log, const struct assignment *assignment);
void samples_add(struct sample_log *log, const struct assignment *assignment);
void samples_add_slices(struct sample_log *log);
/* Writes the values, intervals and counters. */
void samples_summarise(struct sample_log *log);
void samples_close(struct sample_log *log);

#endif
