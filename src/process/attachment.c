/* Opens a counter set on each thread or CPU of a target, and keeps a sum for each process or CPU.
 */
#include "process/attachment.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "counters/memory_traffic.h"
#include "counters/set.h"
#include "process/target.h"
#include "result/json.h"

/* Times and peak memory vanish with the target, so they are read during the run too: at most this
 * often, and so seldom that reading takes 1% of one CPU. */
#define LEAST_PAUSE_NS UINT64_C(50000000)
#define PAUSE_PER_READING 100
/* Enough for the memory controllers of eight packages. */
#define CONTROLLER_DESCRIPTORS 384

/* A process or a CPU, in the order of the target's own list. */
struct unit {
    struct counter_set **sets;
    size_t set_count;
    struct counter_totals *totals;
};

struct attachment {
    const struct counter_plan *plan;
    struct target *target;
    struct unit *units;
    size_t unit_count;
    struct cpu_time first_time, last_time;
    struct cpu_time *busy;          /* of each CPU at the last collection; NULL for other targets */
    struct memory_traffic *traffic; /* only for the whole system */
    double peak_bytes;
    uint64_t next_reading_ns;
};

/* ESRCH, a thread that has just ended, is no error. */
static int open_set(struct attachment *attachment, struct unit *unit, struct event_target target)
{
    struct counter_set *set;
    int error = counter_set_attach(attachment->plan, target, &set);
    if (!error)
        APPEND(unit->sets, unit->set_count, set);
    return error == ESRCH ? 0 : error;
}

static int refuse(const char *what, unsigned id, int error, struct error *err)
{
    char *reason = error == EACCES
                       ? alloc_string("it is not yours to watch; run as its owner, or as root")
                       : event_explain(error);
    error_record(err, ERR_MACHINE, "cannot count %s %u: %s", what, id, reason);
    free(reason);
    return -1;
}

/* The threads are listed before any is opened: one that starts later inherits its parent's
 * counters, and must not get its own too. */
static int open_process(struct attachment *attachment, struct unit *unit, pid_t pid)
{
    struct id_list threads = {0};
    int error = 0;
    process_list_threads(pid, &threads);
    for (size_t i = 0; i < threads.count && !error; i++)
        error = open_set(attachment, unit,
                         (struct event_target){.thread = (pid_t)threads.ids[i], .children = true});
    free(threads.ids);
    return error;
}

static int open_processes(struct attachment *attachment, struct result *result, struct error *err)
{
    const struct target *target = attachment->target;
    struct id_list threads = {0};
    target_threads(target, &threads);
    free(threads.ids);
    /* An eighth more, for the threads that start meanwhile. */
    size_t sets = threads.count + threads.count / 8, attached = 0, denied = 0;
    if (descriptors_reserve(sets * counter_set_descriptors(attachment->plan), err) < 0)
        return error_prefix(err, "cannot count %zu threads", threads.count);
    pid_t first_denied = 0;
    for (size_t i = 0; i < attachment->unit_count; i++) {
        pid_t pid = target->processes.items[i].pid;
        int error = open_process(attachment, &attachment->units[i], pid);
        if (error && (error != EACCES || i < target->choice.pids.count))
            return refuse("process", (unsigned)pid, error, err);
        if (error && !denied++)
            first_denied = pid;
        attached += attachment->units[i].set_count;
    }
    if (denied && !attached)
        return refuse("process", (unsigned)first_denied, EACCES, err);
    if (denied)
        result_warn(result, "processes_not_counted",
                    "%zu of the %zu processes, such as %d, belong to another user and are not "
                    "counted; run as root",
                    denied, attachment->unit_count, first_denied);
    return attached ? 0 : error_set(err, ERR_INPUT, "the target has just ended");
}

static int open_cpus(struct attachment *attachment, struct error *err)
{
    const struct target *target = attachment->target;
    size_t count = target->cpus.count;
    bool whole_system = target->kind == TARGET_CPUS && !target->choice.cpus.count;
    if (descriptors_reserve(count * counter_set_descriptors(attachment->plan) +
                                (whole_system ? CONTROLLER_DESCRIPTORS : 0),
                            err) < 0)
        return error_prefix(err, "cannot count on %zu CPUs", count);
    if (whole_system)
        attachment->traffic = memory_traffic_open(attachment->plan);
    if (target->kind == TARGET_CPUS)
        attachment->busy = alloc_zeroed(count, sizeof(*attachment->busy));
    for (size_t i = 0; i < count; i++) {
        struct event_target where = {target->kind == TARGET_CPUS ? ON_CPU : ON_CGROUP,
                                     .cpu = target->cpus.ids[i], .cgroup_fd = target->cgroup_fd};
        int error = open_set(attachment, &attachment->units[i], where);
        if (error)
            return refuse("on CPU", where.cpu, error, err);
    }
    return 0;
}

int attachment_open(const struct counter_plan *plan, struct target *target, struct result *result,
                    struct attachment **attachment, struct error *err)
{
    bool by_process = target->kind == TARGET_PROCESSES;
    size_t count = by_process ? target->processes.count : target->cpus.count;
    struct attachment *made = *attachment = alloc_zeroed(1, sizeof(*made));
    *made = (struct attachment){plan, target, alloc_zeroed(count, sizeof(struct unit)), count,
                                .peak_bytes = NAN};
    for (size_t i = 0; i < count; i++)
        made->units[i].totals = counter_totals_new(plan);
    return by_process ? open_processes(made, result, err) : open_cpus(made, err);
}

