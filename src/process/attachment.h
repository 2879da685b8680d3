/* Counters on a target: on every thread of its processes, or on each of its CPUs. */
#ifndef MB_PROCESS_ATTACHMENT_H
#define MB_PROCESS_ATTACHMENT_H

#include "counters/counters.h"
#include "process/target.h"

struct attachment;

/* Opens the counters. A process that the user did not name and may not watch is left out, with a
 * warning on the result. Free the attachment even if this fails. */
int attachment_open(const struct counter_plan *plan, struct target *target, struct result *result,
                    struct attachment **attachment, struct error *err);
/* Returns the clock_ns at which counting began. */
uint64_t attachment_start(struct attachment *attachment);
/* Notes what would vanish with the target. False once that has ended. */
bool attachment_look(struct attachment *attachment);
/* Adds what was counted since the start or the last call. */
void attachment_collect(struct attachment *attachment, struct counter_totals *into);

struct attachment_usage {
    struct cpu_time time; /* by timer tick; NaN if unknown */
    double peak_bytes;    /* of the largest process in its whole life; NaN if unknown */
};
struct attachment_usage attachment_usage(struct attachment *attachment);

/* Reports totals that came from attachment_collect. */
void attachment_report(const struct attachment *attachment, const struct counter_totals *totals,
                       struct counter_basis basis, struct numbers *counters);
/* For the whole system, adds the memory controllers' traffic: all of it, or the last collection's.
 */
void attachment_report_traffic(const struct attachment *attachment, bool all_intervals,
                               struct numbers *counters);
/* Adds all that was collected, a CPU or a process at a time, as "cpus" or "processes". */
void attachment_report_parts(const struct attachment *attachment, struct result *result);
void attachment_free(struct attachment *attachment);

#endif
