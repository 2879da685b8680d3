#include "harness/runner.h"

#include <math.h>
#include <stdlib.h>

#include "harness/noise.h"
#include "harness/samples.h"
#include "harness/team.h"
#include "result/suspension.h"

/* A time limit adds no passes past this many: more would only swell the result. */
#define MAX_ADDED_PASSES 100000

/* A job, and what the runner keeps beside it. */
struct run {
    struct job job;
    struct spec *spec;
    struct placement placement;
    struct team *team;
    struct sample_log log;
    unsigned samples; /* at least this many */
    uint64_t start_ns;
    double seconds, spent_s;
    bool finished;
};

void bench_progress(const struct bench *bench, const char *what, double done)
{
    if (bench->progress)
        bench->progress(what, done);
}

static struct result *result_for(const struct spec *spec, const struct placement *placement)
{
    char *name = spec_full_name(spec);
    struct result *result = result_new(name, spec->probe->name);
    free(name);
    result->workload_version = spec->probe->version;
    json_object_update(result->axis, spec->axis);
    struct id_list cpus = {0};
    for (unsigned i = 0; i < placement->count; i++)
        APPEND(cpus.ids, cpus.count, placement->bindings[i].cpu);
    char *cpu_list = format_id_list(&cpus);
    json_t *shared = json_object();
    fields_set_count(shared, "threads", placement->count);
    fields_set_text(shared, "cpus", cpu_list);
    if (spec->options.affinity)
        fields_set_text(shared, "affinity", spec->options.affinity);
    fields_set_text(shared, "pages", pages_names[pages_resolve(spec->options.pages)]);
    fields_set_count(shared, "seed", spec->options.seed);
    json_object_update(result->params, spec->params);
    json_object_update_missing(result->params, shared);
    json_decref(shared);
    free(cpu_list);
    free(cpus.ids);
    return result;
}

static void decide_sampling(struct run *run, unsigned counter_passes)
{
    const struct spec *spec = run->spec;
    run->seconds = spec->options.timeout_s > 0 ? spec->options.timeout_s : spec->seconds;
    run->samples = spec->options.repeat ? spec->options.repeat : spec->samples;
    if (run->samples < counter_passes)
        run->samples = counter_passes;
}

static int run_setup(struct run *run, struct error *err)
{
    struct assignment setup = {.end_phase = run->log.setup_count};
    if (!setup.end_phase || interrupted())
        return 0;
    if (team_run(run->team, &setup, err) < 0)
        return -1;
    if (!interrupted())
        samples_add_setup(&run->log, &setup);
    return 0;
}

/* Keeps the threads of these runs off each other's CPUs. */
static int place(const struct bench *bench, struct run *runs, size_t count, struct error *err)
{
    struct placement_request *requests = alloc_zeroed(count, sizeof *requests);
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        const struct spec *spec = runs[i].spec;
        requests[i] =
            (struct placement_request){&spec->options, spec_thread_count(spec), &runs[i].placement};
        if (requests[i].threads <= spec->load_threads)
            status = error_set(err, ERR_INPUT, "%s needs at least %u threads", spec->name,
                               spec->load_threads + 1);
    }
    if (status == 0)
        status = placement_plan_together(&bench->topology, requests, count, err);
    free(requests);
    return status < 0 ? -1 : topology_check_real(&bench->topology, err);
}

static int start(struct bench *bench, struct run *run, struct error *err)
{
    const struct spec *spec = run->spec;
    struct job *job = &run->job;
    run->start_ns = clock_ns();
    job->spec = spec;
    job->config = spec->config;
    job->topology = &bench->topology;
    job->total.job = job;
    job->result = result_for(spec, &run->placement);
    run->team = team_new(job, &run->placement, bench->counters);
    samples_open(&run->log, job, bench->counters, bench->timeline);
    /* Once the first round has counted every group, a later one takes no samples for their sake. */
    decide_sampling(run, bench_repeats(bench) ? 1 : counter_plan_passes(bench->counters));
    bench_progress(bench, job->result->name, NAN);
    if (spec->probe->prepare && spec->probe->prepare(job, err) < 0)
        return -1;
    if (interrupted())
        return 0;
    return team_start(run->team, err) < 0 ? -1 : run_setup(run, err);
}

static uint64_t whole_ns(double seconds)
{
    return (uint64_t)ceil(seconds * 1e9);
}

