/* Times and counts a command from its exec to its end, or a target that is already running. */
#include "process/command_meter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "counters/set.h"
#include "counters/simulator.h"
#include "process/attachment.h"

#define LOOK_EVERY_NS UINT64_C(10000000)
/* More CPU time than this without a timer tick means that the ticks were lost. */
#define LONGEST_TICKLESS_S 0.03
/* Library pages that a child still maps on its way to exec. */
#define EXEC_BYTES (768 * KIB)

enum {
    TIME,
    USER,
    SYS,
    MAX_RSS,
    METRIC_COUNT
};

static const struct metric metrics[METRIC_COUNT] = {
    {"time_s", "s", BETTER_LOWER, .main = true},
    {"user_s", "s", BETTER_LOWER},
    {"sys_s", "s", BETTER_LOWER},
    {"max_rss_bytes", "bytes", BETTER_LOWER},
};

struct command_meter {
    const struct counter_plan *plan;
    struct result *result;
    struct counter_totals *all, *of_run;
    unsigned runs;
    uint64_t own_bytes; /* the most that a child held before its exec */
};

/* One command under way. */
struct child {
    struct command_meter *meter;
    struct command_run *run;
    struct counter_set *counters;
    struct simulation simulation;
    pid_t pid;
    uint64_t start_ns;
    bool observed;
};

struct command_meter *command_meter_new(const struct counter_plan *plan, struct result *result)
{
    struct command_meter *meter = alloc_zeroed(1, sizeof(*meter));
    *meter =
        (struct command_meter){plan, result, counter_totals_new(plan), counter_totals_new(plan)};
    result->workload_version = 1;
    return meter;
}

static void add_sample(struct command_meter *meter, const double *values, const char *reason)
{
    for (int i = 0; i < METRIC_COUNT; i++) {
        if (!(values[i] >= 0)) {
            numbers_unavailable(&meter->result->metrics, &metrics[i], "%s", reason);
            continue;
        }
        struct number *number = numbers_sample(&meter->result->metrics, &metrics[i], values[i]);
        number->processes[number->sample_count - 1] = meter->runs;
    }
    counter_totals_add_sample(meter->all, meter->of_run, 0, 0);
    meter->runs++;
}

/* The child waits for this to return, so neither its fork nor the opening is in its time. */
static int before_exec(pid_t pid, void *context, struct error *err)
{
    struct child *child = context;
    uint64_t kib = 0;
    file_keyed_u64(&kib, "VmRSS", "/proc/%d/status", pid);
    if (kib * KIB > child->meter->own_bytes)
        child->meter->own_bytes = kib * KIB;
    int status =
        counter_set_open_child(child->meter->plan, pid, child->meter->runs, &child->counters, err);
    const struct run_observer *observer = &child->run->observer;
    if (status == 0 && observer->start)
        status = observer->start(pid, observer->context, err);
    child->observed = status == 0;
    child->start_ns = clock_ns();
    if (child->run->intervals)
        intervals_start(child->run->intervals, child->meter->result, child->start_ns);
    return status;
}

static void stop_observer(const struct command_run *run)
{
    if (run->observer.stop)
        run->observer.stop(run->observer.context);
}

/* Adds the counts since the last call to those of the run, and as a row to any intervals. They come
 * from the attachment, or else from the set. */
static void collect(struct command_meter *meter, const struct command_run *run,
                    struct attachment *attachment, struct counter_set *set)
{
    uint64_t now = clock_ns();
    struct counter_totals *change = counter_totals_new(meter->plan);
    if (attachment)
        attachment_collect(attachment, change);
    else
        counter_set_collect(set, change);
    counter_totals_merge(meter->of_run, change);
    if (run->intervals) {
        struct numbers counters = {0};
        if (attachment) {
            attachment_report(attachment, change, (struct counter_basis){0}, &counters);
            attachment_report_traffic(attachment, false, &counters);
        } else {
            counter_totals_report(change, (struct counter_basis){0}, &counters);
        }
        intervals_add(run->intervals, &counters, now);
        numbers_free(&counters);
    }
    counter_totals_free(change);
}

/* Does what is due during a run, and returns when to come back. */
static uint64_t attend(struct command_meter *meter, const struct command_run *run,
                       struct attachment *attachment, struct counter_set *set)
{
    if (run->intervals && clock_ns() >= run->intervals->due_ns)
        collect(meter, run, attachment, set);
    if (run->observer.look)
        run->observer.look(run->observer.context);
    uint64_t now = clock_ns(), next = now + LOOK_EVERY_NS;
    if (run->intervals && run->intervals->due_ns < next)
        next = run->intervals->due_ns;
    return run->deadline_ns && run->deadline_ns < next && !run->timed_out ? run->deadline_ns : next;
}

static bool is_overdue(const struct command_run *run)
{
    return run->deadline_ns && clock_ns() >= run->deadline_ns;
}

