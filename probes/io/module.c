/* The description of mb io. */
#include <stdlib.h>
#include <string.h>

#include "probes/io/command_run.h"
#include "probes/io/view.h"
#include "probes/modules.h"
#include "probes/survey/steps.h"
#include "report/html/views.h"

static const struct metric_description metrics[] = {
    {"iops", "IOPS", "I/Os completed in a second"},
    {"bytes_per_s", "throughput", "Bytes read and written in a second"},
    {"ios", "I/Os", "The I/Os that completed"},
    {"bytes", "bytes", "The bytes that the I/Os moved"},
    {"latency_mean_ns", "mean latency", "The mean time from issuing an I/O to its completion"},
    {"latency_p50_ns", "latency p50", "Half of the I/Os took longer than this"},
    {"latency_p90_ns", "latency p90", "1 I/O in 10 took longer than this"},
    {"latency_p99_ns", "latency p99", "1 I/O in 100 took longer than this"},
    {"latency_p999_ns", "latency p99.9", "1 I/O in 1,000 took longer than this"},
    {"latency_p9999_ns", "latency p99.99", "1 I/O in 10,000 took longer than this"},
    {"latency_max_ns", "longest latency", "The time that the slowest I/O took"},
    {"time_s", "time", "How long the timed run took"},
    {"cpu_ns_per_io", "CPU time for an I/O", "Of this process, in user code and in Linux"},
    {"depth_mean", "mean depth", "The I/Os in flight on average, as mb saw them"},
    {"device_depth_mean", "mean depth at the disk", "The I/Os in flight, as the disk saw them"},
    {"device_read_bytes", "read from the disk", "What the disk read during the run, for anyone"},
    {"device_written_bytes", "written to the disk",
     "What the disk wrote during the run, for anyone"},
    {"restarts", "times emptied", "How often the growing file was full, and was emptied"},
    {"end_sync_s", "last fsync", "The part of the time that the fsync at the end took"},
    {"iops_vs_alone", "IOPS against alone", "IOPS beside the other jobs, divided by IOPS alone"},
    {"latency_p99_vs_alone", "p99 against alone",
     "The p99 latency beside the other jobs, divided by the p99 alone"},
    {"depth", "depth at the knee", "The least queue depth with 90% of the best throughput"},
    {"block_bytes", "block size at the knee",
     "The least block size with 90% of the best throughput"},
    {0},
};
static const char *const prefixes[] = {"read_", "write_", "flush_", "commit_", NULL};

static void mark_knee(struct chart_plot *plot, struct entries summaries,
                      const struct curve_kind *kind, bool alone)
{
    const struct result *knee = NULL;
    for (size_t i = 0; i < summaries.count; i++)
        if (numbers_find(&summaries.items[i].result->metrics, kind->parameter))
            knee = summaries.items[i].result;
    if (!knee || fields_bool(knee->params, "still_rising", false))
        return;
    double at = numbers_value(&knee->metrics, kind->parameter);
    char *label = strcmp(kind->parameter, "depth") == 0
                      ? alloc_printf("knee: depth %.0f", at)
                      : alloc_printf("knee: %s", format_size(at).s);
    chart_add_note(plot, kind->x_metric ? numbers_value(&knee->metrics, kind->x_metric) : at,
                   numbers_value(&knee->metrics, kind->y_metrics[0]), alone ? label : "");
    free(label);
}

static const struct curve_kind curves[] = {
    {"Latency against throughput",
     "Each point is a queue depth. Past the knee, a deeper queue adds only waiting.", NULL, "depth",
     .x_metric = "iops", .x = {"I/Os a second", "1/s", .low = 0, .high = 1},
     .y_metrics = {"latency_p50_ns", "latency_p99_ns"}, .y = {"Latency", .log = true},
     .annotate = mark_knee},
    {"Throughput against queue depth", "The knee is the first depth within 90% of the best.", NULL,
     "depth", .x = {"I/Os in flight", "count", .log = true}, .y_metrics = {"iops"},
     .y = {"I/Os a second"}, .annotate = mark_knee},
    {"Throughput against block size", "The knee is the first size within 90% of the best.", NULL,
     "block_bytes", .x = {"Block size", "bytes", .log = true}, .y_metrics = {"bytes_per_s"},
     .y = {"Throughput"}, .annotate = mark_knee},
    {0},
};

extern const struct survey_step io_steps[];

static const char *const legend_params[] = {"pattern", "mode",       "rwmix",  "block_bytes",
                                            "depth",   "threads",    "direct", "engine",
                                            "sync",    "size_bytes", NULL};

const struct module module_io = {"io",
                                 &command_io,
                                 &command_btreplay,
                                 .title = "Storage",
                                 .metrics = metrics,
                                 .metric_prefixes = prefixes,
                                 .text = text_view_io,
                                 .micbench = micbench_view_io,
                                 .html = html_view_io,
                                 .curves = curves,
                                 .legend_params = legend_params,
                                 .steps = io_steps};
