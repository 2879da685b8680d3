/* The plan for a list of jobs. Every job is checked before the first of them writes anything. */
#include "probes/io/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "probes/io/job_files.h"
#include "probes/io/probe.h"
#include "probes/io/settings.h"
#include "result/quantity.h"
#include "result/set.h"

#define MAX_TARGETS_OF_ALL_COPIES 16384

/* Each array has an item for each job. */
struct plan {
    const struct io_jobs *jobs;
    struct job_files files;
    struct workload *workloads;
    struct run_options *options;
    struct io_run **runs;
    struct result **results; /* NULL for a job that has not been measured */
};

static int check_job(const struct io_jobs *jobs, const struct io_job *job, struct error *err)
{
    struct io_settings settings = job->settings;
    for (const struct io_job *other = jobs->items; other < job; other++)
        if (!strcmp(other->name, job->name))
            return error_set(err, ERR_INPUT, "an earlier job has the same name; rename one");
    if (job > jobs->items && job->stage < job[-1].stage)
        return error_set(err, ERR_INPUT, "its stage comes before that of the job above it");
    if (settings.sweep != IO_SWEEP_NONE || settings.pattern == IO_REPLAY || settings.log_path ||
        settings.queue_log_path)
        return error_set(err, ERR_INPUT, "a job cannot sweep, replay a dump or log its I/Os");
    if (job->targets_by_copy && settings.target_count % job_copies(job))
        return error_set(err, ERR_INPUT, "its %zu files cannot be shared out among %u copies",
                         settings.target_count, job_copies(job));
    if (settings.append &&
        (job->start_step_bytes || job->start_share > 0 || job->start_step_share > 0))
        return error_set(err, ERR_INPUT, "it writes at the end of its file, so it takes no offset");
    if (settings.verify && job->start_step_bytes % STAMP_BYTES)
        return error_set(err, ERR_INPUT, "to be verified, its offsets must be multiples of 512");
    if (settings.count > INT64_MAX / job_copies(job))
        return error_set(err, ERR_INPUT, "its number of I/Os is too large");
    if (settings.target_count)
        settings.target_count = job_targets(job);
    return settings_check(&settings, err);
}

int io_jobs_check_settings(const struct io_jobs *jobs, struct error *err)
{
    if (jobs->count == 0 || jobs->count > IO_MAX_JOBS)
        return error_set(err, ERR_INPUT, "there are %zu jobs; there must be from 1 to %d",
                         jobs->count, IO_MAX_JOBS);
    uint64_t copies = 0, targets = 0;
    for (const struct io_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (check_job(jobs, job, err) < 0)
            return error_prefix(err, "job %s", job->name);
        copies += job_copies(job);
        targets += job_copies(job) * job_targets(job);
    }
    if (copies > IO_MAX_COPIES)
        return error_set(err, ERR_INPUT, "the jobs have %s copies in all; the limit is %d",
                         format_grouped(copies).s, IO_MAX_COPIES);
    if (targets > MAX_TARGETS_OF_ALL_COPIES)
        return error_set(err, ERR_INPUT, "the jobs' copies open %s files in all; the limit is %d",
                         format_grouped(targets).s, MAX_TARGETS_OF_ALL_COPIES);
    return 0;
}

static size_t stage_length(const struct io_jobs *jobs, size_t first)
{
    size_t end = first;
    while (end < jobs->count && jobs->items[end].stage == jobs->items[first].stage)
        end++;
    return end - first;
}

/* A workload's count and rate are those of all its threads. */
static int resolve(struct plan *plan, size_t index, const struct run_options *options,
                   struct error *err)
{
    const struct io_job *job = &plan->jobs->items[index];
    struct workload *workload = &plan->workloads[index];
    plan->options[index] = *options;
    plan->options[index].threads = job_copies(job);
    plan->options[index].cpus = job->cpus ? job->cpus : options->cpus;
    workload->job = job;
    workload->settings = workload->asked = job->settings;
    workload->settings.count *= job_copies(job);
    workload->settings.rate *= job_copies(job);
    if (options->timeout_s > 0)
        workload->settings.seconds = options->timeout_s;
    return workload_resolve(workload, &plan->files.sessions[index], &plan->options[index], index,
                            err);
}

