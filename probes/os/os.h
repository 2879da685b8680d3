/* The plan of mb os: what the kernel's services cost. Each result is named os/TEST, and has
 * params.test and the metric latency_ns, which is unavailable if the test had to be skipped. */
#ifndef MB_PROBES_OS_OS_H
#define MB_PROBES_OS_OS_H

#include "harness/runner.h"

enum os_test {
    OS_SYSCALL,
    OS_SWITCH,
    OS_WAKEUP,
    OS_FAULT,
    OS_THREAD,
    OS_FORK,
    OS_TCP,
    OS_GETTIME,
    OS_TIMER,
    OS_JITTER,
    OS_TEST_COUNT
};
extern const char *const os_test_names[]; /* ends with NULL */

/* All zeros is the default. */
struct os_settings {
    unsigned tests;       /* a bit for each, as in 1U << OS_TIMER; 0 for all */
    uint64_t interval_ns; /* of the timer */
};

int os_run(struct bench *bench, const struct run_options *options,
           const struct os_settings *settings, struct error *err);

#endif
