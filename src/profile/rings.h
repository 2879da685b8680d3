/* The profiler's perf events and their ring buffers, one for each CPU. A thread of its own empties
 * the rings into a queue, in the order of time, so that nothing is lost while the profiler reads a
 * large program's debug information. */
#ifndef MB_PROFILE_RINGS_H
#define MB_PROFILE_RINGS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/units.h"

/* One page fault in this many is sampled, where the kernel itself may not be. */
#define FAULTS_PER_SAMPLE 251

struct ring_options {
    uint64_t period_ns;
    bool kernel;                /* sample kernel mode too */
    bool from_exec;             /* the process is held before its exec */
    const struct id_list *cpus; /* NULL for all that are online */
};

struct rings;

struct rings *rings_new(const struct ring_options *options);
/* Samples a thread, and all that it starts from now on. One that has just ended is no error. */
int rings_follow_thread(struct rings *rings, pid_t tid, struct error *err);
/* Samples whatever runs on the CPUs, or only a cgroup's threads if `cgroup_fd` is not -1. */
int rings_follow_cpus(struct rings *rings, int cgroup_fd, struct error *err);
int rings_start(struct rings *rings, struct error *err);

/* Whole records, one after the other. They stay valid until the next rings_take. */
struct record_batch {
    const char *bytes;
    size_t size;
    uint64_t until_ns; /* all that happened before this time has now been handed over */
};
struct record_batch rings_take(struct rings *rings);

void rings_free(struct rings *rings);

#endif