/* Returns when the child has ended or been told to. */
static void supervise(struct child *child)
{
    struct command_run *run = child->run;
    while (!process_await(child->pid, attend(child->meter, run, NULL, child->counters)) &&
           !interrupted()) {
        run->timed_out = is_overdue(run);
        if (run->timed_out)
            process_kill_all();
        if (child->simulation.folder)
            simulation_collect(&child->simulation, child->meter->of_run);
    }
}

static void check_status(const struct child *child)
{
    struct result *result = child->meter->result;
    int status = child->run->status;
    fields_set_count(result->check, "exit_status", (uint64_t)process_exit_code(status));
    if (interrupted() || status == 0)
        return;
    char *complaint = child->simulation.folder ? simulation_complaint(&child->simulation) : NULL;
    if (child->run->timed_out)
        result_fail(result, "the command ran out of time");
    else if (complaint)
        result_fail(result, "callgrind cannot run the command: %s", complaint);
    else if (WIFSIGNALED(status))
        result_fail(result, "the command died of signal %d (%s)", WTERMSIG(status),
                    strsignal(WTERMSIG(status)));
    else
        result_fail(result, "the command exited with status %d", WEXITSTATUS(status));
    free(complaint);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int await_and_record(struct child *child, struct error *err)
{
    struct command_meter *meter = child->meter;
    struct rusage usage;
    counter_totals_clear(meter->of_run);
    if (child->run->deadline_ns || child->run->intervals || child->run->observer.look ||
        child->simulation.folder)
        supervise(child);
    if (process_wait(child->pid, &child->run->status, &usage, err) < 0)
        return -1;
    double values[METRIC_COUNT] = {(double)(clock_ns() - child->start_ns) / NS_PER_S,
                                   seconds_of(usage.ru_utime), seconds_of(usage.ru_stime),
                                   (double)usage.ru_maxrss * KIB};
    collect(meter, child->run, NULL, child->counters);
    counter_totals_add_usage(meter->of_run, &usage);
    if (child->simulation.folder) {
        simulation_collect(&child->simulation, meter->of_run);
        for (int i = 0; i < METRIC_COUNT; i++)
            values[i] = -1;
    }
    check_status(child);
    /* A run that was cut short would pass for a fast one beside whole ones. */
    bool cut_short = interrupted() || child->run->timed_out;
    meter->result->partial |= cut_short;
    if (!meter->runs || !(cut_short || child->run->status))
        add_sample(meter, values, NOT_UNDER_SIMULATOR);
    return 0;
}

static int wrap_in_simulator(struct child *child, struct error *err)
{
    char *const *argv = child->run->argv;
    if (process_check(argv[0], err) < 0 ||
        simulation_new(&child->simulation, SIMULATE_PROGRAM, err) < 0)
        return -1;
    for (; *argv; argv++)
        simulation_add_word(&child->simulation, *argv);
    return 0;
}

int command_meter_run(struct command_meter *meter, struct command_run *run, struct error *err)
{
    struct child child = {meter, run};
    run->timed_out = false;
    if (counter_plan_policy(meter->plan) == COUNTERS_SIMULATED &&
        wrap_in_simulator(&child, err) < 0)
        return -1;
    int status =
        process_start_held(child.simulation.argv ? child.simulation.argv : run->argv, run->streams,
                           (struct process_hold){before_exec, &child}, &child.pid, err);
    if (status == 0)
        status = await_and_record(&child, err);
    if (child.observed)
        stop_observer(run);
    counter_set_close(child.counters);
    simulation_free(&child.simulation);
    return status;
}

/* Timer ticks are coarse, and miss children that nobody waits for, so they only give the ratio in
 * which the task clock is divided. The kernel divides a process's time in the same way. */
static void add_target_sample(struct command_meter *meter, struct attachment *attachment,
                              double time_s)
{
    struct result *result = meter->result;
    struct attachment_usage usage = attachment_usage(attachment);
    struct numbers counters = {0};
    attachment_report(attachment, meter->of_run, (struct counter_basis){0}, &counters);
    double clock_s = numbers_value(&counters, "task_clock_ns") / NS_PER_S;
    double ticks_s = usage.time.user_s + usage.time.sys_s;
    numbers_free(&counters);

    double values[METRIC_COUNT] = {time_s, usage.time.user_s, usage.time.sys_s, usage.peak_bytes};
    const char *method = "from the kernel's timer ticks";
    if (ticks_s == 0 && clock_s > LONGEST_TICKLESS_S) {
        values[USER] = values[SYS] = NAN;
    } else if (!isnan(clock_s + ticks_s)) {
        double system_share = ticks_s > 0 ? usage.time.sys_s / ticks_s : 0;
        values[SYS] = clock_s * system_share;
        values[USER] = clock_s * (1 - system_share);
        method = ticks_s > 0
                     ? "CPU time, split by the kernel's timer ticks"
                     : "no timer tick fell in so short a run, so all CPU time counts as user time";
    }
    add_sample(meter, values, "the kernel keeps no account of it for this target");
    for (int i = USER; i <= SYS; i++)
        if (values[i] >= 0)
            number_set_estimated(numbers_find(&result->metrics, metrics[i].name), "%s", method);
    attachment_report(attachment, meter->all,
                      (struct counter_basis){.per_sample = true, .process_each = true},
                      &result->counters);
    attachment_report_traffic(attachment, true, &result->counters);
}

/* Returns false if the target ended first. An empty cgroup may fill again, so that ends only a run
 * which has no other limit. */
static bool await_end(struct command_meter *meter, const struct target *target,
                      struct attachment *attachment, const struct command_run *until, pid_t timer)
{
    for (unsigned looks = 0; attachment_look(attachment); looks++) {
        if (!timer && !until->deadline_ns && looks % 10 == 0 && target_is_empty(target))
            return true;
        if (interrupted() || is_overdue(until) || (timer && process_has_ended(timer)))
            return true;
        uint64_t next_ns = attend(meter, until, attachment, NULL);
        if (timer)
            process_await(timer, next_ns);
        else
            clock_sleep_until(next_ns);
    }
    return false;
}

static void warn_of_early_end(const struct target *target, const struct command_run *until,
                              bool running, double time_s, struct result *result)
{
    if (!running && (until->argv || until->deadline_ns))
        result_warn(result, "target_ended", "%s after %s; the counts cover that time",
                    target->kind == TARGET_CGROUP ? "the cgroup was removed" : "the target ended",
                    format_ns(time_s * NS_PER_S).s);
    if (running && target_is_empty(target))
        result_warn(result, "target_ended",
                    "the cgroup had no process left when counting ended; the counts cover any "
                    "that it had before");
    for (size_t i = 0; running && i < target->choice.pids.count; i++)
        if (target->processes.items[i].ended)
            result_warn(result, "target_ended",
                        "process %d ended during the run; what it did until then is counted",
                        target->processes.items[i].pid);
}

static int watch_attached(struct command_meter *meter, struct target *target,
                          struct attachment *attachment, struct command_run *until,
                          uint64_t asked_ns, struct error *err)
{
    pid_t timer = 0;
    uint64_t start_ns = attachment_start(attachment);
    if (until->deadline_ns)
        until->deadline_ns += start_ns - asked_ns;
    if (until->intervals)
        intervals_start(until->intervals, meter->result, start_ns);
    if (until->argv && process_start(until->argv, until->streams, &timer, err) < 0) {
        stop_observer(until);
        return -1;
    }
    bool running = await_end(meter, target, attachment, until, timer);
    double time_s = (double)(clock_ns() - start_ns) / NS_PER_S;
    collect(meter, until, attachment, NULL);
    add_target_sample(meter, attachment, time_s);
    if (until->itemise)
        attachment_report_parts(attachment, meter->result);
    warn_of_early_end(target, until, running, time_s, meter->result);
    stop_observer(until);
    if (timer && process_wait(timer, &until->status, NULL, err) < 0)
        return -1;
    /* The command is often the server's load, without which the counts are of an idle server. */
    if (timer && until->status && !interrupted())
        result_warn(meter->result, "command_failed",
                    "%s ended with status %d, so the counts may lack work that it was meant to "
                    "give the target",
                    until->argv[0], process_exit_code(until->status));
    return 0;
}

int command_meter_watch(struct command_meter *meter, struct target *target,
                        struct command_run *until, struct error *err)
{
    struct attachment *attachment;
    const struct run_observer *observer = &until->observer;
    uint64_t asked_ns = clock_ns();
    target_describe(target, meter->result);
    int status = attachment_open(meter->plan, target, meter->result, &attachment, err);
    if (status == 0 && observer->start)
        status = observer->start(0, observer->context, err);
    if (status == 0)
        status = watch_attached(meter, target, attachment, until, asked_ns, err);
    attachment_free(attachment);
    return status;
}

void command_meter_finish(struct command_meter *meter)
{
    numbers_summarise(&meter->result->metrics);
    struct number *peak = numbers_find(&meter->result->metrics, metrics[MAX_RSS].name);
    if (peak && meter->own_bytes && peak->value <= (double)(meter->own_bytes + EXEC_BYTES))
        number_set_estimated(peak,
                             "an upper bound, since the command used less memory than mb itself");
    if (meter->runs && !meter->result->counters.count)
        counter_totals_report(meter->all,
                              (struct counter_basis){.per_sample = true, .process_each = true},
                              &meter->result->counters);
    counter_totals_free(meter->all);
    counter_totals_free(meter->of_run);
    free(meter);
}
