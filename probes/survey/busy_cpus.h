/* Threads that use up whatever time the CPUs have to spare. A cloud instance earns credits back
 * whenever it idles, as it would while storage is measured, and a processor cools down. */
#ifndef MB_PROBES_SURVEY_BUSY_CPUS_H
#define MB_PROBES_SURVEY_BUSY_CPUS_H

#include <pthread.h>

#include "harness/runner.h"

/* All zeros has no threads. */
struct busy_cpus {
    pthread_t *threads;
    size_t count;
    atomic_bool stop;
};

/* One thread on each usable CPU, or as many as the options' threads. They run under SCHED_IDLE, and
 * so give way to any other thread at once. After a failure none is left. */
int busy_cpus_start(struct busy_cpus *busy, const struct topology *topology,
                    const struct run_options *options, struct error *err);
void busy_cpus_stop(struct busy_cpus *busy);

#endif
