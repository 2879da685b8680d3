/* mb events --check: workloads whose counts are known, and a verdict on each counter by them. */
#ifndef MB_COUNTERS_SELF_CHECK_H
#define MB_COUNTERS_SELF_CHECK_H

#include <stdbool.h>

#include "machine/region.h"
#include "machine/topology.h"
#include "result/fields.h"

/* The report has the schema mb-events-check/1, which mb-events(1) describes. Its "ok" is false if
 * any counter is wrong. The calling thread is left pinned to one CPU. */
int counters_self_check(json_t **report, struct error *err);

/* What the runs of the workloads share. */
struct work_state {
    const struct topology *topology;
    unsigned cpu;        /* that the thread is pinned to */
    struct region far;   /* several times the last cache */
    struct region pages; /* on base pages, far more than the TLB holds */
    double cached_share; /* of `far`, at most */
    uint64_t position;
};

/* How the bounds depend on the machine or the run. */
enum bounds {
    BOUNDS_FIXED,
    BOUNDS_UNCACHED,  /* the lower one is for the share of the data that the caches cannot hold */
    BOUNDS_CLOCKS,    /* multiples of the thread's CPU time, and of the elapsed time */
    BOUNDS_PREEMPTED, /* the upper one rises by the times that another task took the CPU */
    BOUNDS_SHARED,    /* as BOUNDS_UNCACHED, and other programs may put the count above them */
};

/* Bounds of a count are for one operation, and those of a share are in percent. */
struct expected_count {
    const char *counter;
    double low, high;
    enum bounds bounds;
    bool bare_metal; /* only there, since a hypervisor may put memory on any node */
};

struct known_work {
    const char *name, *description, *operation;
    bool needs_pmu;
    uint64_t operations; /* of one run */
    /* May be NULL. Fails if the work cannot be done here. */
    int (*prepare)(struct work_state *state, struct error *err);
    void (*run)(struct work_state *state, uint64_t operations);
    const struct expected_count *expected; /* ends with {0} */
};

extern const struct known_work known_works[]; /* ends with {0} */

void work_state_free(struct work_state *state);

#endif