/* Close the plan whether or not this fails. */
static int plan_open(struct plan *plan, const struct io_jobs *jobs,
                     const struct run_options *options, struct error *err)
{
    size_t count = jobs->count;
    *plan = (struct plan){jobs, .workloads = alloc_zeroed(count + 1, sizeof *plan->workloads),
                          .options = alloc_zeroed(count + 1, sizeof *plan->options),
                          .runs = alloc_zeroed(count + 1, sizeof(struct io_run *)),
                          .results = alloc_zeroed(count + 1, sizeof(struct result *))};
    if (options->threads || options->affinity)
        return error_set(err, ERR_INPUT,
                         "each job has its own threads, so --threads and --affinity do not apply; "
                         "use numjobs and cpus_allowed, or --cpus");
    if (io_jobs_check_settings(jobs, err) < 0 || job_files_inspect(&plan->files, jobs, err) < 0)
        return -1;
    for (size_t i = 0; i < count; i++)
        if (resolve(plan, i, options, err) < 0)
            return error_prefix(err, "job %s", jobs->items[i].name);
    for (size_t first = 0; first < count; first += stage_length(jobs, first))
        if (buffers_plan_together(plan->workloads + first, stage_length(jobs, first),
                                  options->pages, err) < 0)
            return -1;
    return 0;
}

static void plan_close(struct plan *plan)
{
    for (size_t i = 0; i < plan->jobs->count; i++) {
        workload_run_free(plan->runs[i]);
        workload_free(&plan->workloads[i]);
    }
    job_files_close(&plan->files);
    free(plan->workloads);
    free(plan->options);
    free(plan->runs);
    free(plan->results);
}

/* The runner would refuse a later stage's CPUs only after the earlier stages had written. */
static int check_cpus(const struct plan *plan, const struct topology *topology, struct error *err)
{
    for (size_t i = 0; i < plan->jobs->count; i++) {
        struct placement placement;
        if (placement_plan(topology, &plan->options[i], 1, &placement, err) < 0)
            return error_prefix(err, "job %s", plan->jobs->items[i].name);
        placement_free(&placement);
    }
    return 0;
}

/* Jobs that run at the same time: a stage, or one job alone. */
struct stage {
    struct workload *workloads;
    const struct run_options *options;
    struct io_run **runs;
    struct result **results;
    size_t count;
    bool alone;
};

static void describe_stage(const struct stage *stage, struct spec *specs)
{
    for (size_t i = 0; i < stage->count; i++) {
        const struct workload *workload = &stage->workloads[i];
        stage->runs[i] = workload_run_new(workload);
        stage->runs[i]->has_company = stage->count > 1;
        workload_describe(workload, &io_probe, &stage->runs[i], &stage->options[i], &specs[i]);
        specs[i].delay_s = stage->alone ? 0 : workload->job->delay_s;
        specs[i].ends_others = workload->job->ends_stage && stage->count > 1;
        if (stage->alone) {
            specs[i].placed_by_plan = true;
            spec_name_add(&specs[i], "alone");
            fields_set_bool(specs[i].params, "alone", true);
        }
    }
}

/* The error says what failed, and this adds in which job. */
static void name_failed_job(const struct stage *stage, struct error *err)
{
    for (size_t i = 0; i < stage->count; i++)
        if (!strcmp(stage->runs[i]->total->first_error.message, err->message)) {
            error_record_prefix(err, "job %s", stage->workloads[i].job->name);
            return;
        }
}

static int run_stage(struct bench *bench, const struct stage *stage, struct error *err)
{
    size_t count = stage->count;
    for (size_t i = 0; i < count; i++)
        if (job_files_refresh(stage->workloads[i].session, err) < 0)
            return -1;
    struct spec *specs = alloc_zeroed(count, sizeof *specs);
    struct storage_usage *before = alloc_zeroed(count, sizeof *before);
    describe_stage(stage, specs);
    for (size_t i = 0; i < count; i++)
        before[i] = storage_usage_now(stage->workloads[i].session);
    int status = runner_run_together(bench, specs, count, err);

    for (size_t i = 0; i < count; i++) {
        stage->results[i] = specs[i].result;
        struct company company = {stage->runs, count,
                                  storage_usage_since(stage->workloads[i].session, &before[i])};
        if (specs[i].result && count > 1)
            caveats_add(stage->runs[i], &company, specs[i].result);
    }
    for (size_t i = 0; i < count; i++) {
        status = workload_run_check(bench, &stage->options[i], stage->runs[i], specs[i].result,
                                    status, err);
        spec_free(&specs[i]);
    }
    if (status < 0)
        name_failed_job(stage, err);
    free(before);
    free(specs);
    return status;
}

/* On the same CPUs as in company, since another may be further from the disk or its interrupts; but
 * on other random blocks, since a cache may still hold those. A job that another one may have
 * stopped runs no longer than it did then. */
