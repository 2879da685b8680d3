#include "profile/profiler.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/process.h"
#include "base/random.h"
#include "counters/access.h"
#include "profile/intake.h"

#define WINDOW_NS (NS_PER_S / 10)
/* Looks come often at first, so that a short program gets enough of them. */
#define SHORTEST_PAUSE_NS (NS_PER_S / 500)
#define USUAL_PAUSE_NS (NS_PER_S / 100)
/* With many threads, looking takes at most about this part of one CPU. */
#define PAUSE_PER_LOOKING 10

struct profiler {
    struct profile profile;
    const struct target *target;
    struct rings *rings;

    pthread_t thread;
    bool started, stopping;
    pthread_mutex_t lock;
    pthread_cond_t stop;
};

static void do_without_sampling(struct profiler *profiler, char *reason)
{
    rings_free(profiler->rings);
    profiler->rings = NULL;
    profiler->profile.sheet.sight = SIGHT_PROC;
    profiler->profile.no_sampling = reason;
}

struct profiler *profiler_new(unsigned hz, const struct target *target, struct error *err)
{
    struct symbols *symbols = symbols_open(err);
    if (!symbols)
        return NULL;
    struct profiler *profiler = alloc_zeroed(1, sizeof(*profiler));
    struct perf_access access = access_probe();
    uint64_t period_ns = NS_PER_S / hz;
    profiler->target = target;
    profiler->profile = (struct profile){symbols, hot_code_new(symbols, period_ns)};
    profiler->profile.sheet = (struct timesheet){access.kernel_error ? SIGHT_USER : SIGHT_ALL,
                                                 .of_command = !target, .period_ns = period_ns};
    call_tree_name(&profiler->profile.tree, ""); /* so that 0 names nothing */
    pthread_mutex_init(&profiler->lock, NULL);
    pthread_cond_init(&profiler->stop, NULL);
    if (access.error) {
        struct refusal refusal = access_refusal(access.error);
        do_without_sampling(profiler, alloc_printf("%s; %s", refusal.cause, refusal.fix));
    }
    /* Once the program runs, the time that this takes could hide all the waits of a short one. */
    if (profiler->profile.sheet.sight == SIGHT_ALL)
        kernel_symbols_load(&profiler->profile.kernel, "/proc/kallsyms");
    return profiler;
}

static int start_sampling(struct profiler *profiler, pid_t child, struct error *err)
{
    const struct timesheet *sheet = &profiler->profile.sheet;
    const struct target *target = profiler->target;
    bool whole_cpus = target && target->kind != TARGET_PROCESSES;
    profiler->rings = rings_new(&(struct ring_options){sheet->period_ns, sheet->sight == SIGHT_ALL,
                                                       child, whole_cpus ? &target->cpus : NULL});
    process_raise_descriptor_limit();
    if (rings_start(profiler->rings, err) < 0)
        return -1;
    if (whole_cpus)
        return rings_follow_cpus(profiler->rings,
                                 target->kind == TARGET_CGROUP ? target->cgroup_fd : -1, err);
    for (size_t i = 0; i < sheet->thread_count; i++)
        if (rings_follow_thread(profiler->rings, sheet->threads[i]->times.tid, err) < 0)
            return -1;
    return 0;
}

static void add_process(struct profile *profile, pid_t pid)
{
    struct id_list threads = {0};
    process_list_threads(pid, &threads);
    for (size_t i = 0; i < threads.count; i++)
        if (!timesheet_find(&profile->sheet, (pid_t)threads.ids[i]))
            profile_add_thread(profile, pid, (pid_t)threads.ids[i], NULL);
    free(threads.ids);
}

static void close_window(struct profile *profile)
{
    struct timesheet *sheet = &profile->sheet;
    timesheet_close_window(sheet);
    call_rates_close_window(&profile->rates);
    cpu_supply_update(&profile->supply, sheet->window_wanted, sheet->last_window.ns);
    for (size_t i = sheet->thread_count; i-- > 0;) {
        struct thread *thread = sheet->threads[i];
        struct watched_process *process = profile_process(profile, thread);
        if (thread->misses > 2) { /* it is gone, and no record has said so */
            profile_end_thread(profile, thread);
        } else if (thread->window.queue > sheet->last_window.ns / 10 &&
                   sheet->now_ns >= process->next_quota_check_ns) {
            cpu_supply_watch(&profile->supply, process->pid);
            process->next_quota_check_ns =
                sheet->now_ns + smaller((sheet->now_ns - thread->born_ns) / 2, NS_PER_S);
        }
    }
}

static void catch_up(struct profiler *profiler)
{
    struct profile *profile = &profiler->profile;
    if (profiler->rings)
        intake_records(profile, rings_take(profiler->rings));
    else
        timesheet_advance(&profile->sheet, clock_ns());
}

