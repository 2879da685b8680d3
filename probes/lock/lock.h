/* Plans over locks and atomic operations. Each result is named lock/MODE, has params.mode and the
 * metrics latency_ns, ops_per_s and fairness, and checks the count that its threads kept. */
#ifndef MB_PROBES_LOCK_LOCK_H
#define MB_PROBES_LOCK_LOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "harness/runner.h"

enum lock_mode {
    LOCK_SPINLOCK,
    LOCK_MUTEX,
    LOCK_TICKET,
    LOCK_RWLOCK,
    LOCK_ATOMIC,
    LOCK_CAS,
    LOCK_MFENCE,
    LOCK_FALSE_SHARING,
    LOCK_PADDED, /* the same work as false sharing, with a line for each thread */
    LOCK_MODE_COUNT
};
extern const char *const lock_mode_names[]; /* ends with NULL */

/* All zeros is the default: every mode, timed, with no work besides the operation. */
struct lock_settings {
    unsigned modes;         /* a bit for each: 1U << LOCK_MUTEX */
    uint64_t count;         /* rounds for each thread in a sample, in place of a time */
    unsigned ops_per_round; /* 0 is 1 */
    /* Steps of arithmetic inside the lock, and between one operation and the next. */
    uint64_t critical, noncritical;
    bool has_write_share; /* otherwise a tenth of rwlock's operations write */
    double write_share;

    bool check_only; /* refuse what the plan would refuse, but run and append nothing */
};

typedef int lock_plan(struct bench *bench, const struct run_options *options,
                      const struct lock_settings *settings, struct error *err);

/* The modes side by side, on the threads that the options name, or one. */
lock_plan lock_compare;
/* The same along threads: 1, 2, 4 ... up to those that the options name, or every core. */
lock_plan lock_sweep;
/* Only the two ends of that sweep. */
lock_plan lock_extremes;

#endif