static void read_usage(struct attachment *attachment)
{
    uint64_t start_ns = clock_ns(), kib;
    struct cpu_time now = target_time(attachment->target), *last = &attachment->last_time;
    /* The sum falls when a child's time is lost: its parent has ended, or ignores SIGCHLD. */
    if (now.user_s + now.sys_s >= last->user_s + last->sys_s)
        *last = now;
    const struct process_table *processes = &attachment->target->processes;
    for (size_t i = 0; i < processes->count; i++)
        if (!processes->items[i].ended &&
            file_keyed_u64(&kib, "VmHWM", "/proc/%d/status", processes->items[i].pid))
            attachment->peak_bytes = fmax(attachment->peak_bytes, (double)(kib * KIB));
    attachment->next_reading_ns =
        start_ns + LEAST_PAUSE_NS + PAUSE_PER_READING * (clock_ns() - start_ns);
}

uint64_t attachment_start(struct attachment *attachment)
{
    attachment->first_time = attachment->last_time = target_time(attachment->target);
    if (attachment->busy)
        target_time_by_cpu(attachment->target, attachment->busy);
    /* Sets are later read in this order too, so each counts for the same length of time. */
    uint64_t start_ns = clock_ns();
    for (struct unit *unit = attachment->units; unit < attachment->units + attachment->unit_count;
         unit++)
        for (size_t i = 0; i < unit->set_count; i++)
            counter_set_start(unit->sets[i], ALL_PASSES);
    if (attachment->traffic)
        memory_traffic_start(attachment->traffic);
    return start_ns;
}

bool attachment_look(struct attachment *attachment)
{
    if (target_has_ended(attachment->target))
        return false;
    if (!attachment->busy && clock_ns() >= attachment->next_reading_ns)
        read_usage(attachment);
    return true;
}

void attachment_collect(struct attachment *attachment, struct counter_totals *into)
{
    struct counter_totals *change = counter_totals_new(attachment->plan);
    struct cpu_time *before = attachment->busy;
    if (before) {
        attachment->busy = alloc_zeroed(attachment->unit_count, sizeof(*before));
        memcpy(attachment->busy, before, attachment->unit_count * sizeof(*before));
        target_time_by_cpu(attachment->target, attachment->busy);
    }
    for (size_t u = 0; u < attachment->unit_count; u++) {
        const struct unit *unit = &attachment->units[u];
        counter_totals_clear(change);
        for (size_t i = 0; i < unit->set_count; i++)
            counter_set_collect(unit->sets[i], change);
        if (before) {
            const struct cpu_time *now = &attachment->busy[u];
            double busy_s = now->user_s - before[u].user_s + (now->sys_s - before[u].sys_s);
            counter_totals_set_task_clock(change, round(busy_s * NS_PER_S));
        }
        counter_totals_merge(unit->totals, change);
        counter_totals_merge(into, change);
    }
    if (attachment->traffic)
        memory_traffic_collect(attachment->traffic);
    free(before);
    counter_totals_free(change);
}

/* Two sums of the same ticks can differ in their last bits, which must not pass for time used. */
static double whole_microseconds(double seconds)
{
    return fmax(round(seconds * 1e6) / 1e6, 0);
}

struct attachment_usage attachment_usage(struct attachment *attachment)
{
    read_usage(attachment);
    struct cpu_time time = {attachment->last_time.user_s - attachment->first_time.user_s,
                            attachment->last_time.sys_s - attachment->first_time.sys_s};
    if (!isnan(time.user_s))
        time = (struct cpu_time){whole_microseconds(time.user_s), whole_microseconds(time.sys_s)};
    return (struct attachment_usage){time, attachment->peak_bytes};
}

void attachment_report(const struct attachment *attachment, const struct counter_totals *totals,
                       struct counter_basis basis, struct numbers *counters)
{
    counter_totals_report(totals, basis, counters);
    struct number *clock = numbers_find(counters, "task_clock_ns");
    if (attachment->busy && number_available(clock))
        number_set_estimated(clock, "the time that the CPUs were busy, in timer ticks");
}

void attachment_report_traffic(const struct attachment *attachment, bool all_intervals,
                               struct numbers *counters)
{
    if (attachment->traffic)
        memory_traffic_report(attachment->traffic, all_intervals, counters);
}

void attachment_report_parts(const struct attachment *attachment, struct result *result)
{
    const struct target *target = attachment->target;
    bool by_process = target->kind == TARGET_PROCESSES;
    json_t *parts = json_array();
    for (size_t i = 0; i < attachment->unit_count; i++) {
        if (!attachment->units[i].set_count)
            continue;
        json_t *part = json_object();
        if (by_process) {
            fields_set_text(part, "name", target->processes.items[i].name);
            fields_set_count(part, "pid", (uint64_t)target->processes.items[i].pid);
        } else {
            fields_set_textf(part, "name", "CPU %u", target->cpus.ids[i]);
            fields_set_count(part, "cpu", target->cpus.ids[i]);
        }
        struct numbers counters = {0};
        attachment_report(attachment, attachment->units[i].totals, (struct counter_basis){0},
                          &counters);
        /* The result itself says why those that it lacks are missing. */
        for (size_t c = 0; c < result->counters.count; c++)
            if (!number_available(result->counters.items[c]))
                numbers_remove(&counters, result->counters.items[c]->name);
        fields_set(part, "counters", numbers_to_json(&counters));
        numbers_free(&counters);
        json_array_append_new(parts, part);
    }
    fields_set(result->extra, by_process ? "processes" : "cpus", parts);
}

void attachment_free(struct attachment *attachment)
{
    for (struct unit *unit = attachment->units; unit < attachment->units + attachment->unit_count;
         unit++) {
        for (size_t i = 0; i < unit->set_count; i++)
            counter_set_close(unit->sets[i]);
        free(unit->sets);
        counter_totals_free(unit->totals);
    }
    memory_traffic_close(attachment->traffic);
    free(attachment->units);
    free(attachment->busy);
    free(attachment);
}