static int run_alone(struct bench *bench, const struct plan *plan, size_t index, bool cut_short,
                     struct error *err)
{
    struct workload workload = plan->workloads[index];
    struct run_options options = plan->options[index];
    struct io_run *run = NULL;
    struct result *result = NULL;
    options.cpus = fields_text(plan->results[index]->params, "cpus", NULL);
    workload.seed = mix64(workload.seed + IO_MAX_JOBS);
    if (cut_short)
        workload.settings.seconds = numbers_value(&plan->results[index]->metrics, "time_s");
    int status =
        run_stage(bench, &(struct stage){&workload, &options, &run, &result, 1, true}, err);
    if (result && !result->partial)
        figures_against_alone(plan->results[index], result);
    workload_run_free(run);
    return status;
}

static int run_stages(struct bench *bench, struct plan *plan, struct error *err)
{
    const struct io_jobs *jobs = plan->jobs;
    for (size_t first = 0, count; first < jobs->count && !interrupted(); first += count) {
        count = stage_length(jobs, first);
        struct stage stage = {plan->workloads + first, plan->options + first, plan->runs + first,
                              plan->results + first, count};
        if (run_stage(bench, &stage, err) < 0)
            return -1;
        size_t enders = 0;
        for (size_t i = first; i < first + count; i++)
            enders += jobs->items[i].ends_stage;
        for (size_t i = first; jobs->alone && count > 1 && i < first + count && !interrupted(); i++)
            if (plan->results[i] &&
                run_alone(bench, plan, i, enders > jobs->items[i].ends_stage, err) < 0)
                return -1;
    }
    return 0;
}

/* Of the jobs from `first` up to `end`; `group` is 0 for the whole list. */
static void add_summary(struct bench *bench, const struct plan *plan, size_t first, size_t end,
                        unsigned group, bool complete)
{
    struct io_run **runs = alloc_zeroed(end - first, sizeof(struct io_run *));
    size_t count = 0;
    for (size_t i = first; i < end; i++)
        if (plan->results[i])
            runs[count++] = plan->runs[i];
    if (count == 0) {
        free(runs);
        return;
    }
    struct result *result = bench_add_derived(
        bench, &io_probe, group ? label_printf("io/group=%u", group).s : "io/jobs");
    figures_sum(runs, count, !group, result);
    json_t *names = json_array();
    uint64_t errors = 0;
    for (size_t i = first; i < end; i++) {
        const char *name = plan->jobs->items[i].name;
        if (plan->results[i]) {
            json_array_append_new(names, json_text(name));
            result_inherit_warnings(result, plan->results[i]);
            errors += fields_count(plan->results[i]->check, "errors", 0);
            if (!result_ok(plan->results[i]))
                result_fail(result, "it includes job %s, which failed", name);
        } else if (complete) {
            result_warn(result, "job_not_run",
                        "another job ended the stage before job %s had done any measured I/O",
                        name);
        }
    }
    fields_set(result->params, "jobs", names);
    if (group)
        fields_set_count(result->params, "group", group);
    fields_set_count(result->check, "errors", errors);
    result->partial = !complete;
    free(runs);
}

static void add_summaries(struct bench *bench, const struct plan *plan, bool complete)
{
    const struct io_jobs *jobs = plan->jobs;
    for (size_t first = 0, end = 0; first < jobs->count; first = end) {
        unsigned group = jobs->items[first].group;
        while (end < jobs->count && jobs->items[end].group == group)
            end++;
        if (group && end - first > 1 && end - first < jobs->count)
            add_summary(bench, plan, first, end, group, complete);
    }
    add_summary(bench, plan, 0, jobs->count, 0, complete);
}

int io_jobs_run(struct bench *bench, const struct run_options *options, const struct io_jobs *jobs,
                struct error *err)
{
    struct plan plan;
    int status = -1;
    if (plan_open(&plan, jobs, options, err) == 0 &&
        check_cpus(&plan, &bench->topology, err) == 0 &&
        job_files_ready(&plan.files, bench, err) == 0) {
        status = run_stages(bench, &plan, err);
        add_summaries(bench, &plan, status == 0 && !interrupted());
        document_close_set(bench->document, "jobs");
    }
    plan_close(&plan);
    return status;
}

int io_jobs_check(const struct io_jobs *jobs, const struct run_options *options, struct error *err)
{
    struct plan plan;
    struct topology topology = {0};
    bool fine = plan_open(&plan, jobs, options, err) == 0 && topology_load(&topology, err) == 0 &&
                check_cpus(&plan, &topology, err) == 0;
    topology_free(&topology);
    plan_close(&plan);
    return fine ? 0 : -1;
}

int io_jobs_describe(struct bench *bench, const struct run_options *options,
                     const struct io_jobs *jobs, struct error *err)
{
    struct plan plan;
    int status = plan_open(&plan, jobs, options, err);
    for (size_t i = 0; status == 0 && i < jobs->count; i++)
        workload_add_plan(bench, &io_probe, &plan.options[i], &plan.workloads[i]);
    plan_close(&plan);
    return status;
}
