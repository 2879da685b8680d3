/* Why a kernel takes its time: what GROUP BY and JOIN work out from their finished results.
 *
 * A kernel's result is named PROBE/KERNEL[/PARAMETER...] and has params.kernel, the metrics below,
 * and check.rows, .groups and .checksum. */
#ifndef MB_PROBES_EXPLAIN_H
#define MB_PROBES_EXPLAIN_H

#include "harness/runner.h"

/* For a report hook: time_s and rows_per_s of a sample whose tally.ops are rows. */
void explain_sample(const struct sample *sample, struct numbers *metrics);
/* For a finish hook: the most memory that the kernel used, besides its input and its output. */
void explain_peak_bytes(struct result *result, uint64_t bytes);

/* Gives each result after the first its `speedup` over the first, from the samples that were taken
 * side by side. Specs without a result are passed over. */
void explain_speedups(const struct spec *specs, size_t count);

/* Gives each result its total_time_s, from further passes that get their memory inside the clock.
 * In these, `first` takes the place of the set-up, and `last` follows the other phases unless it is
 * all zeros. A pass must find out what it needs about its input, and free its own working memory.
 */
int explain_total_times(struct bench *bench, const struct spec *specs, size_t count,
                        struct phase first, struct phase last, struct error *err);
void explain_no_total_time(struct result *result, const char *reason);

/* Should the kernels run again in cache? Yes for explain_floors, and where no counter sees memory
 * stalls; never under a simulator or after an interrupt. */
bool explain_needs_cached_run(const struct bench *bench, bool floors);
/* Runs a kernel again on a small input that keeps it in cache, and sets memory_stall_share and each
 * phase's instruction_floor_s. The input must cost as many instructions a row as the real one, or
 * those that are saved would pass for stalls. `scales` says, for each phase, how many times as much
 * work the real run has. `how` ends the sentence "the same kernel on". */
int explain_in_cache(struct bench *bench, const struct spec *real, struct probe probe,
                     const void *config, const double scales[], const char *how, struct error *err);
/* The arithmetic of that. A run that was in cache already is its own `cached`, without `scales`. */
void explain_cached_run(struct result *result, const struct result *cached, const double scales[],
                        const char *how);
void explain_no_stall_share(struct result *result, const char *reason);

/* What one pass of a phase asks of memory, over all threads. */
struct memory_demand {
    uint64_t read_bytes, written_bytes; /* in order, from and to arrays too large for a cache */
    uint64_t random_accesses;
    uint64_t table_bytes; /* what one thread's random accesses range over at a time */
};
/* For a finish hook: records it in the phase of that name, which is added, with the result's time,
 * if the probe has only that one. */
void explain_demand(struct result *result, const char *phase, struct memory_demand demand);

/* Measures latency, misses in flight and bandwidth at the sizes that explain_demand recorded. Gives
 * each such phase floor_s and a "bound" (latency, bandwidth or instructions), and each result an
 * "explanation" of one sentence. Call it last, when the kernels' memory is free again. */
int explain_floors(struct bench *bench, const struct spec *specs, size_t count, struct error *err);

#endif
