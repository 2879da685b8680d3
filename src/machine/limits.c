#include "machine/limits.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "base/units.h"
#include "machine/cgroup.h"

/* v1 spells "no limit" as a number just under 2^63. */
#define UNLIMITED_FROM (UINT64_C(1) << 62)

static uint64_t group_limit(const struct cgroup *group)
{
    uint64_t limit = UINT64_MAX, high = UINT64_MAX;
    file_u64(&limit, "%s/memory.%s", group->folder, group->v2 ? "max" : "limit_in_bytes");
    /* Past memory.high the kernel stalls every allocation, which would be measured. */
    file_u64(&high, "%s/memory.high", group->folder);
    return smaller(limit, high);
}

/* Cached file pages count as usage, but the kernel drops them before it kills. */
static uint64_t group_held(const struct cgroup *group)
{
    uint64_t usage = 0, active = 0, inactive = 0;
    const char *folder = group->folder;
    file_u64(&usage, "%s/memory.%s", folder, group->v2 ? "current" : "usage_in_bytes");
    file_keyed_u64(&active, group->v2 ? "active_file" : "total_active_file", "%s/memory.stat",
                   folder);
    file_keyed_u64(&inactive, group->v2 ? "inactive_file" : "total_inactive_file", "%s/memory.stat",
                   folder);
    return excess(usage, active + inactive);
}

struct cgroup_memory limits_cgroup_memory(const char *proc)
{
    struct cgroup_memory memory = {UINT64_MAX, UINT64_MAX};
    struct cgroup group;
    for (bool more = cgroup_find(proc, "memory", &group); more; more = cgroup_up(&group)) {
        uint64_t limit = group_limit(&group);
        if (limit >= UNLIMITED_FROM)
            continue;
        memory.limit = smaller(memory.limit, limit);
        memory.room = smaller(memory.room, excess(limit, group_held(&group)));
    }
    return memory;
}

uint64_t limits_memory_limit(void)
{
    uint64_t limit = limits_cgroup_memory("/proc/self").limit;
    return limit == UINT64_MAX ? 0 : limit;
}

static uint64_t address_space_room(void)
{
    struct rlimit limit;
    uint64_t mapped_pages = 0;
    if (getrlimit(RLIMIT_AS, &limit) < 0 || limit.rlim_cur == RLIM_INFINITY)
        return UINT64_MAX;
    file_u64(&mapped_pages, "/proc/self/statm");
    return excess(limit.rlim_cur, mapped_pages * (uint64_t)sysconf(_SC_PAGESIZE));
}

uint64_t limits_memory_available(void)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), kib;
    uint64_t room = file_keyed_u64(&kib, "MemAvailable", "/proc/meminfo")
                        ? kib * KIB
                        : (uint64_t)sysconf(_SC_AVPHYS_PAGES) * page;
    room = smaller(room, limits_cgroup_memory("/proc/self").room);
    room = smaller(room, address_space_room());
    /* Page tables, stacks and the result itself need room too. */
    return excess(room, room / 256 + 8 * MIB);
}

static double group_quota(const struct cgroup *group)
{
    char line[64], *rest;
    uint64_t quota = 0, period = 0;
    if (!group->v2) {
        file_u64(&quota, "%s/cpu.cfs_quota_us", group->folder);
        file_u64(&period, "%s/cpu.cfs_period_us", group->folder);
    } else if (file_line(line, sizeof line, "%s/cpu.max", group->folder)) {
        quota = strtoull(line, &rest, 10);
        period = strtoull(rest, NULL, 10);
    }
    return period ? (double)quota / (double)period : 0;
}

double limits_cgroup_quota(const char *proc)
{
    double tightest = 0;
    struct cgroup group;
    for (bool more = cgroup_find(proc, "cpu", &group); more; more = cgroup_up(&group)) {
        double quota = group_quota(&group);
        if (quota > 0 && (tightest == 0 || quota < tightest))
            tightest = quota;
    }
    return tightest;
}

double limits_cpu_quota(void)
{
    return limits_cgroup_quota("/proc/self");
}

bool limits_throttled_ns(uint64_t *ns)
{
    bool found = false;
    struct cgroup group;
    *ns = 0;
    for (bool more = cgroup_find("/proc/self", "cpu", &group); more; more = cgroup_up(&group)) {
        uint64_t time;
        if (!file_keyed_u64(&time, group.v2 ? "throttled_usec" : "throttled_time", "%s/cpu.stat",
                            group.folder))
            continue;
        *ns += group.v2 ? time * 1000 : time;
        found = true;
    }
    return found;
}

int limits_check_memory(uint64_t bytes, const char *what, const char *fix, struct error *err)
{
    uint64_t available = limits_memory_available();
    if (bytes <= available)
        return 0;
    struct cgroup_memory group = limits_cgroup_memory("/proc/self");
    struct label cause = {""};
    if (address_space_room() < group.room && address_space_room() / 2 <= available + 8 * MIB)
        cause = label_printf(" under ulimit -v");
    else if (group.room / 2 <= available + 8 * MIB)
        cause = label_printf(" under the cgroup's limit of %s", format_size((double)group.limit).s);
    return error_set(err, ERR_INPUT, "%s needs %s of memory, but %s is available%s; %s", what,
                     format_size((double)bytes).s, format_size((double)available).s, cause.s, fix);
}

int limits_check_disk(const char *directory, uint64_t bytes, const char *what, const char *fix,
                      struct error *err)
{
    struct statvfs status;
    if (statvfs(directory, &status) < 0)
        return error_errno(err, ERR_INPUT, "cannot use the folder %s", directory);
    uint64_t available = (uint64_t)status.f_bavail * status.f_frsize;
    if (bytes <= available || !status.f_blocks) /* ramfs and some FUSE systems tell no size */
        return 0;
    return error_set(err, ERR_INPUT, "%s needs %s in %s, but %s is available; %s", what,
                     format_size((double)bytes).s, directory, format_size((double)available).s,
                     fix);
}
