#include "profile/cpu_supply.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/units.h"
#include "machine/cgroup.h"

#define MOST_QUOTAS 256

static uint64_t machine_steal_ns(void)
{
    char line[256], *at = line + strlen("cpu");
    uint64_t ticks = 0;
    if (file_line(line, sizeof(line), "/proc/stat"))
        for (int column = 0; column < 8; column++)
            ticks = strtoull(at, &at, 10);
    return ticks * (NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK));
}

void cpu_supply_start(struct cpu_supply *supply)
{
    *supply = (struct cpu_supply){.first_steal_ns = machine_steal_ns(),
                                  .cpus = (unsigned)sysconf(_SC_NPROCESSORS_ONLN)};
}

/* 0 where there is no limit, which is written "max" or -1. */
static double quota_cpus(const struct cgroup *group)
{
    char line[64], *at = line;
    uint64_t period = 0;
    if (!file_line(line, sizeof(line), "%s/%s", group->folder,
                   group->v2 ? "cpu.max" : "cpu.cfs_quota_us"))
        return 0;
    long long quota = strtoll(at, &at, 10);
    if (group->v2)
        period = strtoull(at, NULL, 10);
    else
        file_u64(&period, "%s/cpu.cfs_period_us", group->folder);
    return quota > 0 && period ? (double)quota / (double)period : 0;
}

/* Returns how much it has grown. */
static uint64_t read_throttled(struct quota *quota)
{
    uint64_t value, before = quota->last_ns;
    if (file_keyed_u64(&value, quota->v2 ? "throttled_usec" : "throttled_time", "%s/cpu.stat",
                       quota->folder))
        quota->last_ns = quota->v2 ? value * 1000 : value;
    return excess(quota->last_ns, before);
}

void cpu_supply_watch(struct cpu_supply *supply, pid_t pid)
{
    cpu_set_t allowed[8];
    struct cgroup group;
    if (sched_getaffinity(pid, sizeof(allowed), allowed) == 0)
        supply->cpus = (unsigned)CPU_COUNT_S(sizeof(allowed), allowed);
    for (bool more = cgroup_find(label_printf("/proc/%d", pid).s, "cpu", &group);
         more && supply->quota_count < MOST_QUOTAS; more = cgroup_up(&group)) {
        size_t i = 0;
        while (i < supply->quota_count && strcmp(supply->quotas[i].folder, group.folder) != 0)
            i++;
        double cpus = i < supply->quota_count ? 0 : quota_cpus(&group);
        if (cpus > 0) {
            APPEND(supply->quotas, supply->quota_count,
                   (struct quota){alloc_string(group.folder), group.v2, cpus});
            read_throttled(&supply->quotas[i]);
        }
    }
}

void cpu_supply_update(struct cpu_supply *supply, double wanted, double ns)
{
    for (size_t i = 0; i < supply->quota_count; i++) {
        uint64_t more_ns = read_throttled(&supply->quotas[i]);
        supply->quotas[i].throttled_ns += more_ns;
        /* The kernel counts once for each CPU, however many threads it holds back there. They may
         * all be on one, so the quota also gets the part of the time that it must withhold. */
        double spread_ns = (double)more_ns * fmax(wanted / supply->cpus, 1);
        double withheld = 1 - supply->quotas[i].cpus / fmin(wanted, supply->cpus);
        double together_ns = wanted * fmin((double)more_ns, withheld * ns);
        supply->throttled_ns += supply->of_whole_system ? spread_ns : fmax(spread_ns, together_ns);
    }
}

void cpu_supply_finish(struct cpu_supply *supply)
{
    supply->steal_ns = excess(machine_steal_ns(), supply->first_steal_ns);
}

const struct quota *cpu_supply_tightest(const struct cpu_supply *supply)
{
    const struct quota *tightest = NULL;
    for (size_t i = 0; i < supply->quota_count; i++)
        if (supply->quotas[i].throttled_ns > (tightest ? tightest->throttled_ns : 0))
            tightest = &supply->quotas[i];
    return tightest;
}

void cpu_supply_free(struct cpu_supply *supply)
{
    for (size_t i = 0; i < supply->quota_count; i++)
        free(supply->quotas[i].folder);
    free(supply->quotas);
}
