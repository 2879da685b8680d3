/* Sweeps: the points of a latency-throughput curve, and its knee. */
#ifndef MB_PROBES_IO_SWEEP_H
#define MB_PROBES_IO_SWEEP_H

#include "probes/io/workload.h"
#include "result/quantity.h"

struct sweep_curve {
    const char *name;      /* the axis's "sweep" */
    const char *parameter; /* the axis's "name", and the knee's metric */
    const char *unit, *knee_name;
};
extern const struct sweep_curve depth_curve, block_curve;

struct workloads {
    struct workload *items;
    size_t count;
};

/* Appends the workloads that the settings stand for, still unresolved: one, or a sweep's points,
 * which share the measuring time. */
void sweep_expand(const struct io_settings *settings, const struct io_session *session,
                  const struct run_options *options, struct workloads *workloads);

/* The first of `count` throughputs that is within a tenth of the highest. */
size_t sweep_knee(const double *throughputs, size_t count);
/* The knee could be as early as the first point that may have 90% of the best throughput, and as
 * late as the first that surely has. */
struct quantity sweep_knee_range(const struct workload *points, struct result *const *results,
                                 size_t count, size_t knee);

/* Appends the knee of one whole curve, whose points have been measured. */
void sweep_add_knee(struct bench *bench, const struct run_options *options,
                    const struct workload *points, struct result *const *results, size_t count);

#endif
