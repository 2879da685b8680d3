/* The probe of locks: every thread repeats one operation on memory that all of them share. */
#ifndef MB_PROBES_LOCK_CONTEND_H
#define MB_PROBES_LOCK_CONTEND_H

#include <pthread.h>

#include "base/random.h"
#include "probes/lock/lock.h"

struct contend_config {
    enum lock_mode mode;
    uint64_t critical, noncritical;
    double write_share;
};

extern const struct probe contend_probe;

/* Jain's index: 1 when all rates are equal, and 1/count when one thread has them all. */
double contend_fairness(const double *rates, unsigned count);

/* The count lies on its lock's line, as the data of a small critical section would. */
struct contended {
    union {
        pthread_spinlock_t spinlock;
        pthread_mutex_t mutex;
        pthread_rwlock_t rwlock;
        struct {
            atomic_uint next, serving;
        } ticket;
    };
    /* Raised by a plain load and store, so that a lock that lets two threads in loses counts. */
    volatile uint64_t count;
    volatile uint64_t count_again; /* a reader that sees it differ has overlapped a writer */
    _Atomic uint64_t atomic_count;
};

struct contender {
    const struct contend_config *config;
    struct contended *shared;
    _Atomic uint64_t *own_count; /* for the modes in which each thread has its own */
    struct rng rng;
    uint64_t work; /* what the arithmetic has come to */
    unsigned threads_on_cpu;
    bool has_yielded;
    uint64_t reads, torn_reads;
};

void contended_init(struct contended *shared, enum lock_mode mode);
void contended_destroy(struct contended *shared, enum lock_mode mode);

/* Does the mode's operation up to `count` times, and returns how often. It stops early after one
 * for which it gave up its CPU, since those are slower by far. All but reads of a rwlock add one to
 * a count. */
uint64_t contender_run(struct contender *contender, uint64_t count);
/* The same arithmetic with no operation. */
void contender_work_alone(struct contender *contender, uint64_t count);

#endif