static struct assignment assignment_for(const struct run *run, unsigned counter_passes,
                                        bool warms_up)
{
    const struct spec *spec = run->spec;
    struct assignment assignment = {
        run->log.setup_count, run->log.phase_count, .count = spec->count,
        .pass = run->job.sample_index % counter_passes, .warms_up = warms_up};
    if (warms_up && spec->sampling != SAMPLE_PASS) {
        assignment.duration_ns = whole_ns(spec->warmup_s);
        assignment.count = 0;
    } else if (spec->sampling == SAMPLE_TIMED) {
        assignment.duration_ns = whole_ns(run->seconds / run->samples);
    } else if (spec->sampling == SAMPLE_SLICED) {
        assignment.duration_ns = whole_ns(run->seconds);
        assignment.slices = run->samples;
    }
    return assignment;
}

static int warm_up(struct run *run, struct error *err)
{
    if (run->spec->warmup_s <= 0)
        return 0;
    run->job.warming_up = true;
    struct assignment assignment = assignment_for(run, 1, true);
    int status = team_run(run->team, &assignment, err);
    run->job.warming_up = false;
    return status;
}

static bool did_work(const struct job *job)
{
    for (unsigned i = 0; i < job->worker_count; i++)
        if (job->workers[i].role == ROLE_MEASURED && job->workers[i].tally.ops)
            return true;
    return false;
}

static bool has_enough(const struct run *run)
{
    unsigned taken = run->job.sample_index;
    if (run->spec->sampling == SAMPLE_PASS && run->spent_s < run->seconds &&
        taken < MAX_ADDED_PASSES)
        return false;
    return run->spec->sampling == SAMPLE_SLICED || taken >= run->samples;
}

static int take_sample(struct bench *bench, struct run *run, struct error *err)
{
    const struct spec *spec = run->spec;
    struct assignment assignment = assignment_for(run, counter_plan_passes(bench->counters), false);
    uint64_t start_ns = clock_ns();
    int status = team_run(run->team, &assignment, err);
    run->spent_s += (double)(clock_ns() - start_ns) / 1e9;
    bool whole = status == 0 && !interrupted();
    /* A rate holds for however long it was measured. Part of a pass is worth nothing. */
    if (spec->sampling == SAMPLE_SLICED && (whole || did_work(&run->job)))
        samples_add_slices(&run->log);
    else if (whole || (spec->sampling == SAMPLE_TIMED && status == 0 &&
                       !spec->probe->phases[1].name && did_work(&run->job)))
        samples_add(&run->log, &assignment);
    if (whole && spec->probe->verify)
        spec->probe->verify(&run->job, run->job.result);
    run->finished = whole && has_enough(run);
    return status;
}

static double share_done(const struct run *runs, size_t count)
{
    double done = 0;
    for (size_t i = 0; i < count; i++)
        done +=
            fmin((double)runs[i].job.sample_index / runs[i].samples,
                 runs[i].seconds > 0 && !runs[i].finished ? runs[i].spent_s / runs[i].seconds : 1);
    return done / (double)count;
}

/* Each round starts one job later, so that none always runs in the wake of the same other one. */
static int take_samples(struct bench *bench, struct run *runs, size_t count, struct error *err)
{
    for (size_t round = 0, left = count; left; round++)
        for (size_t turn = 0; turn < count; turn++) {
            struct run *run = &runs[(round + turn) % count];
            if (interrupted())
                return 0;
            if (run->finished)
                continue;
            bench_progress(bench, run->job.result->name, share_done(runs, count));
            if ((round == 0 && warm_up(run, err) < 0) ||
                (!interrupted() && take_sample(bench, run, err) < 0))
                return -1;
            left -= run->finished;
        }
    return 0;
}

/* The threads go from their delay to their warm-up and on to the sample by themselves, since each
 * job has its own times for these. */
