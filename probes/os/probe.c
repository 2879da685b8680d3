/* The probe of mb os: runs one operation, and turns its times into a mean and percentiles. */
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "machine/core_clock.h"
#include "probes/os/work.h"

/* A percentile needs this many operations beyond it, or it is merely one of the worst few. */
#define LEAST_IN_TAIL 3

enum {
    TIMED_NS /* in tally.extra */
};

const struct metric os_latency = {"latency_ns", "ns", BETTER_LOWER, .main = true};
static const struct metric gap_length = {"latency_ns", "ns", BETTER_LOWER};
static const struct metric lost_share = {"lost_share", "percent", BETTER_LOWER, .main = true};
static const struct metric gap_rate = {"gaps_per_s", "1/s", BETTER_LOWER};
static const struct metric median = {"latency_p50_ns", "ns", BETTER_LOWER};
static const struct metric maximum = {"latency_max_ns", "ns", BETTER_LOWER, AGGREGATE_MAX};
static const struct {
    struct metric metric;
    double share;
} tails[] = {
    {{"latency_p99_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED}, 0.99},
    {{"latency_p999_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED}, 0.999},
};

static struct os_work *work_of(const struct job *job)
{
    return (struct os_work *)job->config;
}

void os_record(struct worker *w, struct os_work *work, uint64_t ns)
{
    histogram_add(&work->sample, ns);
    w->tally.extra[TIMED_NS] += ns;
    w->tally.ops++;
}

uint64_t os_record_since(struct worker *w, struct os_work *work, uint64_t start_ns)
{
    uint64_t now = clock_ns();
    os_record(w, work, excess(now - start_ns, work->clock_read_ns));
    return now;
}

/* Some clock sources take microseconds to read, which is as long as the operations themselves. */
static int time_the_clock(struct worker *w, struct error *err)
{
    work_of(w->job)->clock_read_ns = (uint64_t)core_clock_reading_ns();
    return 0;
}

static void clear_sample(struct worker *w)
{
    memset(&work_of(w->job)->sample, 0, sizeof(struct histogram));
}

static int run(struct worker *w, struct error *err)
{
    struct os_work *work = work_of(w->job);
    return work->operation->run(w, work, err);
}

static bool is_timed_singly(const struct os_work *work)
{
    return work->operation->test != OS_SYSCALL && work->operation->test != OS_GETTIME;
}

static void report(const struct sample *sample, struct numbers *metrics)
{
    struct os_work *work = work_of(sample->job);
    double ops = (double)sample->tally.ops, timed_ns = (double)sample->tally.extra[TIMED_NS];
    if (!is_timed_singly(work)) {
        numbers_sample(metrics, &os_latency, sample->thread_ns / ops);
        return;
    }
    if (work->operation->test == OS_JITTER) {
        numbers_sample(metrics, &lost_share, 100 * timed_ns / sample->thread_ns);
        numbers_sample(metrics, &gap_rate, 1e9 * ops / sample->thread_ns);
    }
    numbers_sample(metrics, work->operation->test == OS_JITTER ? &gap_length : &os_latency,
                   timed_ns / ops);
    numbers_sample(metrics, &median, histogram_quantile(&work->sample, 0.5));
    histogram_merge(&work->whole, &work->sample);
}

static void add_distribution(struct result *result, const struct histogram *whole)
{
    for (size_t i = 0; i < COUNT_OF(tails); i++) {
        double needed = round(LEAST_IN_TAIL / (1 - tails[i].share));
        if ((double)whole->count >= needed)
            numbers_set(&result->metrics, &tails[i].metric,
                        histogram_quantile(whole, tails[i].share));
        else
            numbers_unavailable(&result->metrics, &tails[i].metric,
                                "it needs %.0f timings; raise --timeout", needed);
    }
    numbers_set(&result->metrics, &maximum, histogram_quantile(whole, 1));
    struct series *series = series_add(&result->histograms, "latency");
    series_add_column(series, "latency_ns", "ns", SOURCE_MEASURED);
    series_add_column(series, "count", "count", SOURCE_MEASURED);
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        if (whole->buckets[i])
            series_add_row(series,
                           (double[]){histogram_bucket_middle(i), (double)whole->buckets[i]});
}

static int finish(const struct job *job, struct result *result, struct error *err)
{
    const struct os_work *work = work_of(job);
    if (!work->page_bytes)
        json_object_del(result->params, "pages");
    if (is_timed_singly(work))
        add_distribution(result, &work->whole);
    if (work->operation->test == OS_JITTER && !work->whole.count)
        numbers_unavailable(&result->metrics, &gap_length, "the thread was never interrupted");
    if (work->huge_pages_denied)
        result_warn(result, "few_huge_pages",
                    "%s of the faults got a small page, and are left out; memory is too "
                    "fragmented to supply huge ones",
                    format_grouped(work->huge_pages_denied).s);
    return 0;
}

const struct probe os_probe = {
    .name = "os",
    .version = 1,
    .op_name = "op",
    .phases = (const struct phase[]){{"run", run}, {0}},
    .sleeps = true,
    .attach = time_the_clock,
    .reset = clear_sample,
    .report = report,
    .finish = finish,
};
