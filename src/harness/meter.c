#include "harness/meter.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

int meter_open(struct meter *meter, const struct counter_plan *plan, bool sleeps, struct error *err)
{
    meter->passes = counter_plan_passes(plan);
    meter->lap_count = meter->passes > MAX_PHASES ? meter->passes : MAX_PHASES;
    meter->laps = alloc_isolated(meter->lap_count, sizeof *meter->laps);
    for (unsigned i = 0; i < meter->lap_count; i++)
        meter->laps[i].counted = counter_totals_new(plan);
    return (sleeps ? counter_set_open_sleeper : counter_set_open)(plan, &meter->counters, err);
}

void meter_close(struct meter *meter)
{
    if (meter->counters)
        counter_set_close(meter->counters);
    for (unsigned i = 0; i < meter->lap_count; i++)
        counter_totals_free(meter->laps[i].counted);
    free(meter->laps);
    free(meter->cuts);
    *meter = (struct meter){0};
}

static uint64_t fraction(uint64_t total, uint64_t part, uint64_t parts)
{
    return (uint64_t)((unsigned __int128)total * part / parts);
}

void worker_share(const struct worker *w, uint64_t total, uint64_t *begin, uint64_t *end)
{
    *begin = fraction(total, w->index, w->job->worker_count);
    *end = fraction(total, w->index + 1, w->job->worker_count);
}

/* A counted run is cut into equal numbers of operations, any other into equal times. */
static void aim_at_next_check(struct worker *w)
{
    const struct assignment *assignment = w->meter->assignment;
    unsigned next = w->meter->cut_count + 1;
    w->next_check_ns = w->deadline_ns;
    w->next_check_ops = w->quota;
    if (next >= assignment->slices)
        return;
    if (w->quota != UINT64_MAX)
        w->next_check_ops =
            w->quota < assignment->slices ? w->quota : fraction(w->quota, next, assignment->slices);
    else if (w->deadline_ns != UINT64_MAX)
        w->next_check_ns =
            w->start_ns + fraction(assignment->duration_ns, next, assignment->slices);
}

static void end_counter_pass(struct worker *w, struct lap *lap)
{
    struct meter *meter = w->meter;
    counter_set_stop(meter->counters, lap->counted);
    lap->ops += w->tally.ops - meter->ops_at_pass_start;
    meter->ops_at_pass_start = w->tally.ops;
}

void meter_pause_counters(struct meter *meter)
{
    counter_set_stop(meter->counters, meter->lap->counted);
}

void meter_resume_counters(struct meter *meter)
{
    counter_set_start(meter->counters, meter->pass);
}

bool worker_reached_check(struct worker *w, uint64_t now_ns)
{
    struct meter *meter = w->meter;
    unsigned cuts_before = meter->cut_count;
    /* A stall over several slices leaves them empty, as it should. */
    while (meter->cut_count + 1 < meter->assignment->slices) {
        bool by_time = now_ns >= w->next_check_ns && w->next_check_ns < w->deadline_ns;
        bool by_count = w->tally.ops >= w->next_check_ops && w->tally.ops < w->quota;
        if (!by_time && !by_count)
            break;
        meter->cuts[meter->cut_count++] =
            (struct cut){w->tally, by_time ? w->next_check_ns : now_ns};
        aim_at_next_check(w);
    }
    if (meter->cut_count > cuts_before && meter->passes > 1) {
        end_counter_pass(w, &meter->laps[meter->pass]);
        meter->pass = (meter->pass + 1) % meter->passes;
        counter_set_start(meter->counters, meter->pass);
    }
    return now_ns < w->deadline_ns && w->tally.ops < w->quota && !worker_stopped(w);
}

/* Threads that take turns on a CPU start one after another. If each had the whole duration from its
 * own start, a sample would last that many times as long as was asked. */
static uint64_t start_of_duration(struct worker *w, const struct assignment *assignment)
{
    uint64_t first_ns = 0;
    if (w->binding->threads_on_cpu <= CROWDED_THREADS || assignment->slices ||
        atomic_compare_exchange_strong(&w->job->first_start_ns, &first_ns, w->start_ns))
        return w->start_ns;
    return first_ns;
}

static void set_limits(struct worker *w, const struct assignment *assignment)
{
    bool limited = w->role == ROLE_MEASURED;
    w->deadline_ns = limited && assignment->duration_ns
                         ? start_of_duration(w, assignment) + assignment->duration_ns
                         : UINT64_MAX;
    w->quota = limited && assignment->count ? assignment->count : UINT64_MAX;
    if (w->quota != UINT64_MAX && assignment->slices) {
        unsigned sharers = w->job->worker_count - w->job->spec->load_threads;
        w->quota = assignment->count / sharers + (w->index < assignment->count % sharers);
    }
    aim_at_next_check(w);
}

static void clear_laps(struct meter *meter, unsigned first, unsigned end)
{
    for (unsigned i = first; i < end; i++) {
        counter_totals_clear(meter->laps[i].counted);
        meter->laps[i].ops = 0;
    }
}

struct thread_usage {
    uint64_t cpu_ns;
    long sleeps;
};

static struct thread_usage thread_usage(void)
{
    struct timespec cpu = {0};
    struct rusage usage = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
    getrusage(RUSAGE_THREAD, &usage);
    return (struct thread_usage){(uint64_t)cpu.tv_sec * NS_PER_S + (uint64_t)cpu.tv_nsec,
                                 usage.ru_nvcsw};
}

static void note_disturbance(struct worker *w, struct thread_usage before, uint64_t wall_ns)
{
    struct thread_usage after = thread_usage();
    int cpu = sched_getcpu();
    w->meter->migrated |=
        cpu >= 0 && (unsigned)cpu != w->binding->cpu && !w->job->spec->moves_threads;
    if (after.sleeps == before.sleeps) {
        w->meter->runnable_ns += wall_ns;
        w->meter->running_ns += after.cpu_ns - before.cpu_ns;
    }
}

int meter_run_phase(struct worker *w, const struct assignment *assignment, unsigned phase,
                    struct error *err)
{
    struct meter *meter = w->meter;
    struct lap *lap = meter->lap = &meter->laps[phase];
    clear_laps(meter, phase, assignment->slices ? meter->lap_count : phase + 1);
    if (assignment->slices) {
        free(meter->cuts);
        meter->cuts = alloc_isolated(assignment->slices, sizeof *meter->cuts);
    }
    meter->assignment = assignment;
    meter->cut_count = 0;
    meter->pass = assignment->pass;
    meter->ops_at_pass_start = w->tally.ops;
    struct thread_usage usage = thread_usage();

    counter_set_start(meter->counters, meter->pass);
    w->start_ns = clock_ns();
    set_limits(w, assignment);
    int result = w->job->spec->probe->phases[phase].run(w, err);
    uint64_t end_ns = clock_ns();
    end_counter_pass(w, assignment->slices ? &meter->laps[meter->pass] : lap);

    lap->start_ns = w->start_ns;
    lap->end_ns = end_ns;
    w->elapsed_ns += end_ns - w->start_ns;
    if (assignment->slices)
        meter->cuts[meter->cut_count++] = (struct cut){w->tally, end_ns};
    if (!w->job->warming_up && !w->job->spec->probe->phases[phase].setup)
        note_disturbance(w, usage, end_ns - w->start_ns);
    return result;
}