static int take_samples_together(struct bench *bench, struct run *runs, size_t count,
                                 struct error *err)
{
    if (interrupted())
        return 0;
    struct assignment(*steps)[2] = alloc_zeroed(count, sizeof *steps);
    bool cut_short = false;
    for (size_t i = 0; i < count; i++) {
        team_link(runs[i].team, runs[(i + 1) % count].team);
        cut_short |= runs[i].spec->ends_others;
    }
    uint64_t start_ns = clock_ns();
    for (size_t i = 0; i < count; i++) {
        steps[i][0] = assignment_for(&runs[i], 1, true);
        steps[i][1] = assignment_for(&runs[i], counter_plan_passes(bench->counters), false);
        steps[i][0].then = &steps[i][1];
        struct assignment *first = &steps[i][runs[i].spec->warmup_s > 0 ? 0 : 1];
        first->start_ns = start_ns + whole_ns(runs[i].spec->delay_s);
        team_begin(runs[i].team, first);
    }
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        struct error later;
        if (team_await(runs[i].team, status < 0 ? &later : err) < 0)
            status = -1;
    }
    for (size_t i = 0; i < count; i++) {
        runs[i].finished = status == 0 && !interrupted();
        if (did_work(&runs[i].job) || (runs[i].finished && !cut_short))
            samples_add_slices(&runs[i].log);
    }
    free(steps);
    return status;
}

/* `failure` is the error that ended the run, or NULL. */
static int conclude(struct bench *bench, struct run *run, const struct noise *noise,
                    const struct error *failure, struct error *err)
{
    struct job *job = &run->job;
    if (!job->sample_index)
        return 0;
    job->result->partial = !run->finished;
    if (failure && !run->finished)
        result_fail(job->result, "%s", failure->message);
    samples_summarise(&run->log);
    const struct probe *probe = run->spec->probe;
    int status = probe->finish ? probe->finish(job, job->result, err) : 0;
    if (status < 0)
        result_fail(job->result, "%s", err->message);
    warn_if_suspended(job->result, run->start_ns);
    noise_warn(noise, job, &run->placement);
    result_name_counters(job->result, "it was not counted");
    document_append(bench->document, job->result);
    run->spec->result = job->result;
    return status;
}

static void release(struct run *run)
{
    if (run->team) {
        team_stop(run->team);
        if (run->spec->probe->release)
            run->spec->probe->release(&run->job);
        team_free(run->team);
    }
    if (!run->spec->result)
        result_free(run->job.result);
    samples_close(&run->log);
    placement_free(&run->placement);
}

static int run_specs(struct bench *bench, struct spec *specs, size_t count, bool together,
                     struct error *err)
{
    struct run *runs = alloc_isolated(count, sizeof *runs);
    for (size_t i = 0; i < count; i++) {
        runs[i].spec = &specs[i];
        specs[i].result = NULL;
    }
    int status = together ? place(bench, runs, count, err) : 0;
    for (size_t i = 0; i < count && status == 0 && !interrupted(); i++)
        status = !together && place(bench, &runs[i], 1, err) < 0 ? -1 : start(bench, &runs[i], err);
    struct noise noise;
    noise_begin(&noise);
    if (status == 0)
        status = (together ? take_samples_together : take_samples)(bench, runs, count, err);
    noise_end(&noise);
    const struct error *failure = status < 0 ? err : NULL;
    for (size_t i = 0; i < count; i++) {
        struct error later;
        if (conclude(bench, &runs[i], &noise, failure, status < 0 ? &later : err) < 0)
            status = -1;
    }
    for (size_t i = count; i--;)
        release(&runs[i]);
    noise_free(&noise);
    free(runs);
    return status;
}

int runner_run(struct bench *bench, struct spec *specs, size_t count, struct error *err)
{
    return run_specs(bench, specs, count, false, err);
}

int runner_run_together(struct bench *bench, struct spec *specs, size_t count, struct error *err)
{
    return run_specs(bench, specs, count, true, err);
}

void bench_discard(struct bench *bench, struct spec *spec)
{
    for (size_t i = 0; i < bench->document->result_count; i++)
        if (bench->document->results[i] == spec->result) {
            result_free(document_take(bench->document, i));
            break;
        }
    spec->result = NULL;
}

struct result *bench_add_derived(struct bench *bench, const struct probe *probe, const char *name)
{
    struct result *result = document_add(bench->document, name, probe->name);
    result->workload_version = probe->version;
    fields_set_text(result->extra, "role", "summary");
    result_name_counters(result, "this result is worked out from others, which hold the counters");
    return result;
}

void bench_add_skipped(struct bench *bench, const struct spec *spec, const struct metric *metric,
                       const char *reason)
{
    char *name = spec_full_name(spec);
    struct result *result = document_add(bench->document, name, spec->probe->name);
    free(name);
    result->workload_version = spec->probe->version;
    json_object_update(result->params, spec->params);
    fields_set_text(result->extra, "skipped", reason);
    numbers_unavailable(&result->metrics, metric, "%s", reason);
    result_name_counters(result, "the test was skipped");
}
