/* Times and counts a command from its exec to its end, or a process that is already running. */
#include "process/command_meter.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "counters/set.h"
#include "counters/simulator.h"
#include "process/attachment.h"

#define LOOK_EVERY_NS UINT64_C(10000000)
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
    if (child->run->deadline_ns)
        setpgid(pid, pid);
    uint64_t kib = 0;
    file_keyed_u64(&kib, "VmRSS", "/proc/%d/status", pid);
    if (kib * KIB > child->meter->own_bytes)
        child->meter->own_bytes = kib * KIB;
    int status =
        counter_set_open_child(child->meter->plan, pid, child->meter->runs, &child->counters, err);
    child->start_ns = clock_ns();
    return status;
}

static bool has_ended(pid_t child)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

/* Sleeps a little, or until one of the processes ends. Before Linux 5.3 a pidfd is -1, and the end
 * is noticed up to a millisecond late. */
static void nap(const int *pidfds, size_t count, uint64_t deadline_ns)
{
    struct pollfd waits[2] = {{-1}, {-1}};
    uint64_t now = clock_ns(), length = pidfds[0] < 0 ? LOOK_EVERY_NS / 10 : LOOK_EVERY_NS;
    for (size_t i = 0; i < count; i++)
        waits[i] = (struct pollfd){pidfds[i], POLLIN};
    if (deadline_ns && deadline_ns < now + length)
        length = deadline_ns > now ? deadline_ns - now : 0;
    struct timespec timeout = clock_timespec(length);
    ppoll(waits, COUNT_OF(waits), &timeout, NULL);
}

static int open_pidfd(pid_t pid)
{
    return (int)syscall(SYS_pidfd_open, pid, 0);
}

/* Returns when the child has ended or been told to. */
static void supervise(struct child *child)
{
    struct command_run *run = child->run;
    int pidfd = open_pidfd(child->pid);
    while (!has_ended(child->pid) && !interrupted()) {
        if (run->deadline_ns && clock_ns() >= run->deadline_ns) {
            run->timed_out = kill(-child->pid, SIGKILL) == 0;
            break;
        }
        if (child->simulation.folder)
            simulation_collect(&child->simulation, child->meter->of_run);
        nap(&pidfd, 1, run->deadline_ns);
    }
    /* A group of its own does not hear the terminal's Ctrl-C. */
    if (interrupted() && run->deadline_ns)
        kill(-child->pid, interrupted());
    if (pidfd >= 0)
        close(pidfd);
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
    if (child->run->deadline_ns || child->simulation.folder)
        supervise(child);
    if (process_wait(child->pid, &child->run->status, &usage, err) < 0)
        return -1;
    double values[METRIC_COUNT] = {(double)(clock_ns() - child->start_ns) / NS_PER_S,
                                   seconds_of(usage.ru_utime), seconds_of(usage.ru_stime),
                                   (double)usage.ru_maxrss * KIB};
    counter_set_stop(child->counters, meter->of_run);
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
    if (command_check(argv[0], err) < 0 ||
        simulation_new(&child->simulation, SIMULATE_PROGRAM, err) < 0)
        return -1;
    for (; *argv; argv++)
        simulation_add_word(&child->simulation, *argv);
    return 0;
}

int command_check(const char *program, struct error *err)
{
    char *path = process_find(program);
    bool found = path;
    free(path);
    if (found)
        return 0;
    if (!strchr(program, '/'))
        return error_set(err, ERR_INPUT, "cannot run %s: there is no such program on PATH%s",
                         program,
                         strchr(program, ' ') ? "; for a shell's line, use sh -c '...'" : "");
    if (access(program, X_OK) == 0)
        errno = EISDIR;
    return error_errno(err, ERR_INPUT, "cannot run %s", program);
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
    counter_set_close(child.counters);
    simulation_free(&child.simulation);
    return status;
}

static int watch_attached(struct command_meter *meter, struct attachment *attachment,
                          struct command_run *until, struct error *err)
{
    pid_t timer = 0;
    uint64_t start_ns = clock_ns();
    if (until->argv && process_start(until->argv, until->streams, &timer, err) < 0)
        return -1;
    int pidfds[] = {open_pidfd(attachment->pid), timer ? open_pidfd(timer) : -1};
    while (attachment_look(attachment) && !interrupted() && !(timer && has_ended(timer)) &&
           !(until->deadline_ns && clock_ns() >= until->deadline_ns))
        nap(pidfds, COUNT_OF(pidfds), until->deadline_ns);
    double values[METRIC_COUNT] = {(double)(clock_ns() - start_ns) / NS_PER_S, attachment->user_s,
                                   attachment->sys_s, attachment->peak_bytes};
    attachment_stop(attachment, meter->of_run);
    add_sample(meter, values, "the kernel does not tell it of this process");
    for (int i = USER; i <= SYS; i++)
        number_set_estimated(numbers_find(&meter->result->metrics, metrics[i].name),
                             "in timer ticks, from /proc");
    for (size_t i = 0; i < COUNT_OF(pidfds); i++)
        if (pidfds[i] >= 0)
            close(pidfds[i]);
    return timer ? process_wait(timer, &until->status, NULL, err) : 0;
}

int command_meter_watch(struct command_meter *meter, pid_t pid, struct command_run *until,
                        struct error *err)
{
    struct attachment attachment;
    uint64_t asked_ns = clock_ns();
    int status = attachment_start(&attachment, meter->plan, pid, err);
    if (until->deadline_ns)
        until->deadline_ns += clock_ns() - asked_ns;
    if (status == 0)
        status = watch_attached(meter, &attachment, until, err);
    attachment_free(&attachment);
    return status;
}

void command_meter_finish(struct command_meter *meter)
{
    numbers_summarise(&meter->result->metrics);
    struct number *peak = numbers_find(&meter->result->metrics, metrics[MAX_RSS].name);
    if (peak && meter->own_bytes && peak->value <= (double)(meter->own_bytes + EXEC_BYTES))
        number_set_estimated(peak, "at most this, which is mb's own");
    if (meter->runs)
        counter_totals_report(meter->all,
                              (struct counter_basis){.per_sample = true, .process_each = true},
                              &meter->result->counters);
    counter_totals_free(meter->all);
    counter_totals_free(meter->of_run);
    free(meter);
}
