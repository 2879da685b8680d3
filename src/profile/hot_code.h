/* Why running user code takes its time: memory, sharing, or the core itself. A timer interrupt
 * waits for the oldest instruction to retire, so a sample lands just after a stalled one, and the
 * registers give that instruction's address. mb-method(7) has the method and its limits. */
#ifndef MB_PROFILE_HOT_CODE_H
#define MB_PROFILE_HOT_CODE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "profile/symbols.h"

struct hot_code;

/* `period_ns` is the CPU time between two samples of a thread. */
struct hot_code *hot_code_new(struct symbols *symbols, uint64_t period_ns);
void hot_code_free(struct hot_code *hot);

/* A sampled instruction, numbered from 0 up. One in libc is a different site for each caller. */
typedef uint32_t site_id;

struct user_sample {
    pid_t pid, tid;
    unsigned cpu;
    uint64_t time_ns;
    const struct registers *registers;
    const struct call_stack *stack;
    const void *copy; /* as for symbols_unwind */
    size_t copy_bytes;
};
/* Takes each timer sample that fell in user code, soon after it was taken, because a hot site makes
 * it look at the process's mappings in /proc. The same stack always gives the same site. */
site_id hot_code_add(struct hot_code *hot, const struct user_sample *sample);
void hot_code_end_thread(struct hot_code *hot, pid_t tid);

/* Judges all sites, once, after the last sample. It may measure this machine for some tens of
 * milliseconds, so call it when the program has ended or is no longer watched. */
void hot_code_judge(struct hot_code *hot);

enum hot_cause {
    HOT_UNKNOWN,
    HOT_COMPUTE,
    HOT_MEMORY_LATENCY,
    HOT_MEMORY_BANDWIDTH,
    HOT_FALSE_SHARING,
    HOT_TRUE_SHARING,
};

/* Sites that stall for one reason share one finding. All of it is estimated from samples. */
struct hot_finding {
    enum hot_cause cause;
    bool firm;            /* false: likely, but the evidence is thin or near a limit */
    const char *detail;   /* of compute: "divides", "atomics" or NULL */
    const char *evidence; /* whole sentences */
    const char *advice;   /* one or two sentences, sized by this machine; NULL for none */
    const char *method;   /* how the figures were estimated, for a number's `method` */
    /* The instruction that stalled, which has the line to report. It is usually the one before the
     * sampled one: put it in place of a stack's first frame before asking for symbols_own_frame. */
    location_id stalled;

    /* 0 or NULL where they are unknown or do not apply. */
    uint64_t footprint_bytes, cache_bytes, page_bytes;
    double bytes_per_s;   /* of one thread's scan */
    const char *mapping;  /* "heap", "stack", "static data" or a file's path */
    const char *variable; /* such as "counters" */
    unsigned threads;     /* that share the line */
};
/* Never NULL after hot_code_judge. It lives until hot_code_free. */
const struct hot_finding *hot_code_finding(const struct hot_code *hot, site_id site);

/* Whole sentences on what limited the method here, such as a failed check of it. */
const char *const *hot_code_notes(const struct hot_code *hot, size_t *count);

#endif
