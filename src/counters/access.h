/* What the kernel lets this process count, and what would let it count more. */
#ifndef MB_COUNTERS_ACCESS_H
#define MB_COUNTERS_ACCESS_H

#include <stdbool.h>

#include "counters/event.h"

struct perf_access {
    int error;        /* 0 if any counter opens, else the errno */
    int kernel_error; /* 0 if kernel mode may be counted too */
};

/* Found by opening a software event: the settings alone do not tell. */
struct perf_access access_probe(void);
/* 0 if whole CPUs, or a cgroup on them, may be counted; otherwise the errno. */
int access_probe_target(struct event_target target);

struct refusal {
    enum {
        REFUSED_BY_PARANOID,
        REFUSED_BY_SECCOMP,
        REFUSED_BY_KERNEL
    } by;
    char cause[96];
    const char *fix;
};

/* For EACCES, EPERM and ENOSYS. */
struct refusal access_refusal(int error);
/* The value of kernel.perf_event_paranoid; false on a kernel without perf_event. */
bool access_paranoid(long *level);

#endif
