/* The probe that runs a workload: a stream on each thread, and then the check of what they wrote.
 */
#include "probes/io/probe.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "probes/io/content.h"
#include "probes/io/session.h"

/* 16 MiB of bits. On a larger range a block that was written twice is read back twice. */
#define MAX_SEEN_BLOCKS (UINT64_C(1) << 27)
/* Version 1 wrote nearly the same block again and again. Runs that only read, or that write stamps,
 * do the work that they always did, so they can still be compared with earlier results. */
#define VERSION_OF_WRITES 2
/* Of the series per_second: a day for a single load, and an hour for each of perhaps many jobs. */
#define MOST_ROWS (24 * 3600 + 1)
#define MOST_ROWS_OF_A_JOB (3600 + 1)

static struct io_run *run_of(const struct job *job)
{
    return *(struct io_run *const *)job->config;
}

static int attach(struct worker *w, struct error *err)
{
    w->state = alloc_isolated(1, sizeof(struct stream));
    return stream_open(w->state, run_of(w->job), w, err);
}

static void detach(struct worker *w)
{
    stream_close(w->state);
    free(w->state);
}

/* The figures of a warm-up are dropped, but not its errors. */
static void reset(struct worker *w)
{
    struct record *record = &((struct stream *)w->state)->record;
    struct io_run *run = run_of(w->job);
    memset(record, 0, offsetof(struct record, failed_ios));
    memset(record->timings, 0, sizeof record->timings);
    if (w->index == 0)
        run->usage_at_start = storage_usage_now(run->workload->session);
}

static int run_stream(struct worker *w, struct error *err)
{
    return stream_run(w->state, err);
}

/* The fast paths that every thread had. One that the kernel denied to some is left out. */
static void report_features(const struct job *job, struct result *result)
{
    struct queue first = ((const struct stream *)job->workers[0].state)->queue;
    char common[sizeof first.features] = "", *rest = first.features;
    for (const char *feature; (feature = strsep(&rest, ","));) {
        bool everywhere = true;
        for (unsigned i = 1; i < job->worker_count && everywhere; i++) {
            const struct stream *stream = job->workers[i].state;
            everywhere = strstr(stream->queue.features, feature) != NULL;
        }
        size_t used = strlen(common);
        if (everywhere)
            snprintf(common + used, sizeof common - used, "%s%s", used ? "," : "", feature);
    }
    if (*common)
        fields_set_text(result->params, "engine_features", common);
}

static int finish(const struct job *job, struct result *result, struct error *err)
{
    struct io_run *run = run_of(job);
    if (!run->has_company)
        run->usage = storage_usage_since(run->workload->session, &run->usage_at_start);
    for (unsigned i = 0; i < job->worker_count; i++)
        record_merge(run->total, &((const struct stream *)job->workers[i].state)->record);
    if (run->reads_back)
        return 0;

    report_features(job, result);
    fields_set_text(result->params, "pages", pages_names[pages_resolve(run->workload->pages)]);
    if (workload_changes_targets(run->workload) && !run->workload->settings.verify)
        result->workload_version = VERSION_OF_WRITES;
    figures_finish(run, result);
    if (!run->has_company)
        caveats_add(run, NULL, result);
    return 0;
}

static const struct phase phases[] = {{"io", run_stream}, {0}};
const struct probe io_probe = {
    .name = "io",
    .version = 1,
    .op_name = "io",
    .phases = phases,
    .sleeps = true,
    .attach = attach,
    .reset = reset,
    .report = figures_of_slice,
    .finish = finish,
    .detach = detach,
};

static int settle_targets(const struct bench *bench, const struct io_session *session,
                          struct error *err)
{
    bench_progress(bench, "waiting for the writes to reach the device", NAN);
    for (size_t i = 0; i < session->target_count; i++)
        if (settle_target(&session->targets[i], err) < 0)
            return -1;
    return 0;
}

static int read_back(struct bench *bench, const struct run_options *options, struct io_run *run,
                     struct error *err)
{
    uint64_t blocks = run->workload->total_blocks;
    run->reads_back = true;
    run->seen = blocks <= MAX_SEEN_BLOCKS && !run->workload->job
                    ? alloc_zeroed(blocks / 64 + 1, sizeof *run->seen)
                    : NULL;
    struct spec spec;
    spec_init(&spec, &io_probe, &run, options, "reading back what was written");
    spec.sampling = SAMPLE_PASS;
    spec.seconds = spec.options.timeout_s = 0;
    spec.options.repeat = 1;
    int status = runner_run(bench, &spec, 1, err);
    bench_discard(bench, &spec);
    spec_free(&spec);
    free(run->seen);
    return status;
}

static void report_check(const struct io_run *run, struct result *result)
{
    const struct record *total = run->total;
    uint64_t errors = total->failed_ios + total->bad_blocks;
    fields_set_count(result->check, "errors", errors);
    if (run->workload->settings.verify) {
        fields_set_count(result->check, "verified_blocks", total->verified_blocks);
        fields_set_count(result->check, "bad_blocks", total->bad_blocks);
    }
    if (errors == 1)
        result_fail(result, "%s", total->first_error.message);
    else if (errors)
        result_fail(result, "%s errors, of which the first: %s", format_grouped(errors).s,
                    total->first_error.message);
}

static int check_writes(struct bench *bench, const struct run_options *options, struct io_run *run,
                        struct result *result, struct error *err)
{
    const struct workload *workload = run->workload;
    int status = settle_targets(bench, workload->session, err);
    if (status == 0 && workload->settings.verify) {
        status = read_back(bench, options, run, err);
        result->partial |= status < 0 || interrupted();
    }
    if (status == 0)
        return 0;
    run->total->failed_ios++;
    if (run->total->first_error.kind == ERR_NONE)
        run->total->first_error = *err;
    return workload->settings.continue_on_error ? 0 : -1;
}

struct io_run *workload_run_new(const struct workload *workload)
{
    struct io_run *run = alloc_isolated(1, sizeof *run);
    run->workload = workload;
    run->drawn = alloc_zeroed(workload->threads, sizeof *run->drawn);
    run->total = alloc_zeroed(1, sizeof *run->total);
    /* In a mix, a read may overlap a write of its block, so both must agree on the bytes. */
    run->generation =
        workload->reads ? workload->session->fill_generation : content_new_generation();
    seconds_open(&run->seconds, workload->job ? MOST_ROWS_OF_A_JOB : MOST_ROWS);
    return run;
}

void workload_run_free(struct io_run *run)
{
    if (!run)
        return;
    seconds_close(&run->seconds);
    free(run->total);
    free(run->drawn);
    free(run);
}

int workload_run_check(struct bench *bench, const struct run_options *options, struct io_run *run,
                       struct result *result, int status, struct error *err)
{
    if (result && status == 0 && !interrupted() && workload_changes_targets(run->workload))
        status = check_writes(bench, options, run, result, err);
    if (result)
        report_check(run, result);
    return status;
}

int workload_measure(struct bench *bench, const struct run_options *options,
                     const struct workload *workload, struct result **result, struct error *err)
{
    struct io_run *run = workload_run_new(workload);
    struct spec spec;
    workload_describe(workload, &io_probe, &run, options, &spec);
    int status = runner_run(bench, &spec, 1, err);
    *result = spec.result;
    status = workload_run_check(bench, options, run, *result, status, err);
    spec_free(&spec);
    workload_run_free(run);
    return status;
}
