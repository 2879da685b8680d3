/* The counts of one run of perf stat, and their way into a result through a plan of their own. */
#ifndef MB_IMPORT_PERF_RUN_H
#define MB_IMPORT_PERF_RUN_H

#include "counters/family.h"
#include "import/perf_line.h"
#include "result/result.h"

#define PERF_RUN_ROWS 1024

/* Each row is one event as perf counted it, summed over intervals and CPUs. An event that is in
 * several groups has several rows. */
struct perf_run {
    struct perf_line *rows;
    size_t row_count;
};

/* Does the family, or the kernel, have an event of that name? */
bool perf_event_is_known(const struct family *family, const char *name);
void perf_run_report(const struct perf_run *run, const struct family *family,
                     struct result *result);

#endif
