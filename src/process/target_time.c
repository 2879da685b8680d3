/* Sums CPU time over /proc/stat, a cgroup's account or a tree of processes. */
#include "process/target.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "monitor/procfs.h"
#include "process/cgroup_folder.h"

/* A CPU that has gone offline has no line, and keeps the time that it had. */
void target_time_by_cpu(const struct target *target, struct cpu_time *times)
{
    struct snapshot snapshot = procfs_read_stat();
    for (size_t i = 0; i < target->cpus.count; i++) {
        const struct device *cpu = devices_find(&snapshot.of[SUBSYSTEM_CPU], SUBSYSTEM_CPU,
                                                label_printf("%u", target->cpus.ids[i]).s);
        if (!cpu)
            continue;
        const union device_field *ticks = cpu->fields;
        int64_t user = ticks[TICKS_USER].raw + ticks[TICKS_NICE].raw;
        int64_t system = ticks[TICKS_SYSTEM].raw + ticks[TICKS_IRQ].raw + ticks[TICKS_SOFTIRQ].raw;
        times[i] = (struct cpu_time){(double)user / TICKS_PER_S, (double)system / TICKS_PER_S};
    }
    snapshot_free(&snapshot);
}

static void add_time(struct cpu_time *sum, struct cpu_time time, double sign)
{
    sum->user_s += sign * time.user_s;
    sum->sys_s += sign * time.sys_s;
}

/* When a parent waits for a child, the child's whole life moves into the parent's account. */
static bool parent_holds_time(const struct target *target, const struct process_entry *entry)
{
    return entry->ended && kill(entry->pid, 0) < 0 &&
           process_table_find(&target->processes, entry->parent);
}

static struct cpu_time time_of_processes(struct target *target)
{
    struct cpu_time sum = {0};
    struct process_table family = {0};
    for (size_t i = 0; i < target->processes.count; i++) {
        struct process_entry *entry = &target->processes.items[i];
        process_entry_refresh(entry);
        APPEND(family.items, family.count, *entry);
        if (!parent_holds_time(target, entry))
            add_time(&sum, entry->time, 1);
    }
    for (size_t i = 0; i < target->left_out.count; i++) {
        struct process_entry *entry = &target->left_out.items[i];
        process_entry_refresh(entry);
        if (parent_holds_time(target, entry))
            add_time(&sum, entry->time, -1);
        /* Listed as ended, neither it nor its children are taken for new descendants. */
        APPEND(family.items, family.count, (struct process_entry){entry->pid, .ended = true});
    }
    size_t known = family.count;
    process_table_add_descendants(&family);
    for (size_t i = known; i < family.count; i++)
        add_time(&sum, family.items[i].time, 1);
    free(family.items);
    return sum;
}

struct cpu_time target_time(struct target *target)
{
    struct cpu_time sum = {0};
    if (target->kind == TARGET_PROCESSES)
        return time_of_processes(target);
    if (target->kind == TARGET_CGROUP)
        return cgroup_folder_cpu_time(target->cgroup_folder, &sum) ? sum
                                                                   : (struct cpu_time){NAN, NAN};
    struct cpu_time *times = alloc_zeroed(target->cpus.count, sizeof(*times));
    target_time_by_cpu(target, times);
    for (size_t i = 0; i < target->cpus.count; i++)
        add_time(&sum, times[i], 1);
    free(times);
    return sum;
}
