/* fio's JSON, with or without the histograms of json+. Its figures take the names that mb io uses.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "base/units.h"
#include "import/importer.h"

/* Where the importer remembers the last report. No result has this key, which lacks a newline. */
#define LAST_REPORT "fio"
#define FEWEST_WINDOWS 3
#define SHORTEST_MS_FOR_CPU_TIME 100

static const struct metric iops = {"iops", "1/s", BETTER_HIGHER, .main = true};
static const struct metric io_count = {"ios", "count"}, bytes = {"bytes", "bytes"};
static const struct metric run_time = {"time_s", "s"};
static const struct metric mean = {"latency_mean_ns", "ns", BETTER_LOWER};
static const struct metric maximum = {"latency_max_ns", "ns", BETTER_LOWER};
static const struct metric cpu_per_io = {
    "cpu_ns_per_io", "ns", BETTER_LOWER, .source = SOURCE_DERIVED,
    .method = "fio's share of a CPU times its run time / I/Os"};

static const struct {
    const char *name;
    double percent;
} percentiles[] = {{"latency_p50_ns", 50},
                   {"latency_p90_ns", 90},
                   {"latency_p99_ns", 99},
                   {"latency_p999_ns", 99.9},
                   {"latency_p9999_ns", 99.99}};

struct report {
    const json_t *root;
    json_t *name_uses; /* without group_reporting, each of a job's threads has an entry */
    bool replaces_last;
};

struct job {
    struct importer *importer;
    struct result *result;
    const json_t *fields;
};

/* Those of one direction, or the sum of several. */
struct totals {
    double iops, iops_margin, bytes_per_s, ios, bytes, seconds;
    double latency_sum_ns, latency_max_ns;
};

struct bin {
    double ns, count;
};

struct bins {
    struct bin *items;
    size_t count;
};

/* The figure is kept with its range, if `low` is above zero. */
static void add(const struct job *job, const char *prefix, struct metric metric, double value,
                double low, double high)
{
    struct label name = label_printf("%s%s", prefix, metric.name);
    metric.name = name.s;
    importer_summary(job->importer, job->result, &metric, value, low, high);
}

/* Before version 3, fio gave latencies in microseconds, under names without a unit. */
static const json_t *latency_of(const json_t *direction, const char *kind, double *unit_ns)
{
    const json_t *latency = json_object_get(direction, label_printf("%s_ns", kind).s);
    *unit_ns = latency ? 1 : 1000;
    return latency ? latency : json_object_get(direction, kind);
}

/* NaN if fio did not print it. */
static double percentile_of(const json_t *latency, double percent)
{
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(latency, "percentile"), key, value)
        if (fabs(log_number(key) - percent) < 1e-4 && json_number_value(value) > 0)
            return json_number_value(value);
    return NAN;
}

/* Half of the 95% interval of the IOPS, from their spread over fio's windows of half a second. In a
 * group, that spread is of one thread, and the threads are taken to rise and fall together. */
static double iops_margin(const struct job *job, const json_t *direction)
{
    double ms = fields_real(direction, "runtime", NAN);
    double threads = fmax(1, round(fields_real(job->fields, "job_runtime", ms) / ms));
    double windows = fields_real(direction, "iops_samples", 0) / threads, freedom = windows - 1;
    if (!(windows >= FEWEST_WINDOWS))
        return NAN;
    double student = 1.96 + 2.37 / freedom + 4.6 / (freedom * freedom);
    return student * threads * fields_real(direction, "iops_stddev", NAN) / sqrt(windows);
}

static void add_to_totals(struct totals *totals, const struct job *job, const json_t *direction)
{
    double rate = fields_real(direction, "iops", NAN), unit_ns;
    double seconds = fields_real(direction, "runtime", NAN) / 1e3;
    double ios = fields_real(direction, "total_ios", round(rate * seconds));
    const json_t *latency = latency_of(direction, "lat", &unit_ns);
    double mean_ns = fields_real(latency, "mean", 0) * unit_ns;
    totals->iops += rate;
    totals->iops_margin += iops_margin(job, direction);
    totals->bytes_per_s +=
        fields_real(direction, "bw_bytes", fields_real(direction, "bw", NAN) * KIB);
    totals->ios += ios;
    /* Until io_kbytes appeared, io_bytes counted KiB. */
    totals->bytes += fields_real(direction, "io_bytes", NAN) *
                     (json_object_get(direction, "io_kbytes") ? 1 : KIB);
    totals->seconds = fmax(totals->seconds, seconds);
    /* With gtod_reduce or disable_lat, fio prints zeros. */
    totals->latency_sum_ns += mean_ns > 0 ? mean_ns * ios : NAN;
    totals->latency_max_ns = fmax(totals->latency_max_ns, fields_real(latency, "max", 0) * unit_ns);
}

