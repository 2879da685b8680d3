/* What mb stat and mb why watch when they start no command: processes, a cgroup or whole CPUs. */
#ifndef MB_PROCESS_TARGET_H
#define MB_PROCESS_TARGET_H

#include "process/process_table.h"
#include "result/result.h"

/* As the user gave it. All zeros is no target. */
struct target_choice {
    struct id_list pids;
    bool children; /* also the descendants that those processes already have */
    bool all_cpus;
    struct id_list cpus;
    const char *cgroup;
    bool by_process; /* a cgroup is to be watched through its processes */
};

enum target_kind {
    TARGET_PROCESSES, /* open inherited events on each of target_threads */
    TARGET_CPUS,      /* open events on each of `cpus`, for any process */
    TARGET_CGROUP,    /* open events on each of `cpus` for `cgroup_fd` (PERF_FLAG_PID_CGROUP) */
};

struct target {
    enum target_kind kind;
    /* The same on another day, so that mb compare matches it: process=postgres, cgroup=db.service,
     * cpus=0-3 or system. */
    char *name;
    struct target_choice choice; /* its lists stay the caller's */

    /* Those named come first. A cgroup that perf_event cannot count as a whole, for lack of the
     * controller or of the right, is of the kind TARGET_PROCESSES too. */
    struct process_table processes;
    struct process_table left_out; /* descendants, without `children` */
    struct id_list cpus;
    char *cgroup_folder;
    int cgroup_fd;
    const char *why_not_whole; /* why a cgroup is watched through its processes, or NULL */

    size_t next_to_check;
};

bool target_is_chosen(const struct target_choice *choice);
/* Refuses what does not exist, and CPUs that the caller may not watch. Free it either way. */
int target_resolve(const struct target_choice *choice, struct target *target, struct error *err);
void target_free(struct target *target);

/* Appends the threads that its processes have now. */
void target_threads(const struct target *target, struct id_list *threads);
/* True once all of its processes have ended, or its cgroup is removed. Each call refreshes a few of
 * the processes, so it is cheap enough for every 10 ms. */
bool target_has_ended(struct target *target);
/* Is it a cgroup that has no process at the moment? It may get one again. */
bool target_is_empty(const struct target *target);
/* Sets the result's params, and warns of what the target leaves out. */
void target_describe(const struct target *target, struct result *result);

/* Raises the limit on open files to hold `count` more, or says which limit is needed. */
int descriptors_reserve(size_t count, struct error *err);

/* User and system time of a target, from the accounts that the kernel keeps by timer tick. */

/* Both times are NaN if the kernel keeps no account. Only the difference between two readings
 * means anything. For processes it includes the children that they start in between. */
struct cpu_time target_time(struct target *target);
/* The time for which each of the target's CPUs has been busy, in the order of target->cpus. */
void target_time_by_cpu(const struct target *target, struct cpu_time *times);

#endif
