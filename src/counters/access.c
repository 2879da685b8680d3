/* Tells apart the three things that forbid perf_event: a sysctl, a seccomp filter, the kernel. */
#include "counters/access.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"

struct perf_access access_probe(void)
{
    struct event clock = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_TASK_CLOCK}};
    struct perf_access access = {.kernel_error = event_try(&clock)};
    if (access.kernel_error) {
        clock.scope = SCOPE_USER;
        access.error = event_try(&clock);
    }
    return access;
}

int access_probe_target(struct event_target target)
{
    struct event clock = {.type = PERF_TYPE_SOFTWARE, .config = {PERF_COUNT_SW_TASK_CLOCK}};
    return event_try_on(&clock, target);
}

bool access_paranoid(long *level)
{
    char line[32];
    if (!file_line(line, sizeof(line), "/proc/sys/kernel/perf_event_paranoid"))
        return false;
    *level = strtol(line, NULL, 10);
    return true;
}

struct refusal access_refusal(int error)
{
    long level = 0;
    uint64_t seccomp = 0;
    bool has_perf_event = access_paranoid(&level);
    file_keyed_u64(&seccomp, "Seccomp", "/proc/self/status");

    if (error == ENOSYS && (!has_perf_event || seccomp != SECCOMP_MODE_FILTER))
        return (struct refusal){REFUSED_BY_KERNEL, "this kernel or sandbox has no perf_event",
                                "use a kernel built with CONFIG_PERF_EVENTS"};
    /* The sysctl answers EACCES, and containers' filters EPERM or ENOSYS. */
    if (error != EACCES)
        return (struct refusal){REFUSED_BY_SECCOMP,
                                "a seccomp filter or security policy forbids perf_event_open",
                                "docker run --cap-add PERFMON"};
    struct refusal refusal = {REFUSED_BY_PARANOID, .fix = "sysctl kernel.perf_event_paranoid=1"};
    if (level > 1) {
        snprintf(refusal.cause, sizeof(refusal.cause), "perf_event_paranoid is %ld", level);
    } else {
        snprintf(refusal.cause, sizeof(refusal.cause), "permission to count is denied");
        refusal.fix = "run as root or with CAP_PERFMON";
    }
    return refusal;
}
