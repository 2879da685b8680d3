/* The counts of one run of perf stat: how they add up, and their way into a result. */
#ifndef MB_IMPORT_PERF_RUN_H
#define MB_IMPORT_PERF_RUN_H

#include "counters/family.h"
#include "import/perf_line.h"
#include "result/result.h"

#define PERF_RUN_ROWS 1024
#define PERF_ASSUMED_REPEATS 5 /* -x and -j do not say how many runs -r made */

/* When an event counts: a bit for each privilege level of the host, and of a guest. */
enum {
    MODES_USER = 011,
    MODES_KERNEL = 022,
    MODES_HYPERVISOR = 044,
    MODES_HOST = 007,
    MODES_GUEST = 070,
    MODES_ALL = 077,
};

/* The parts of cpu_core/cycles/u, cycles:k and the like. */
struct perf_event_name {
    char pmu[64]; /* empty if none is named */
    char event[256];
    unsigned modes;
    bool on_core; /* a PMU is named, and it is that of a kind of core */
    bool generic; /* one of the kernel's own hardware events, the same on every kind of core */
};

/* One event as perf counted it. An event that is in several groups has several rows. */
struct perf_row {
    struct perf_event_name name;
    struct perf_line line;      /* its first line */
    struct perf_count interval; /* summed over the CPUs or threads of the interval under way */
    struct perf_count count;    /* summed over the earlier intervals */
    /* Of several rows that count one event on different kinds of core, the first has their sum. */
    struct perf_count all_kinds;
};

struct perf_run {
    struct perf_row *rows;
    size_t row_count;
    enum perf_target target;
    unsigned repeats; /* of perf stat -r; 0 if the file does not say */
};

/* perf_event.c */
struct perf_event_name perf_event_split(const char *spelling);
/* The index in the family's table, or -1. */
int perf_event_find(const struct family *family, struct perf_event_name name);
/* Does the family, or the kernel, have an event of that name? */
bool perf_event_is_known(const struct family *family, const char *spelling);

/* perf_sum.c */
void perf_count_add(struct perf_count *sum, struct perf_count more);
/* Adds the interval under way, which may be the whole run, to each row's sums. */
void perf_run_end_interval(struct perf_run *run);
/* The number of different PMUs of cores that the rows name. */
unsigned perf_run_core_kinds(const struct perf_run *run);
/* Adds rows such as cycles:u and cycles:k into the first of them, and drops the others. */
void perf_run_join_modes(struct perf_run *run);

/* perf_run.c */
void perf_run_report(const struct perf_run *run, const struct family *family,
                     struct result *result);
/* Gives a mean of perf stat -r the 95% interval that follows from its standard error. */
void perf_run_set_interval(const struct perf_run *run, struct number *number, double error);

#endif
