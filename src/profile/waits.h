/* What a blocked thread waits for, as /proc tells it. The thread is not stopped or traced. */
#ifndef MB_PROFILE_WAITS_H
#define MB_PROFILE_WAITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/units.h"
#include "profile/symbols.h"

enum wait_kind {
    WAIT_OTHER,
    WAIT_LOCK,
    WAIT_STORAGE,
    WAIT_PIPE,
    WAIT_SOCKET, /* or a terminal, or several descriptors at once */
    WAIT_TIMER,
    WAIT_REQUESTS,  /* a server that has nothing to do */
    WAIT_CONDITION, /* a condition variable, a semaphore or a barrier: another thread's word */
    WAIT_TIMED_CONDITION,
    WAIT_CHILD, /* the end of a process or a thread, or a signal */
    WAIT_STOPPED,
    WAIT_KIND_COUNT
};

enum snapshot_state {
    SNAPSHOT_GONE,
    SNAPSHOT_RUNNING, /* or waiting for a CPU */
    SNAPSHOT_BLOCKED,
};

/* One look at a thread. The registers and the stack are for unwinding, and are never saved. */
struct thread_snapshot {
    pid_t pid, tid;
    char state;       /* as in ps: S, D or T */
    char channel[64]; /* the kernel function in which it sleeps, if that is shown */
    bool denied;      /* only the two above are known, for lack of the right to trace it */
    long call;        /* the system call's number, or -1 outside of one */
    uint64_t arguments[6], sp, pc;
    size_t stack_bytes;
    char stack[16 * KIB];
};

enum snapshot_state thread_snapshot_take(struct thread_snapshot *snapshot, pid_t pid, pid_t tid);

struct wait {
    enum wait_kind kind;
    char what[192];       /* such as "fdatasync on /srv/db/log" */
    bool for_any;         /* for any of several descriptors, as an event loop waits */
    bool like_rwlock;     /* the futex holds what one of glibc's read-write locks would */
    bool for_completions; /* of asynchronous requests, which need not be to storage */
    uint64_t condition;   /* stands for the futex or the semaphores, or is 0 */
    pid_t joined;         /* the thread whose end it waits for, or 0 */
};
struct wait wait_of_snapshot(const struct thread_snapshot *snapshot);

/* Do the innermost functions of this stack take or release a lock? */
bool stack_is_in_lock(struct symbols *symbols, const struct call_stack *stack);

#endif
