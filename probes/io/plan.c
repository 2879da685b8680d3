/* The plans of mb io. Everything that can be refused is refused before anything is written. */
#include <stdlib.h>

#include "base/random.h"
#include "probes/io/probe.h"
#include "probes/io/settings.h"
#include "probes/io/sweep.h"

struct plan {
    struct io_session session;
    struct workloads workloads;
    bool writes;
};

/* Close the plan whether or not this fails. */
static int plan_open(struct plan *plan, const struct io_settings *settings,
                     const struct run_options *options, struct error *err)
{
    *plan = (struct plan){0};
    if (settings_check(settings, err) < 0 || io_session_inspect(&plan->session, settings, err) < 0)
        return -1;
    sweep_expand(settings, &plan->session, options, &plan->workloads);

    /* The guards run first: a write aimed at a file system is a worse mistake than a wrong size. */
    plan->writes = settings->engine != IO_ENGINE_NULL &&
                   (settings->write_share > 0 || plan->session.trace.writes > 0);
    if (io_session_guard(&plan->session, plan->writes, err) < 0)
        return -1;
    for (size_t i = 0; i < plan->workloads.count; i++)
        if (workload_resolve(&plan->workloads.items[i], &plan->session, options, i, err) < 0)
            return -1;
    return 0;
}

static void plan_close(struct plan *plan)
{
    for (size_t i = 0; i < plan->workloads.count; i++)
        workload_free(&plan->workloads.items[i]);
    free(plan->workloads.items);
    io_session_close(&plan->session);
}

/* A drive's cache or a host's would answer for the blocks that an earlier run on a kept file has
 * just read, so each run on it reads other blocks. */
static void avoid_earlier_blocks(const struct bench *bench, struct workload *workload)
{
    const struct round_info *round = bench->round;
    if (!bench->kept_scratch_fd)
        return;
    workload->seed =
        mix64(mix64(workload->seed + bench->document->result_count) + (round ? round->index : 0));
    workload->start_share = round ? (double)round->index / round->count : 0;
}

static int measure_all(struct bench *bench, const struct run_options *options,
                       const struct workloads *workloads, struct error *err)
{
    struct result **results = alloc_zeroed(workloads->count, sizeof(struct result *));
    int status = 0;
    for (size_t i = 0, first = 0; i < workloads->count && status == 0 && !interrupted(); i++) {
        struct workload *workload = &workloads->items[i];
        avoid_earlier_blocks(bench, workload);
        status = workload_measure(bench, options, workload, &results[i], err);
        if (i + 1 < workloads->count && workload[1].curve == workload->curve)
            continue;
        if (workload->curve && status == 0 && !interrupted())
            sweep_add_knee(bench, options, &workloads->items[first], results + first,
                           i + 1 - first);
        first = i + 1;
    }
    free(results);
    return status;
}

int io_run(struct bench *bench, const struct run_options *options,
           const struct io_settings *settings, struct error *err)
{
    struct plan plan;
    int status = plan_open(&plan, settings, options, err);
    if (status == 0)
        status = io_session_ready(&plan.session, bench, plan.writes, err);
    if (status == 0) {
        status = measure_all(bench, options, &plan.workloads, err);
        struct error later;
        if (io_session_save_logs(&plan.session, status < 0 ? &later : err) < 0)
            status = -1;
    }
    plan_close(&plan);
    return status;
}

int io_check(const struct io_settings *settings, const struct run_options *options,
             struct error *err)
{
    struct plan plan;
    int status = plan_open(&plan, settings, options, err);
    plan_close(&plan);
    return status;
}

int io_describe(struct bench *bench, const struct run_options *options,
                const struct io_settings *settings, struct error *err)
{
    struct plan plan;
    int status = plan_open(&plan, settings, options, err);
    for (size_t i = 0; status == 0 && i < plan.workloads.count; i++)
        workload_add_plan(bench, &io_probe, options, &plan.workloads.items[i]);
    plan_close(&plan);
    return status;
}
