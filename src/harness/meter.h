/* The meter of one thread: the clock and the counters around its phases, and the slices of an
 * unbroken run. */
#ifndef MB_HARNESS_METER_H
#define MB_HARNESS_METER_H

#include "counters/counters.h"
#include "harness/probe.h"

/* What a sample asks of every thread. */
struct assignment {
    unsigned first_phase, end_phase;
    uint64_t duration_ns; /* 0: no deadline */
    uint64_t count;       /* for each thread, or for all together when sliced; 0: no limit */
    unsigned pass;        /* of the counters */
    unsigned slices;      /* 0 unless sliced */
    bool warms_up;
    uint64_t start_ns;             /* no thread begins before this time */
    const struct assignment *then; /* what the threads go on to without being asked, or NULL */
};

/* The tally so far, at the end of a slice. */
struct cut {
    struct tally tally;
    uint64_t at_ns;
};

/* One phase of the last sample; of a sliced run, one pass of the counters. */
struct lap {
    uint64_t start_ns, end_ns, ops;
    struct counter_totals *counted;
};

struct meter {
    struct counter_set *counters;
    unsigned passes;
    struct lap *laps, *lap; /* all of them, and that of the phase under way */
    unsigned lap_count;

    const struct assignment *assignment;
    struct cut *cuts;
    unsigned cut_count, pass;
    uint64_t ops_at_pass_start;

    /* Over all phases in which the thread never slept: their length, and the CPU time it got. */
    uint64_t runnable_ns, running_ns;
    bool migrated;
};

/* On the thread to be measured. Close it after a failure too. */
int meter_open(struct meter *meter, const struct counter_plan *plan, bool sleeps,
               struct error *err);
void meter_close(struct meter *meter);

/* Inside a phase that is not sliced: leaves the work between the two out of the counters. The phase
 * may end while they are paused. */
void meter_pause_counters(struct meter *meter);
void meter_resume_counters(struct meter *meter);

/* Runs one phase of the worker's probe between two readings. */
int meter_run_phase(struct worker *w, const struct assignment *assignment, unsigned phase,
                    struct error *err);

#endif
