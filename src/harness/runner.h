/* The runner: specs in, results out. */
#ifndef MB_HARNESS_RUNNER_H
#define MB_HARNESS_RUNNER_H

#include <stddef.h>

#include "counters/counters.h"
#include "harness/probe.h"
#include "machine/topology.h"
#include "result/rounds.h"

/* What all plans of one command share. */
struct bench {
    struct topology topology;
    struct counter_plan *counters;
    enum counter_policy counter_policy;
    struct timeline *timeline; /* NULL without --monitor */
    struct document *document;
    uint64_t memory_budget; /* plans shrink their default sizes to fit this; 0 for no limit */
    /* Optional: holds a filled scratch file from one plan to the next, and -1 before the first. */
    int *kept_scratch_fd;
    const struct round_info *round; /* NULL unless the plans are being run in rounds */
    /* Called between timed regions only; may be NULL. `done` is 0 to 1, or NaN when unknown. */
    void (*progress)(const char *what, double done);
};

/* Is this a round after the first, which need measure only what varies? */
static inline bool bench_repeats(const struct bench *bench)
{
    return bench->round && bench->round->index > 0;
}

/* Prepares all the specs, takes their samples in turn so that noise falls on each alike, and
 * appends a result for each to the document. All hold their memory at once: to run one after
 * another, call it for each.
 *
 * An interrupt is no error: it returns 0 with what was measured, marked partial, and a plan that
 * sees interrupted() returns too. On an error, results that have a sample are kept, marked partial
 * and failed. */
int runner_run(struct bench *bench, struct spec *specs, size_t count, struct error *err);

/* As runner_run, but the specs run at the same time, each with its own warm-up and its own end, and
 * on CPUs of its own while there are enough. They must be SAMPLE_SLICED. A failure in one stops
 * all. A spec that was stopped before it did any measured work gets no result. */
int runner_run_together(struct bench *bench, struct spec *specs, size_t count, struct error *err);

/* Takes a spec's result back out of the document and frees it: for runs that only feed another. */
void bench_discard(struct bench *bench, struct spec *spec);
/* Appends a result that is worked out from others, such as a cache level from a sweep. */
struct result *bench_add_derived(struct bench *bench, const struct probe *probe, const char *name);
/* Appends the result of a spec that cannot run here. Its main metric is unavailable, and that and
 * its "skipped" give the reason. */
void bench_add_skipped(struct bench *bench, const struct spec *spec, const struct metric *metric,
                       const char *reason);
void bench_progress(const struct bench *bench, const char *what, double done);

#endif
