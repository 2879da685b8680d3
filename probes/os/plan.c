/* The plan of mb os: sets up each test or says why it cannot, and runs them side by side. */
#include <math.h>
#include <stdlib.h>

#include "harness/usable.h"
#include "probes/os/causes.h"

#define DEFAULT_INTERVAL_NS 1000000
#define LEAST_SECONDS 1.0
#define SAMPLES 21
#define WARMUP_SHARE 0.05

const char *const os_test_names[] = {"syscall", "switch",  "wakeup", "fault",  "thread", "fork",
                                     "tcp",     "gettime", "timer",  "jitter", NULL};

static const struct os_operation operations[] = {
    {OS_SYSCALL, os_run_syscalls, NULL, 0.4},
    {OS_SWITCH, os_run_round_trips, os_open_pipes, 0.5},
    {OS_WAKEUP, os_run_round_trips, os_open_pipes, 0.5},
    {OS_FAULT, os_run_faults, os_open_region, 0.3, PAGES_4K},
    {OS_FAULT, os_run_faults, os_open_region, 0.3, PAGES_THP},
    {OS_THREAD, os_run_threads, os_try_thread, 0.4},
    {OS_FORK, os_run_forks, os_try_fork, 0.6},
    {OS_TCP, os_run_round_trips, os_open_tcp, 0.4},
    {OS_GETTIME, os_run_clock_reads, NULL, 0.1},
    {OS_TIMER, os_run_timer, NULL, 1.5},
    {OS_JITTER, os_run_spinner, NULL, 1.5},
};

#define OPERATION_COUNT COUNT_OF(operations)

struct plan {
    struct bench *bench;
    struct run_options options;
    const struct os_settings *settings;
    double time_scale;
    unsigned cpu, other_cpu; /* equal if there is no other */
    struct os_work *works;   /* one for each operation */
    struct spec specs[OPERATION_COUNT];
    size_t spec_count;
};

static bool is_chosen(const struct os_settings *settings, const struct os_operation *operation)
{
    return !settings->tests || settings->tests & 1U << operation->test;
}

static double time_scale(const struct os_settings *settings, double timeout_s)
{
    double seconds = 0;
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        seconds += is_chosen(settings, &operations[i]) ? operations[i].seconds : 0;
    return (timeout_s > 0 ? timeout_s : fmax(seconds, LEAST_SECONDS)) / seconds;
}

/* The CPU to wake is on another core, if there is one, and as near as possible. */
static int choose_cpus(struct plan *plan, struct error *err)
{
    const struct topology *topology = &plan->bench->topology;
    struct placement placement;
    struct usable usable;
    if (topology_check_real(topology, err) < 0 ||
        placement_plan(topology, &plan->options, 1, &placement, err) < 0)
        return -1;
    plan->cpu = plan->other_cpu = placement.bindings[0].cpu;
    placement_free(&placement);
    if (usable_find(topology, &plan->options, &usable, err) < 0)
        return -1;
    const struct cpu_place *own = topology_cpu(topology, plan->cpu);
    for (unsigned i = 0, best = 0; i < usable.count; i++) {
        const struct cpu_place *cpu = &usable.cpus[i];
        unsigned merit = cpu->core == own->core ? cpu->id != own->id
                                                : 2U + (cpu->package == own->package) +
                                                      (cpu->last_cache == own->last_cache);
        if (merit > best) {
            best = merit;
            plan->other_cpu = cpu->id;
        }
    }
    free(usable.cpus);
    return 0;
}

static void describe(const struct plan *plan, const struct os_work *work, struct spec *spec)
{
    const struct os_operation *operation = work->operation;
    spec_init(spec, &os_probe, work, &plan->options, "os");
    spec_name_add(spec, "%s", os_test_names[operation->test]);
    fields_set_text(spec->params, "test", os_test_names[operation->test]);
    if (operation->pages == PAGES_THP)
        spec_name_add(spec, "huge");
    if (operation->test == OS_FAULT)
        fields_set_text(spec->params, "pages", pages_names[operation->pages]);
    if (work->page_bytes)
        fields_set_count(spec->params, "page_bytes", work->page_bytes);
    if (work->partner.pid)
        fields_set_count(spec->params, "partner_cpu", work->partner_cpu);
    if (operation->test == OS_TIMER)
        fields_set_count(spec->params, "interval_ns", work->interval_ns);
    if (operation->test == OS_TIMER && work->interval_ns != DEFAULT_INTERVAL_NS)
        spec_name_add(spec, "interval=%gus", (double)work->interval_ns / 1e3);
    spec->seconds = operation->seconds * plan->time_scale;
    spec->samples = plan->bench->round ? 1 : SAMPLES;
    spec->warmup_s = WARMUP_SHARE * fmin(spec->seconds, 1);
    /* Being preempted is what jitter measures, and how a child on the same CPU gets to run. */
    spec->shares_cpu_on_purpose = operation->test != OS_SYSCALL && operation->test != OS_GETTIME &&
                                  operation->test != OS_FAULT;
}

static void set_up(struct plan *plan, const struct os_operation *operation, struct os_work *work)
{
    struct error obstacle = {0};
    work->operation = operation;
    work->partner_cpu = operation->test == OS_WAKEUP ? plan->other_cpu : plan->cpu;
    work->interval_ns =
        plan->settings->interval_ns ? plan->settings->interval_ns : DEFAULT_INTERVAL_NS;
    int status = 0;
    if (operation->test == OS_WAKEUP && plan->other_cpu == plan->cpu)
        status = error_set(&obstacle, ERR_INPUT, "it needs two CPUs, and only CPU %u may be used",
                           plan->cpu);
    else if (operation->open)
        status = operation->open(work, &obstacle);
    struct spec *spec = &plan->specs[plan->spec_count];
    describe(plan, work, spec);
    if (status == 0) {
        plan->spec_count++;
        return;
    }
    bench_add_skipped(plan->bench, spec, &os_latency, obstacle.message);
    spec_free(spec);
}

int os_run(struct bench *bench, const struct run_options *options,
           const struct os_settings *settings, struct error *err)
{
    struct plan plan = {bench, *options, settings, time_scale(settings, options->timeout_s)};
    plan.options.timeout_s = 0;
    if (choose_cpus(&plan, err) < 0)
        return -1;
    plan.works = alloc_zeroed(OPERATION_COUNT, sizeof *plan.works);
    for (size_t i = 0; i < OPERATION_COUNT; i++)
        if (is_chosen(settings, &operations[i]))
            set_up(&plan, &operations[i], &plan.works[i]);
    int status = plan.spec_count ? runner_run(bench, plan.specs, plan.spec_count, err) : 0;
    for (size_t i = 0; i < plan.spec_count; i++) {
        if (plan.specs[i].result)
            os_explain(plan.specs[i].result, plan.specs[i].config, bench->document->machine);
        spec_free(&plan.specs[i]);
    }
    for (size_t i = 0; i < OPERATION_COUNT; i++) {
        partner_stop(&plan.works[i].partner);
        region_free(&plan.works[i].region);
    }
    free(plan.works);
    return status;
}