static void add_totals(const struct job *job, const char *prefix, const struct totals *totals)
{
    struct metric rate = iops;
    rate.main = !*prefix;
    add(job, prefix, rate, totals->iops, totals->iops - totals->iops_margin,
        totals->iops + totals->iops_margin);
    add(job, prefix, imported_bytes_rate, totals->bytes_per_s, 0, 0);
    add(job, prefix, io_count, totals->ios, 0, 0);
    add(job, prefix, bytes, totals->bytes, 0, 0);
    add(job, prefix, mean, totals->latency_sum_ns / totals->ios, 0, 0);
    if (totals->latency_sum_ns > 0)
        add(job, prefix, maximum, totals->latency_max_ns, 0, 0);
}

static int by_latency(const void *a, const void *b)
{
    double first = ((const struct bin *)a)->ns, second = ((const struct bin *)b)->ns;
    return (first > second) - (first < second);
}

static void collect_bins(struct bins *bins, const json_t *latency)
{
    const char *key;
    json_t *count;
    json_object_foreach (json_object_get(latency, "bins"), key, count)
        if (log_number(key) >= 0 && json_number_value(count) > 0)
            APPEND(bins->items, bins->count,
                   (struct bin){log_number(key), json_number_value(count)});
    if (bins->count)
        qsort(bins->items, bins->count, sizeof *bins->items, by_latency);
}

static double percentile_of_bins(const struct bins *bins, double percent)
{
    double left = 0;
    for (size_t i = 0; i < bins->count; i++)
        left += bins->items[i].count * percent / 100;
    for (size_t i = 0; i < bins->count; i++) {
        left -= bins->items[i].count;
        if (left <= 0)
            return bins->items[i].ns;
    }
    return NAN;
}

static void add_histogram(struct result *result, const char *prefix, const struct bins *bins)
{
    if (!bins->count)
        return;
    struct series *series = series_add(&result->histograms, label_printf("%slatency", prefix).s);
    series_add_column(series, "latency_ns", "ns", SOURCE_MEASURED);
    series_add_column(series, "count", "count", SOURCE_MEASURED);
    for (size_t i = 0; i < bins->count; i++)
        series_add_row(series, (double[]){bins->items[i].ns, bins->items[i].count});
}

/* fio keeps percentiles of the time after submission, and of the whole latency only if asked. The
 * direction's bins, if it has any, are also added to `all`. */
static void add_percentiles(const struct job *job, const char *prefix, const json_t *direction,
                            bool gates, struct bins *all)
{
    double unit_ns;
    const json_t *latency = latency_of(direction, "lat", &unit_ns);
    bool is_whole = json_object_get(latency, "percentile") != NULL;
    if (!is_whole)
        latency = latency_of(direction, "clat", &unit_ns);
    struct bins bins = {0};
    if (unit_ns == 1) { /* The bins of older versions have indexes for names. */
        collect_bins(&bins, latency);
        if (all)
            collect_bins(all, latency);
    }
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        double percent = percentiles[i].percent, value = percentile_of(latency, percent) * unit_ns;
        bool is_median = percent == 50;
        add(job, prefix,
            (struct metric){percentiles[i].name, "ns", BETTER_LOWER, .main = gates && is_median,
                            .method = is_whole ? NULL : "fio's clat, which leaves out submission"},
            isnan(value) ? percentile_of_bins(&bins, percent) : value,
            is_median ? percentile_of(latency, 40) * unit_ns : 0,
            percentile_of(latency, 60) * unit_ns);
    }
    add_histogram(job->result, prefix, &bins);
    free(bins.items);
}

static void add_flushes(const struct job *job)
{
    const json_t *sync = json_object_get(job->fields, "sync");
    const json_t *latency = json_object_get(sync, "lat_ns");
    if (!(fields_real(latency, "mean", 0) > 0))
        return;
    add(job, "flush_", mean, fields_real(latency, "mean", NAN), 0, 0);
    add(job, "flush_", maximum, fields_real(latency, "max", NAN), 0, 0);
    add_percentiles(job, "flush_", sync, true, NULL);
}

