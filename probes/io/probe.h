/* The probe that runs a workload. */
#ifndef MB_PROBES_IO_PROBE_H
#define MB_PROBES_IO_PROBE_H

#include "probes/io/stream.h"
#include "probes/io/workload.h"

extern const struct probe io_probe;

/* Runs it, gets its writes onto the device and, with --verify, reads them back. *result is NULL if
 * nothing was measured. */
int workload_measure(struct bench *bench, const struct run_options *options,
                     const struct workload *workload, struct result **result, struct error *err);

/* The steps of that around the runner, for workloads that run together. The config of a spec is the
 * address of a pointer to the run. `status` is the runner's, and the check returns it or its own.
 */
struct io_run *workload_run_new(const struct workload *workload);
int workload_run_check(struct bench *bench, const struct run_options *options, struct io_run *run,
                       struct result *result, int status, struct error *err);
void workload_run_free(struct io_run *run);

/* From a run's records to the named numbers, histograms and series of its result. */
void figures_of_slice(const struct sample *slice, struct numbers *metrics);
void figures_finish(const struct io_run *run, struct result *result);
/* The figures of several jobs together. `whole` says that they are all that the process ran. */
void figures_sum(struct io_run *const *runs, size_t count, bool whole, struct result *result);
/* Gives a job's result its ratios to the run without the other jobs. */
void figures_against_alone(struct result *result, const struct result *alone);
/* For a result that was merged from rounds: takes the percentiles above the median from its merged
 * histograms. One round has too few I/Os to show them, so the median of the rounds is too low. */
void figures_pool_tails(struct result *result);

/* The jobs that ran together, and what the kernel counted from before the first to after the last.
 */
struct company {
    struct io_run *const *runs;
    size_t count;
    struct storage_usage usage; /* with the disks of the job in question */
};

/* The result has its figures already. `company` is NULL for a run that had none. */
void caveats_add(const struct io_run *run, const struct company *company, struct result *result);

/* A lasting change of level in a row of rates. */
struct shift {
    size_t at; /* the first rate of the new level; 0 when there is no such change */
    double before, after;
};
struct shift find_shift(const double *rates, size_t count);

#endif