/* Reading debug information now makes the verdict prompt. */
static void locate_new_code(struct profile *profile, uint64_t until_ns)
{
    while (profile->located < symbols_location_count(profile->symbols) && clock_ns() < until_ns)
        symbols_locate(profile->symbols, (location_id)profile->located++);
}

static uint64_t thread_cpu_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

/* False when it is time to stop. */
static bool pause_for(struct profiler *profiler, uint64_t ns)
{
    struct timespec until = clock_timespec(clock_ns() + ns);
    pthread_mutex_lock(&profiler->lock);
    if (!profiler->stopping)
        pthread_cond_clockwait(&profiler->stop, &profiler->lock, CLOCK_MONOTONIC, &until);
    bool goes_on = !profiler->stopping;
    pthread_mutex_unlock(&profiler->lock);
    return goes_on;
}

static void *watch(void *context)
{
    struct profiler *profiler = context;
    struct profile *profile = &profiler->profile;
    struct timesheet *sheet = &profile->sheet;
    struct rng rng = rng_seeded(1, 0);
    uint64_t pause_ns = SHORTEST_PAUSE_NS, looking_ns = 0;
    /* With slack, this thread's timer would fire together with the program's own. */
    prctl(PR_SET_TIMERSLACK, 1);
    while (pause_for(profiler, pause_ns / 2 + rng_below(&rng, pause_ns))) {
        catch_up(profiler);
        uint64_t before_ns = thread_cpu_ns();
        if (!profiler->rings)
            intake_newcomers(profile);
        /* A command's records start with its exec. Until then, it only waits for us to let it go.
         */
        if (!profiler->rings || profiler->target || profile->has_records)
            intake_snapshots(profile, (double)pause_ns);
        /* One slow look, which had to read a library's tables, must not put off the next. */
        looking_ns = smaller(thread_cpu_ns() - before_ns, 2 * looking_ns + SHORTEST_PAUSE_NS / 10);
        if (sheet->now_ns - sheet->window_start_ns >= WINDOW_NS)
            close_window(profile);
        locate_new_code(profile, clock_ns() + USUAL_PAUSE_NS);
        pause_ns =
            clamped((sheet->now_ns - sheet->start_ns) / 100, SHORTEST_PAUSE_NS, USUAL_PAUSE_NS);
        pause_ns = larger(pause_ns, smaller(PAUSE_PER_LOOKING * looking_ns, WINDOW_NS));
    }
    catch_up(profiler);
    call_rates_stop(&profile->rates);
    return NULL;
}

static int start_with_signals_blocked(struct profiler *profiler, pid_t child, struct error *err)
{
    struct profile *profile = &profiler->profile;
    const struct target *target = profiler->target;
    struct error cause;
    cpu_supply_start(&profile->supply);
    profile->supply.of_whole_system = target && target->kind == TARGET_CPUS;
    for (size_t i = 0; target && i < target->processes.count; i++)
        add_process(profile, target->processes.items[i].pid);
    if (child)
        add_process(profile, child);
    if (profile->process_count)
        cpu_supply_watch(&profile->supply, profile->processes[0].pid);
    if (!profile->no_sampling && start_sampling(profiler, child, &cause) < 0) {
        if (!profile->sheet.thread_count) {
            *err = cause;
            return -1;
        }
        do_without_sampling(profiler, alloc_string(cause.message));
    }
    timesheet_start(&profile->sheet, clock_ns());
    errno = pthread_create(&profiler->thread, NULL, watch, profiler);
    profiler->started = errno == 0;
    return profiler->started ? 0
                             : error_errno(err, ERR_MACHINE, "cannot start the profiler's thread");
}

int profiler_start(struct profiler *profiler, pid_t child, struct error *err)
{
    /* Ctrl-C must reach the thread that waits for the command, and not the ones started here. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int status = start_with_signals_blocked(profiler, child, err);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return status;
}

void profiler_stop(struct profiler *profiler)
{
    struct profile *profile = &profiler->profile;
    if (!profiler->started)
        return;
    pthread_mutex_lock(&profiler->lock);
    profiler->stopping = true;
    pthread_cond_signal(&profiler->stop);
    pthread_mutex_unlock(&profiler->lock);
    pthread_join(profiler->thread, NULL);
    profiler->started = false;
    rings_free(profiler->rings);
    profiler->rings = NULL;
    cpu_supply_update(&profile->supply, profile->sheet.window_wanted,
                      profile->sheet.last_window.ns);
    cpu_supply_finish(&profile->supply);
    timesheet_finish(&profile->sheet);
}

struct profile *profiler_profile(struct profiler *profiler)
{
    return &profiler->profile;
}

void profiler_free(struct profiler *profiler)
{
    if (!profiler)
        return;
    profiler_stop(profiler);
    rings_free(profiler->rings);
    profile_free(&profiler->profile);
    free(profiler);
}
