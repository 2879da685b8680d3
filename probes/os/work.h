/* The operations that mb os times, and the state that they work on. */
#ifndef MB_PROBES_OS_WORK_H
#define MB_PROBES_OS_WORK_H

#include <sys/types.h>

#include "base/histogram.h"
#include "probes/os/os.h"

/* A child process that sends back every byte that it gets. */
struct partner {
    pid_t pid; /* 0 when there is none */
    int send_fd, receive_fd;
};

/* The state of one test. The plan owns it, and the probe's config points to it. */
struct os_work {
    const struct os_operation *operation;
    unsigned partner_cpu;
    uint64_t interval_ns;

    struct partner partner;
    struct region region;
    size_t page_bytes, next_offset;
    uint64_t huge_pages_denied;

    uint64_t clock_read_ns; /* what reading the clock adds to a timed operation */
    struct histogram sample, whole;
};

typedef int os_runner(struct worker *w, struct os_work *work, struct error *err);
typedef int os_opener(struct os_work *work, struct error *err);

struct os_operation {
    enum os_test test;
    /* Works until the sample ends. It calls os_record for each operation, or only counts those
     * that are too short to be timed one by one. */
    os_runner *run;
    /* Optional. A failure means that this machine cannot run the test. */
    os_opener *open;
    double seconds; /* its default measuring time */
    enum pages pages;
};

extern const struct probe os_probe;
extern const struct metric os_latency;

void os_record(struct worker *w, struct os_work *work, uint64_t ns);
/* Records the time from `start_ns` until now, less that of reading the clock, and returns now. */
uint64_t os_record_since(struct worker *w, struct os_work *work, uint64_t start_ns);

os_runner os_run_syscalls, os_run_clock_reads, os_run_threads, os_run_forks, os_run_timer,
    os_run_spinner, os_run_round_trips, os_run_faults;

os_opener os_try_thread, os_try_fork, os_open_pipes, os_open_tcp, os_open_region;

/* Safe if none was started. */
void partner_stop(struct partner *partner);

#endif
