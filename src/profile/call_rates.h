/* How often a thread makes the system call that it spends its time in. The call's tracepoint counts
 * that, but slows every system call a little, so it is on for only a tenth of a second. */
#ifndef MB_PROFILE_CALL_RATES_H
#define MB_PROFILE_CALL_RATES_H

#include "counters/event.h"

struct call_rate {
    const char *call;
    pid_t tid;
    double per_s; /* 0 where it could not be counted */
};

/* All zeros is empty. */
struct call_rates {
    struct call_rate items[4];
    size_t count;
    struct call_rate leader;
    unsigned lead; /* by how many samples it is ahead of all other calls in this window */
    struct open_group counter;
    uint64_t start_ns;
};

/* Takes a sample that fell in a call. The name must stay valid. */
void call_rates_saw(struct call_rates *rates, const char *call, pid_t tid);
/* Ends a count that is under way, and starts one if a new call has come to dominate. */
void call_rates_close_window(struct call_rates *rates);
void call_rates_stop(struct call_rates *rates);
/* 0 when it is unknown. */
double call_rates_find(const struct call_rates *rates, const char *call);

/* The kernel always counts each thread's reads (0) and writes (1). -1 for any other call. */
int call_family(const char *call);

#endif
