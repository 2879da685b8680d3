/* The profile's time, with a cause and a place in the program's own code for every part of it. */
#ifndef MB_PROFILE_CHARGES_H
#define MB_PROFILE_CHARGES_H

#include "profile/cause.h"
#include "profile/profile.h"
#include "result/result.h"

struct charge {
    const struct place_time *tally;
    const struct hot_finding *finding; /* of user code, or NULL */
    const struct source_frame *own;    /* NULL where there is no stack */
    const char *module;                /* of `own` */
    double ns;
    enum cause cause;
    bool on_cpu;
    bool firm;
    bool estimated;   /* kernel time that was inferred, not sampled */
    bool by_counters; /* the PMU overruled what the samples suggested */
};

struct charges {
    struct charge *items;
    size_t count;
    double ns[CAUSE_COUNT];
    double accounted_ns; /* all but the idle time */
    double cpu_ns;

    double throttled_part; /* of the time in a CPU's queue */
    double steal_part;     /* of what looked like steal, the part that the machine confirms */
    double kernel_part;    /* of the time that no sample could see */
    double fault_ns;       /* what one page fault costs here, if that was needed */
};

/* `result` has the run's times and counters. */
void charges_make(struct charges *charges, struct profile *profile, const struct result *result);
enum cause cause_of_wait(enum wait_kind kind);
void charges_free(struct charges *charges);

#endif