/* A job of one direction has plain names. One of several also has each under a prefix. */
static void add_figures(const struct job *job)
{
    static const char *const names[] = {"read", "write", "trim", "mixed"};
    const json_t *directions[COUNT_OF(names)];
    struct label prefixes[COUNT_OF(names)];
    struct totals whole = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const json_t *direction = json_object_get(job->fields, names[i]);
        bool repeats_others = count > 0 && strcmp(names[i], "mixed") == 0;
        if (!(fields_real(direction, "io_bytes", 0) > 0) || repeats_others)
            continue;
        add_to_totals(&whole, job, direction);
        prefixes[count] = label_printf("%s_", names[i]);
        directions[count++] = direction;
        fields_set_text(job->result->params, "mode", count > 1 || i == 3 ? "mix" : names[i]);
    }
    if (count == 0)
        return;
    add_totals(job, "", &whole);
    struct bins all = {0};
    for (size_t i = 0; i < count; i++) {
        struct totals own = {0};
        add_to_totals(&own, job, directions[i]);
        if (count > 1)
            add_totals(job, prefixes[i].s, &own);
        add_percentiles(job, count > 1 ? prefixes[i].s : "", directions[i], true, &all);
    }
    /* Percentiles cannot be combined, but histograms can. */
    for (size_t i = 0; count > 1 && i < COUNT_OF(percentiles); i++)
        add(job, "",
            (struct metric){percentiles[i].name, "ns", BETTER_LOWER, .source = SOURCE_DERIVED,
                            .method = "the sum of fio's histograms of each direction"},
            percentile_of_bins(&all, percentiles[i].percent), 0, 0);
    free(all.items);
    add_flushes(job);
    add(job, "", run_time, whole.seconds, 0, 0);
    double ms = fields_real(job->fields, "job_runtime", 0);
    double percent =
        fields_real(job->fields, "usr_cpu", NAN) + fields_real(job->fields, "sys_cpu", NAN);
    if (ms >= SHORTEST_MS_FOR_CPU_TIME && percent > 0)
        add(job, "", cpu_per_io, percent / 100 * ms * 1e6 / whole.ios, 0, 0);
}

static void add_outcome(const struct job *job)
{
    double cause = fields_real(job->fields, "error", 0);
    double failed = fields_real(job->fields, "total_err", 0);
    if (cause == 0)
        cause = fields_real(job->fields, "first_error", 0);
    const char *words = cause > 0 && cause < 4096 ? strerror((int)cause) : "of an unknown kind";
    if (failed > 0)
        result_fail(job->result, "%.0f of its I/Os failed, the first with error %.0f (%s)", failed,
                    cause, words);
    else if (cause != 0)
        result_fail(job->result, "fio stopped it with error %.0f (%s)", cause, words);
}

static void drop_samples_of(struct numbers *metrics, unsigned process)
{
    for (size_t i = metrics->count; i-- > 0;) {
        struct number *number = metrics->items[i];
        if (number->processes[number->sample_count - 1] == process && --number->sample_count == 0)
            numbers_remove(metrics, number->name);
    }
}

static int read_job(struct importer *importer, const struct report *report, const json_t *fields,
                    struct error *err)
{
    const json_t *root = report->root;
    const char *own_name = fields_text(fields, "jobname", "");
    bool is_of_one_host = strcmp(own_name, "All clients") != 0;
    const char *host = is_of_one_host ? fields_text(fields, "hostname", NULL) : NULL;
    char *name = alloc_printf("%s%s%s", host ? host : "", host ? "/" : "", own_name);
    uint64_t use = fields_count(report->name_uses, name, 0) + 1;
    fields_set_count(report->name_uses, name, use);
    if (use > 1 && *name)
        alloc_append(&name, "#", "%zu", (size_t)use);
    struct job job = {importer, importer_result(importer, NULL, name, err), fields};
    free(name);
    if (!job.result)
        return -1;
    json_t *options = json_object();
    json_object_update(options, json_object_get(root, "global options"));
    json_object_update(options, json_object_get(fields, "job options"));
    fields_set_text(job.result->params, "job", own_name);
    fields_set(job.result->params, "fio_options", options);
    fields_set_text(job.result->params, "fio_version", fields_text(root, "fio version", ""));
    series_list_free(&job.result->histograms); /* of an earlier run in the same text */
    if (report->replaces_last)
        drop_samples_of(&job.result->metrics, importer->process - 1);
    add_figures(&job);
    add_outcome(&job);
    return 0;
}

/* With --status-interval, fio prints its totals so far again and again. Had this report's run begun
 * when the last report was printed? `elapsed` is in seconds, rounded up. */
static bool continues_last_report(struct importer *importer, const json_t *root, const json_t *job)
{
    double now = fields_real(root, "timestamp_ms", fields_real(root, "timestamp", NAN) * 1e3) / 1e3;
    double start = now - fields_real(job, "elapsed", NAN);
    const json_t *last = json_object_get(importer->positions, LAST_REPORT);
    double then = fields_real(last, "printed", NAN);
    bool continues =
        start + 1 < then && then <= now && fabs(start - fields_real(last, "start", NAN)) < 1.5;
    fields_set(importer->positions, LAST_REPORT,
               json_pack("{so so}", "printed", json_figure(now), "start", json_figure(start)));
    return continues;
}

static int read_fio(struct importer *importer, const json_t *root, struct error *err)
{
    const json_t *jobs = json_object_get(root, "jobs");
    if (!jobs)
        jobs = json_object_get(root, "client_stats");
    struct report report = {root, json_object(),
                            continues_last_report(importer, root, json_array_get(jobs, 0))};
    importer_date_unix(importer->document, fields_real(root, "timestamp", NAN));
    int status = 0;
    for (size_t i = 0; status == 0 && i < json_array_size(jobs); i++)
        status = read_job(importer, &report, json_array_get(jobs, i), err);
    json_decref(report.name_uses);
    return status;
}

const struct import_format fio_format = {"io", "fio", {"\"fio version\""}, read_fio};
