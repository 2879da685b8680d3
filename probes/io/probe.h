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

/* From a run's records to the named numbers, histograms and series of its result. */
void figures_of_slice(const struct sample *slice, struct numbers *metrics);
void figures_finish(const struct io_run *run, const struct storage_usage *usage,
                    struct result *result);
/* For a result that was merged from rounds: takes the percentiles above the median from its merged
 * histograms. One round has too few I/Os to show them, so the median of the rounds is too low. */
void figures_pool_tails(struct result *result);

/* The result has its figures already. */
void caveats_add(const struct io_run *run, const struct storage_usage *usage,
                 struct result *result);

/* A lasting change of level in a row of rates. */
struct shift {
    size_t at; /* the first rate of the new level; 0 when there is no such change */
    double before, after;
};
struct shift find_shift(const double *rates, size_t count);

#endif
