/* Sweeps: the points of a latency-throughput curve, and its knee. */
#include "probes/io/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "probes/io/probe.h"

#define POINT_SECONDS 0.5
#define DEEPEST 256
#define LARGEST_BLOCK MIB
#define BLOCK_SWEEP_DEPTH 8
#define KNEE_SHARE 0.9

const struct sweep_curve depth_curve = {"io/depth", "depth", "count", "io/knee/depth"};
const struct sweep_curve block_curve = {"io/blocksize", "block_bytes", "bytes",
                                        "io/knee/blocksize"};

static void add(struct workloads *workloads, struct io_settings settings,
                const struct sweep_curve *curve, uint64_t value)
{
    APPEND(workloads->items, workloads->count,
           (struct workload){
               .asked = settings, .settings = settings, .curve = curve, .axis_value = value});
}

static bool block_fits(const struct io_session *session, const struct io_settings *settings,
                       uint64_t bytes)
{
    for (size_t i = 0; i < session->target_count; i++)
        if (session->targets[i].start + settings->misalign_bytes + bytes > session->targets[i].end)
            return false;
    return true;
}

static void add_depths(struct io_settings settings, struct workloads *workloads)
{
    for (settings.depth = 1; settings.depth <= DEEPEST; settings.depth *= 2)
        add(workloads, settings, &depth_curve, settings.depth);
}

static void add_block_sizes(struct io_settings settings, const struct io_session *session,
                            struct workloads *workloads)
{
    if (!settings.depth && settings.engine != IO_ENGINE_SYNC)
        settings.depth = BLOCK_SWEEP_DEPTH;
    /* The first is added even if it does not fit, so that it is refused with the reason. */
    settings.block_bytes = IO_DEFAULT_BLOCK_BYTES;
    do {
        add(workloads, settings, &block_curve, settings.block_bytes);
        settings.block_bytes *= 2;
    } while (settings.block_bytes <= LARGEST_BLOCK &&
             block_fits(session, &settings, settings.block_bytes));
}

void sweep_expand(const struct io_settings *settings, const struct io_session *session,
                  const struct run_options *options, struct workloads *workloads)
{
    size_t first = workloads->count;
    bool all = settings->sweep == IO_SWEEP_ALL;
    if (settings->sweep == IO_SWEEP_NONE)
        add(workloads, *settings, NULL, 0);
    if (settings->sweep == IO_SWEEP_DEPTH ||
        (all && !settings->depth && settings->engine != IO_ENGINE_SYNC))
        add_depths(*settings, workloads);
    if (settings->sweep == IO_SWEEP_BLOCK || (all && !settings->block_bytes))
        add_block_sizes(*settings, session, workloads);

    double seconds = options->timeout_s > 0 ? options->timeout_s : settings->seconds;
    seconds /= (double)(workloads->count - first);
    if (seconds == 0 && settings->sweep != IO_SWEEP_NONE && !settings->count)
        seconds = POINT_SECONDS;
    for (size_t i = first; i < workloads->count; i++)
        workloads->items[i].settings.seconds = seconds;
}

size_t sweep_knee(const double *throughputs, size_t count)
{
    double enough = KNEE_SHARE * stats_quantile(throughputs, count, 1);
    size_t knee = 0;
    while (knee + 1 < count && throughputs[knee] < enough)
        knee++;
    return knee;
}

struct quantity sweep_knee_range(const struct workload *points, struct result *const *results,
                                 size_t count, size_t knee)
{
    struct quantity best = quantity_of(results[knee], "bytes_per_s");
    for (size_t i = 0; i < count; i++)
        if (quantity_of(results[i], "bytes_per_s").value > best.value)
            best = quantity_of(results[i], "bytes_per_s");
    size_t early = 0, late = knee;
    while (early < knee &&
           quantity_below(quantity_ratio(quantity_of(results[early], "bytes_per_s"), best),
                          KNEE_SHARE))
        early++;
    for (; late + 1 < count; late++) {
        struct quantity rate = quantity_of(results[late], "bytes_per_s");
        if (rate.value == best.value || quantity_above(quantity_ratio(rate, best), KNEE_SHARE))
            break;
    }
    struct quantity range =
        quantity_between((double)points[knee].axis_value, (double)points[early].axis_value,
                         (double)points[late].axis_value);
    range.has_interval = best.has_interval;
    for (size_t i = early; i <= late; i++)
        quantity_add_input(&range, results[i]);
    for (unsigned i = 0; i < best.input_count; i++)
        quantity_add_input(&range, best.inputs[i]);
    return range;
}

/* The points' name without the parameter that varies, so that it is the same wherever the knee
 * falls. */
static char *knee_name(const struct workload *point, const struct run_options *options)
{
    struct workload general = *point;
    general.curve = NULL;
    if (point->curve == &depth_curve)
        general.asked.depth = 0;
    else
        general.asked.block_bytes = 0;
    struct spec spec;
    workload_describe(&general, &io_probe, NULL, options, &spec);
    char *full = spec_full_name(&spec);
    char *name = alloc_printf("%s%s", point->curve->knee_name, full + strlen(io_probe.name));
    free(full);
    spec_free(&spec);
    return name;
}

void sweep_add_knee(struct bench *bench, const struct run_options *options,
                    const struct workload *points, struct result *const *results, size_t count)
{
    static const char *const copied[] = {"iops", "bytes_per_s", "latency_p50_ns", "latency_p99_ns"};
    double *throughputs = alloc_zeroed(count, sizeof *throughputs);
    for (size_t i = 0; i < count; i++)
        throughputs[i] = numbers_value(&results[i]->metrics, "bytes_per_s");
    size_t knee = sweep_knee(throughputs, count);
    free(throughputs);

    const struct sweep_curve *curve = points->curve;
    char *name = knee_name(points, options);
    struct result *result = bench_add_derived(bench, &io_probe, name);
    free(name);
    json_object_update(result->params, results[0]->params);
    json_object_del(result->params, curve->parameter);
    fields_set_text(result->params, "knee_of", curve->name);
    fields_set_bool(result->params, "still_rising", knee + 1 == count);
    fields_set_count(result->check, "errors", 0);

    const struct metric place = {curve->parameter, curve->unit, .source = SOURCE_DERIVED,
                                 .method = "the first point with 90% of the best throughput"};
    quantity_store(result, &result->metrics, &place,
                   sweep_knee_range(points, results, count, knee));
    /* The knee may fall on another point next time, so nothing of it is for a gate to judge. */
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        numbers_copy(&result->metrics, numbers_find(&results[knee]->metrics, copied[i]))->main =
            false;
}
