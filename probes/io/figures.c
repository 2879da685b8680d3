/* From a run's records to the named numbers, histograms and series of its result. */
#include "probes/io/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/stats.h"
#include "probes/io/settings.h"
#include "result/quantity.h"

/* Rates are of the whole run, not the median of its slices, which would hide a stall. */
static const struct metric iops = {"iops", "1/s", BETTER_HIGHER, AGGREGATE_POOLED, .main = true};
static const struct metric throughput = {"bytes_per_s", "bytes/s", BETTER_HIGHER, AGGREGATE_POOLED};
static const struct metric ios = {"ios", "count", .aggregate = AGGREGATE_SUM};
static const struct metric bytes = {"bytes", "bytes", .aggregate = AGGREGATE_SUM};
static const struct metric mean = {"latency_mean_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED};
static const struct metric maximum = {"latency_max_ns", "ns", BETTER_LOWER, AGGREGATE_MAX};
static const struct metric run_time = {"time_s", "s", .aggregate = AGGREGATE_SUM};
static const struct metric cpu_per_io = {"cpu_ns_per_io", "ns",
                                         BETTER_LOWER,    AGGREGATE_POOLED,
                                         SOURCE_DERIVED,  "the process's CPU time / I/Os"};
static const struct metric thread_cpu_per_io = {
    "cpu_ns_per_io",
    "ns",
    BETTER_LOWER,
    AGGREGATE_POOLED,
    SOURCE_DERIVED,
    "the CPU time of the job's own threads / I/Os, without io_uring's helper threads"};
static const struct metric restarts = {"restarts", "count", .aggregate = AGGREGATE_SUM};
static const struct metric end_sync = {"end_sync_s", "s", BETTER_LOWER, AGGREGATE_MAX};
static const struct metric depth = {"depth_mean", "ratio", .aggregate = AGGREGATE_POOLED,
                                    SOURCE_DERIVED, "IOPS times mean latency, over all threads"};
static const struct metric device_depth = {"device_depth_mean", "ratio",
                                           .aggregate = AGGREGATE_POOLED, SOURCE_DERIVED,
                                           "the disk's time in queue over the run's time"};
static const struct metric device_read = {"device_read_bytes", "bytes", .aggregate = AGGREGATE_SUM};
static const struct metric device_written = {"device_written_bytes", "bytes",
                                             .aggregate = AGGREGATE_SUM};

static const struct percentile {
    struct metric metric;
    double share;
} percentiles[] = {
    {{"latency_p50_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED, .main = true}, 0.5},
    {{"latency_p90_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED}, 0.9},
    {{"latency_p99_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED}, 0.99},
    {{"latency_p999_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED}, 0.999},
    {{"latency_p9999_ns", "ns", BETTER_LOWER, AGGREGATE_POOLED}, 0.9999},
};

/* A last piece of a second that is shorter than this joins the second before it. */
#define SHORTEST_ROW_SHARE 0.5
#define MOST_WARM_UP_SHARE 0.05
#define FEWEST_SLICES_FOR_INTERVAL 6
/* With fewer, slices differ mainly in where their edges happen to fall. */
#define FEWEST_IOS_FOR_INTERVAL 1000

void figures_of_slice(const struct sample *slice, struct numbers *metrics)
{
    const struct tally *tally = &slice->tally;
    numbers_sample(metrics, &iops, (double)tally->ops * 1e9 / slice->wall_ns);
    numbers_sample(metrics, &throughput, (double)tally->bytes * 1e9 / slice->wall_ns);
    numbers_sample(metrics, &mean, (double)tally->extra[TALLY_LATENCY_NS] / (double)tally->ops);
}

/* Student's interval for the mean of the slices, set around the pooled value. */
static void add_interval(struct number *number)
{
    size_t count = number->sample_count;
    if (count < FEWEST_SLICES_FOR_INTERVAL || !number_available(number))
        return;
    double freedom = (double)count - 1, t = 1.96 + 2.37 / freedom + 3.4 / (freedom * freedom);
    double half = t * stats_deviation(number->samples, count) / sqrt((double)count);
    number->has_interval = true;
    number->ci95[0] = fmax(0, number->value - half);
    number->ci95[1] = number->value + half;
}

/* Under a prefix, such as "read_", nothing is a main metric. */
static void set_figure(struct result *result, const char *prefix, const struct metric *metric,
                       double value)
{
    struct label name = label_printf("%s%s", prefix, metric->name);
    struct metric named = *metric;
    named.name = name.s;
    named.main = metric->main && !*prefix;
    if (isfinite(value))
        numbers_set(&result->metrics, &named, value);
    else
        numbers_unavailable(&result->metrics, &named, "no such I/O completed");
}

static void add_rates(struct result *result, const char *prefix, uint64_t count, uint64_t moved,
                      double seconds)
{
    set_figure(result, prefix, &iops, (double)count / seconds);
    set_figure(result, prefix, &throughput, (double)moved / seconds);
    set_figure(result, prefix, &ios, (double)count);
    set_figure(result, prefix, &bytes, (double)moved);
}

static void add_latency(struct result *result, const char *prefix, const struct histogram *timing)
{
    set_figure(result, prefix, &mean, (double)timing->sum / (double)timing->count);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        set_figure(result, prefix, &percentiles[i].metric,
                   histogram_quantile(timing, percentiles[i].share));
    set_figure(result, prefix, &maximum, timing->count ? (double)timing->max : NAN);

    struct series *series = series_add(&result->histograms, label_printf("%slatency", prefix).s);
    series_add_column(series, "latency_ns", "ns", SOURCE_MEASURED);
    series_add_column(series, "count", "count", SOURCE_MEASURED);
    for (unsigned i = 0; i < HISTOGRAM_BUCKETS; i++)
        if (timing->buckets[i])
            series_add_row(series,
                           (double[]){histogram_bucket_middle(i), (double)timing->buckets[i]});
}

static void add_per_second(struct result *result, const struct seconds *seconds, double run_s)
{
    struct series *series = series_add(&result->series, "per_second");
    series_add_column(series, "time_s", "s", SOURCE_MEASURED);
    series_add_column(series, "iops", "1/s", SOURCE_MEASURED);
    series_add_column(series, "read_bytes_per_s", "bytes/s", SOURCE_MEASURED);
    series_add_column(series, "write_bytes_per_s", "bytes/s", SOURCE_MEASURED);
    series_add_column(series, "latency_mean_ns", "ns", SOURCE_MEASURED);
    series_add_column(series, "latency_max_ns", "ns", SOURCE_MEASURED);
    double width = (double)seconds->width;
    for (size_t i = 0, last = false; !last && i < seconds->capacity; i++) {
        struct second second = seconds->items[i];
        last = run_s / width - (double)(i + 1) < SHORTEST_ROW_SHARE;
        if (last && i + 1 < seconds->capacity)
            second_merge(&second, &seconds->items[i + 1]);
        double end = last ? run_s : (double)(i + 1) * width, length = end - (double)i * width;
        series_add_row(series, (double[]){end, (double)second.ios / length,
                                          (double)second.bytes[OP_READ] / length,
                                          (double)second.bytes[OP_WRITE] / length,
                                          (double)second.latency_sum_ns / (double)second.ios,
                                          second.ios ? (double)second.latency_max_ns : NAN});
    }
}

static void add_kinds(struct result *result, const struct io_run *run, double seconds)
{
    const struct workload *workload = run->workload;
    const struct histogram *timings = run->total->timings;
    bool commits = workload->writes && settings_commit(&workload->settings);
    bool flushes = workload->writes && settings_flush(&workload->settings);
    bool mixed = workload->reads && workload->writes;
    if (mixed) {
        add_rates(result, "read_", timings[TIMING_READ].count, run->total->bytes[OP_READ], seconds);
        add_latency(result, "read_", &timings[TIMING_READ]);
        add_rates(result, "write_", timings[commits ? TIMING_COMMIT : TIMING_WRITE].count,
                  run->total->bytes[OP_WRITE], seconds);
    }
    if (mixed || flushes)
        add_latency(result, "write_", &timings[commits && !flushes ? TIMING_COMMIT : TIMING_WRITE]);
    if (flushes)
        add_latency(result, "flush_", &timings[TIMING_FLUSH]);
    if (commits)
        add_latency(result, "commit_", &timings[TIMING_COMMIT]);
}

static void add_device(struct result *result, const struct storage_usage *usage, double seconds)
{
    const struct metric *metrics[] = {&device_read, &device_written, &device_depth};
    const double values[] = {(double)usage->disks.read_bytes, (double)usage->disks.written_bytes,
                             usage->disks.queue_ms / 1e3 / seconds};
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        if (usage->disks_known)
            numbers_set(&result->metrics, metrics[i], values[i]);
        else
            numbers_unavailable(&result->metrics, metrics[i],
                                "the kernel shows no statistics of a disk under the target");
}

/* The latency of whole writes, which ends when they are durable if the settings wait for that. */
static const struct histogram *write_timing(const struct io_run *run)
{
    return &run->total
                ->timings[settings_commit(&run->workload->settings) ? TIMING_COMMIT : TIMING_WRITE];
}

static uint64_t process_cpu_of(const struct record *record)
{
    return record->process_cpu_at_end_ns - record->process_cpu_at_start_ns;
}

void figures_finish(const struct io_run *run, struct result *result)
{
    const struct record *total = run->total;
    const struct io_settings *settings = &run->workload->settings;
    double seconds = (double)(total->end_ns - total->start_ns) / 1e9;
    struct histogram *all = alloc_zeroed(1, sizeof *all);
    histogram_merge(all, &total->timings[TIMING_READ]);
    histogram_merge(all, write_timing(run));

    add_rates(result, "", all->count, total->bytes[OP_READ] + total->bytes[OP_WRITE], seconds);
    add_latency(result, "", all);
    for (size_t i = 0; all->count >= FEWEST_IOS_FOR_INTERVAL && i < result->metrics.count; i++)
        add_interval(result->metrics.items[i]);
    set_figure(result, "", run->has_company ? &thread_cpu_per_io : &cpu_per_io,
               (double)(run->has_company ? total->load.cpu_ns : process_cpu_of(total)) /
                   (double)all->count);
    set_figure(result, "", &run_time, seconds);
    if (!settings_paced(settings))
        quantity_store(result, &result->metrics, &depth,
                       quantity_scaled(quantity_product(quantity_of(result, iops.name),
                                                        quantity_of(result, mean.name)),
                                       1e-9));
    add_kinds(result, run, seconds);
    if (settings->append)
        set_figure(result, "", &restarts, (double)total->restarts);
    if (settings->sync_at_end && run->workload->writes)
        set_figure(result, "", &end_sync, (double)total->end_sync_ns / 1e9);
    if (settings->engine != IO_ENGINE_NULL)
        add_device(result, &run->usage, seconds);
    add_per_second(result, &run->seconds, seconds);
    fields_set_real(result->extra, "started_unix",
                    (double)(total->start_ns + run->workload->session->io_log.wall_offset_ns) /
                        1e9);
    free(all);
}

/* Over the stages of some jobs, each from its first measured I/O to its last. */
struct stage_sums {
    uint64_t wall_ns, process_cpu_ns;
    bool holds_warm_up; /* one job was still warming up for a good part of that time */
};

static void add_stage(struct stage_sums *sums, struct io_run *const *runs, size_t count)
{
    uint64_t start = UINT64_MAX, end = 0, cpu_start = UINT64_MAX, cpu_end = 0, warm = 0;
    for (size_t i = 0; i < count; i++) {
        const struct record *total = runs[i]->total;
        start = smaller(start, total->start_ns);
        end = larger(end, total->end_ns);
        cpu_start = smaller(cpu_start, total->process_cpu_at_start_ns);
        cpu_end = larger(cpu_end, total->process_cpu_at_end_ns);
        if (runs[i]->workload->settings.warmup_s > 0)
            warm = larger(warm, total->start_ns);
    }
    sums->wall_ns += end - start;
    sums->process_cpu_ns += cpu_end - cpu_start;
    sums->holds_warm_up |= (double)excess(warm, start) > MOST_WARM_UP_SHARE * (double)(end - start);
}

static struct stage_sums sum_stages(struct io_run *const *runs, size_t count)
{
    struct stage_sums sums = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && runs[end]->workload->job->stage == runs[first]->workload->job->stage)
            end++;
        add_stage(&sums, runs + first, end - first);
    }
    return sums;
}

void figures_sum(struct io_run *const *runs, size_t count, bool whole, struct result *result)
{
    struct histogram *reads = alloc_zeroed(3, sizeof *reads), *writes = reads + 1, *all = reads + 2;
    uint64_t read_bytes = 0, written_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        histogram_merge(reads, &runs[i]->total->timings[TIMING_READ]);
        histogram_merge(writes, write_timing(runs[i]));
        read_bytes += runs[i]->total->bytes[OP_READ];
        written_bytes += runs[i]->total->bytes[OP_WRITE];
    }
    histogram_merge(all, reads);
    histogram_merge(all, writes);
    struct stage_sums stages = sum_stages(runs, count);
    double seconds = (double)stages.wall_ns / 1e9;

    add_rates(result, "", all->count, read_bytes + written_bytes, seconds);
    add_latency(result, "", all);
    set_figure(result, "", &run_time, seconds);
    if (whole && stages.holds_warm_up)
        numbers_unavailable(&result->metrics, &cpu_per_io,
                            "one job was warming up while another was being measured");
    else if (whole)
        set_figure(result, "", &cpu_per_io, (double)stages.process_cpu_ns / (double)all->count);
    if (reads->count && writes->count) {
        add_rates(result, "read_", reads->count, read_bytes, seconds);
        add_latency(result, "read_", reads);
        add_rates(result, "write_", writes->count, written_bytes, seconds);
        add_latency(result, "write_", writes);
    }
    if (stages.holds_warm_up)
        result_warn(result, "uneven_warmup",
                    "one job was warming up while another was being measured, so these rates lack "
                    "some I/Os that the targets served; give the jobs the same ramp time");
    /* A gate judges the jobs, and would count each change twice if it judged their sum too. */
    for (size_t i = 0; i < result->metrics.count; i++)
        result->metrics.items[i]->main = false;
    free(reads);
}

void figures_against_alone(struct result *result, const struct result *alone)
{
    static const struct {
        const char *of;
        struct metric metric;
    } ratios[] = {
        {"iops",
         {"iops_vs_alone", "ratio", BETTER_HIGHER, AGGREGATE_POOLED, SOURCE_DERIVED,
          "beside the other jobs / alone"}},
        {"latency_p99_ns",
         {"latency_p99_vs_alone", "ratio", BETTER_LOWER, AGGREGATE_POOLED, SOURCE_DERIVED,
          "beside the other jobs / alone"}},
    };
    for (size_t i = 0; i < COUNT_OF(ratios); i++)
        quantity_store(
            result, &result->metrics, &ratios[i].metric,
            quantity_ratio(quantity_of(result, ratios[i].of), quantity_of(alone, ratios[i].of)));
}

static double series_quantile(const struct series *histogram, double share)
{
    const double *counts = histogram->columns[1].values;
    double left = share * stats_sum(counts, histogram->row_count);
    size_t row = 0;
    for (; row + 1 < histogram->row_count && counts[row] < left; row++)
        left -= counts[row];
    return histogram->columns[0].values[row];
}

void figures_pool_tails(struct result *result)
{
    for (size_t i = 0; i < result->histograms.count; i++) {
        const struct series *histogram = result->histograms.items[i];
        int prefix_length = (int)(strlen(histogram->name) - strlen("latency"));
        struct label prefix = label_printf("%.*s", prefix_length, histogram->name);
        for (size_t k = 1; histogram->row_count && k < COUNT_OF(percentiles); k++)
            set_figure(result, prefix.s, &percentiles[k].metric,
                       series_quantile(histogram, percentiles[k].share));
    }
}
