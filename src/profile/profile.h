/* All that the profiler has learnt of its target. */
#ifndef MB_PROFILE_PROFILE_H
#define MB_PROFILE_PROFILE_H

#include "profile/call_rates.h"
#include "profile/call_tree.h"
#include "profile/cpu_supply.h"
#include "profile/hot_code.h"
#include "profile/kernel_symbols.h"
#include "profile/timesheet.h"

struct watched_process {
    pid_t pid, parent;
    unsigned threads;
    bool named;  /* by the user, and not started by another of them */
    bool serves; /* it, or the process that forked it, accepts connections */
    uint64_t next_listen_check_ns, next_quota_check_ns, next_maps_ns;
};

struct profile {
    struct symbols *symbols;
    struct hot_code *hot;
    struct kernel_symbols kernel;
    bool has_records;
    struct call_tree tree;
    struct timesheet sheet;
    struct cpu_supply supply;
    struct call_rates rates;

    struct watched_process *processes;
    size_t process_count;
    struct id_map process_ids;
    size_t located; /* locations whose names have been looked up */

    uint64_t samples, lost_records, snapshots, denied_snapshots;
    /* The sum of the pauses between rounds of snapshots, and their mean weighted by length. */
    double paused_ns, wait_period_ns;
    char *no_sampling; /* why there is only /proc, and what would change that; or NULL */
};

/* `parent` is NULL for a thread that was there before it was first seen. */
struct thread *profile_add_thread(struct profile *profile, pid_t pid, pid_t tid,
                                  const struct thread *parent);
void profile_name_thread(struct profile *profile, struct thread *thread, const char *name);
void profile_end_thread(struct profile *profile, struct thread *thread);
/* The pointer holds until a thread is added or ended. */
struct watched_process *profile_process(const struct profile *profile, const struct thread *thread);
void profile_free(struct profile *profile);

#endif
