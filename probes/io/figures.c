/* From a run's records to the named numbers, histograms and series of its result. */
#include "probes/io/probe.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
#define SHORTEST_ROW_S 0.5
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
    for (size_t i = 0, last = false; !last && i < seconds->capacity; i++) {
        struct second second = seconds->items[i];
        last = run_s - (double)(i + 1) < SHORTEST_ROW_S;
        if (last && i + 1 < seconds->capacity)
            second_merge(&second, &seconds->items[i + 1]);
        double end = last ? run_s : (double)(i + 1), length = end - (double)i;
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
    bool commits = workload->writes && workload->settings.sync != IO_SYNC_NONE;
    bool flushes = commits && settings_flush(&workload->settings);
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

void figures_finish(const struct io_run *run, const struct storage_usage *usage,
                    struct result *result)
{
    const struct record *total = run->total;
    const struct io_settings *settings = &run->workload->settings;
    double seconds = (double)(total->end_ns - total->start_ns) / 1e9;
    struct histogram *all = alloc_zeroed(1, sizeof *all);
    histogram_merge(all, &total->timings[TIMING_READ]);
    histogram_merge(all,
                    &total->timings[settings->sync == IO_SYNC_NONE ? TIMING_WRITE : TIMING_COMMIT]);

    add_rates(result, "", all->count, total->bytes[OP_READ] + total->bytes[OP_WRITE], seconds);
    add_latency(result, "", all);
    for (size_t i = 0; all->count >= FEWEST_IOS_FOR_INTERVAL && i < result->metrics.count; i++)
        add_interval(result->metrics.items[i]);
    set_figure(result, "", &cpu_per_io,
               (double)(total->process_cpu_at_end_ns - total->process_cpu_at_start_ns) /
                   (double)all->count);
    set_figure(result, "", &run_time, seconds);
    if (!settings_paced(settings))
        quantity_store(result, &result->metrics, &depth,
                       quantity_scaled(quantity_product(quantity_of(result, iops.name),
                                                        quantity_of(result, mean.name)),
                                       1e-9));
    add_kinds(result, run, seconds);
    if (settings->engine != IO_ENGINE_NULL)
        add_device(result, usage, seconds);
    add_per_second(result, &run->seconds, seconds);
    fields_set_real(result->extra, "started_unix",
                    (double)(total->start_ns + run->workload->session->io_log.wall_offset_ns) /
                        1e9);
    free(all);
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
