/* The part of mb mem in the survey. */
#include <math.h>

#include "base/stats.h"
#include "base/text.h"
#include "probes/mem/mem.h"
#include "probes/survey/steps.h"

#define MOST_OF_L1 0.75
#define CROWDED_SLOWDOWN 1.05

static void finish_plan(struct survey *survey, mem_plan *conclude, enum pages pages)
{
    struct run_options options = survey->options;
    options.threads = 0;
    options.pages = pages;
    struct mem_settings settings = {.max_bytes = survey->bench->memory_budget};
    struct error unused; /* they only read results */
    conclude(survey->bench, &options, &settings, &unused);
}

static void finish_caches(struct survey *survey)
{
    finish_plan(survey, mem_sweep_conclude, survey->options.pages);
}

static void finish_tlb(struct survey *survey)
{
    finish_plan(survey, mem_tlb_conclude, PAGES_AUTO);
}

static void conclude_level(const struct survey *survey, const struct result *level)
{
    const char *name = fields_text(level->params, "level", "cache");
    const char *missing = fields_text(level->extra, "explanation", NULL);
    struct quantity size = quantity_of(level, "size_bytes");
    double claimed = survey_param(level, "claimed_bytes");
    survey_key_number(survey, level, "latency_ns", "%s latency", name);
    if (missing)
        digest_add_finding(survey->document, "smaller_cache", level, "starts_at_bytes", size, "%s",
                           missing);
    if (fields_bool(level->params, "open_ended", false))
        return;
    survey_key_number(survey, level, "size_bytes", "%s size", name);
    if (quantity_below(size, claimed / 2))
        digest_add_finding(
            survey->document, "smaller_cache", level, "size_bytes", size,
            "The %s is listed as %s, but a core gets %s. Size hash tables and partitions "
            "to at most %s.",
            name, format_size(claimed).s, quantity_format_range(size, "bytes").s,
            format_size(size.low).s);
}

/* A point's typical sample over its best ones; NaN with too few samples to tell. */
static double usual_slowdown(const struct result *point)
{
    const struct number *latency = point ? numbers_find(&point->metrics, "latency_ns") : NULL;
    if (!latency || !latency->has_interval)
        return NAN;
    return stats_median(latency->samples, latency->sample_count) / latency->value;
}

/* Work on a core's other hardware thread takes no CPU time from us, and if it lasts the whole
 * survey it widens no interval. But it takes part of the L1: a chain that nearly fills the L1 is
 * then slow in most samples, and a tiny one, which shows only changes of the clock, is not. */
static void find_crowded_core(const struct survey *survey, struct result_run results)
{
    const struct result *l1 = set_find(results, "summary"), *nearly_full = NULL;
    for (size_t i = 0; i < results.count; i++)
        if (fields_real(results.results[i]->axis, "value", NAN) <=
            MOST_OF_L1 * quantity_of(l1, "size_bytes").value)
            nearly_full = results.results[i];
    if (usual_slowdown(nearly_full) > CROWDED_SLOWDOWN * usual_slowdown(results.results[0]))
        digest_add_finding(survey->document, "crowded_core", nearly_full, "latency_ns",
                           quantity_exact(0),
                           "For most of the survey, something else was using the cores' L1 caches, "
                           "as another guest on their second hardware threads would. Any figure "
                           "here may be much better at another time.");
}

static void conclude_caches(const struct survey *survey, struct result_run results)
{
    find_crowded_core(survey, results);
    for (size_t i = 0; i < results.count; i++)
        if (result_has_role(results.results[i], "summary"))
            conclude_level(survey, results.results[i]);
}

static struct quantity ratio_within(const struct result *result, const char *above,
                                    const char *below)
{
    return quantity_ratio(quantity_of(result, above), quantity_of(result, below));
}

static void conclude_loaded(const struct survey *survey, struct result_run results)
{
    const struct result *loaded = set_find(results, "summary");
    survey_key_number(survey, loaded, "loaded_latency_ns", "DRAM latency, loaded");
    struct quantity slower = ratio_within(loaded, "loaded_latency_ns", "idle_latency_ns");
    if (quantity_above(slower, STRIKING))
        digest_add_finding(survey->document, "loaded_latency", loaded, "loaded_latency_ns", slower,
                           "While the other cores scan memory, a cache miss takes %s as long. Keep "
                           "scans away from work that must answer fast.",
                           quantity_format_ratio(slower).s);
}

static void conclude_numa(const struct survey *survey, struct result_run results)
{
    const struct result *numa = set_find(results, "summary");
    if (!survey_includes(survey, "caches") || survey->bench->topology.node_count > 1)
        survey_key_number(survey, numa, "local_latency_ns", "DRAM latency, local");
    survey_key_number(survey, numa, "remote_latency_ns", "DRAM latency, remote");
    struct quantity slower = ratio_within(numa, "remote_latency_ns", "local_latency_ns");
    if (quantity_above(slower, NOTABLE))
        digest_add_finding(survey->document, "remote_memory", numa, "remote_latency_ns", slower,
                           "Memory on another node takes %s as long to answer. Bind threads and "
                           "their data to one node.",
                           quantity_format_ratio(slower).s);
}

static int run_bandwidth(struct survey *survey, struct error *err)
{
    int last_op = survey->full ? STREAM_TRIAD : STREAM_READ;
    double share = survey->full ? 1.0 / (last_op + 2) : 1;
    struct survey one_thread = *survey;
    one_thread.options.threads = 0;
    int status =
        survey->full ? survey_command(&one_thread, share, err, "mem --seq --sweep=size") : 0;
    for (int op = STREAM_READ; op <= last_op && status == 0; op++)
        status = survey_command(survey, share, err, "mem --seq --sweep=threads --op %s",
                                stream_op_names[op]);
    return status;
}

static int read_on_all_cores(struct survey *survey, struct error *err)
{
    return survey_command(survey, 1, err, "mem --seq");
}

static const struct long_run_figure bandwidth_over_time[] = {
    {"memory", "Memory bandwidth", "bytes_per_s", 1, read_on_all_cores},
    {0},
};

static void conclude_bandwidth(const struct survey *survey, struct result_run results)
{
    const struct result *one = survey_on_threads(results, "op", "read", false);
    const struct result *all = survey_on_threads(results, "op", "read", true);
    survey_key_number(survey, one, "bytes_per_s", "Reading, 1 core");
    if (all != one)
        survey_key_number(survey, all, "bytes_per_s", "Reading, %.0f cores",
                          survey_param(all, "threads"));
    struct quantity gain =
        quantity_ratio(quantity_of(all, "bytes_per_s"), quantity_of(one, "bytes_per_s"));
    double cores = survey_param(all, "threads");
    if (quantity_below(gain, cores / STRIKING))
        digest_add_finding(
            survey->document, "bandwidth_limit", all, "bytes_per_s", gain,
            "%.0f cores read memory only %s as fast as one, so scans stop scaling early.", cores,
            quantity_format_ratio(gain).s);
}

static void conclude_mlp(const struct survey *survey, struct result_run results)
{
    const struct result *mlp = set_find(results, "summary");
    survey_key_number(survey, mlp, "misses_in_flight", "Misses in flight");
    struct quantity misses = quantity_of(mlp, "misses_in_flight");
    if (quantity_above(misses, STRIKING))
        digest_add_finding(survey->document, "parallel_misses", mlp, "misses_in_flight", misses,
                           "Batched or prefetched lookups run %s as fast as single ones.",
                           quantity_format_ratio(misses).s);
}

static void conclude_tlb(const struct survey *survey, struct result_run results)
{
    const struct result *tlb = set_find(results, "summary");
    survey_key_number(survey, tlb, "reach_bytes", "TLB reach");
    struct quantity speedup = quantity_of(tlb, "huge_speedup");
    double bytes = survey_param(tlb, "size_bytes");
    const char *policy = fields_text(json_object_get(survey->document->machine, "settings"),
                                     "transparent_hugepage", "");
    if (quantity_above(speedup, NOTABLE))
        digest_add_finding(survey->document, "huge_pages", tlb, "huge_speedup", speedup,
                           "In %s, huge pages make random reads %s as fast: %s instead of %s.%s",
                           format_size(bytes).s, quantity_format_ratio(speedup).s,
                           survey_value(tlb, "huge_latency_ns").s,
                           survey_value(tlb, "small_latency_ns").s,
                           text_starts_with(policy, "madvise")
                               ? " Here a program gets them only if it asks, with madvise."
                               : "");
    else if (quantity_below(speedup, NEGLIGIBLE))
        digest_add_finding(
            survey->document, "huge_pages", tlb, "huge_speedup", speedup,
            "Huge pages save little in %s: a random read takes %s with them and %s without.",
            format_size(bytes).s, survey_value(tlb, "huge_latency_ns").s,
            survey_value(tlb, "small_latency_ns").s);
}

static void conclude_c2c(const struct survey *survey, struct result_run results)
{
    const struct result *c2c = set_find(results, "summary");
    survey_key_number(survey, c2c, "latency_ns", "Core to core");
    const char *far =
        isnan(quantity_of(c2c, "other_package_ns").value) ? "same_package_ns" : "other_package_ns";
    struct quantity slower = ratio_within(c2c, far, "same_cache_ns");
    if (quantity_above(slower, STRIKING))
        digest_add_finding(survey->document, "distant_cores", c2c, far, slower,
                           "A cache line takes %s between cores that share a cache, and up to %s "
                           "between others. Keep threads that share data close.",
                           survey_value(c2c, "same_cache_ns").s, survey_value(c2c, far).s);
}

const struct survey_step mem_steps[] = {
    {"caches", 3.6, "mem --sweep", conclude_caches, TAKES_PAGES, .finish = finish_caches},
    {"loaded", 1, "mem --loaded", conclude_loaded, TAKES_PAGES | TAKES_THREADS},
    {"numa", 0.5, "mem --numa", conclude_numa, TAKES_PAGES | TAKES_THREADS, .once = true},
    {"bandwidth", 1.2, NULL, conclude_bandwidth, TAKES_PAGES | TAKES_THREADS, run_bandwidth,
     .long_run = bandwidth_over_time},
    {"mlp", 1.2, "mem --mlp", conclude_mlp, TAKES_PAGES},
    {"tlb", 1.5, "mem --tlb", conclude_tlb, .finish = finish_tlb},
    {"c2c", 0.5, "mem --c2c", conclude_c2c},
    {0},
};
