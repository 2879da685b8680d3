/* The part of mb mem in the survey. */
#include <math.h>

#include "base/text.h"
#include "probes/mem/mem.h"
#include "probes/survey/steps.h"

static void conclude_caches(const struct survey *survey, struct result_run results)
{
    for (size_t i = 0; i < results.count; i++) {
        const struct result *level = results.results[i];
        if (!result_has_role(level, "summary"))
            continue;
        const char *name = fields_text(level->params, "level", "cache");
        double size = survey_value(level, "size_bytes"),
               claimed = survey_param(level, "claimed_bytes");
        survey_key_number(survey, level, "latency_ns", "%s latency", name);
        if (fields_bool(level->params, "open_ended", false))
            continue;
        survey_key_number(survey, level, "size_bytes", "%s size", name);
        if (size < claimed / 2)
            digest_add_finding(survey->document, "smaller_cache", level, "size_bytes",
                               "A core gets %s of the %s that the %s claims. Size hash tables and "
                               "partitions to what it gets.",
                               format_size(size).s, format_size(claimed).s, name);
    }
}

static void conclude_loaded(const struct survey *survey, struct result_run results)
{
    const struct result *loaded = set_find(results, "summary");
    survey_key_number(survey, loaded, "loaded_latency_ns", "DRAM latency, loaded");
    double idle = survey_value(loaded, "idle_latency_ns"),
           busy = survey_value(loaded, "loaded_latency_ns");
    if (busy >= idle * STRIKING)
        digest_add_finding(survey->document, "loaded_latency", loaded, "loaded_latency_ns",
                           "While the other cores scan memory, a miss takes %s, %s as long. Keep "
                           "scans away from work that must answer fast.",
                           format_ns(busy).s, survey_times(busy / idle).s);
}

static void conclude_numa(const struct survey *survey, struct result_run results)
{
    const struct result *numa = set_find(results, "summary");
    if (!survey_includes(survey, "caches") || survey->bench->topology.node_count > 1)
        survey_key_number(survey, numa, "local_latency_ns", "DRAM latency, local");
    survey_key_number(survey, numa, "remote_latency_ns", "DRAM latency, remote");
    double local = survey_value(numa, "local_latency_ns"),
           remote = survey_value(numa, "remote_latency_ns");
    if (remote >= local * NOTABLE)
        digest_add_finding(survey->document, "remote_memory", numa, "remote_latency_ns",
                           "Memory on another node takes %s as long (%s against %s). Bind threads "
                           "and their data to one node.",
                           survey_times(remote / local).s, format_ns(remote).s, format_ns(local).s);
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

static void conclude_bandwidth(const struct survey *survey, struct result_run results)
{
    const struct result *one = survey_on_threads(results, "op", "read", false);
    const struct result *all = survey_on_threads(results, "op", "read", true);
    survey_key_number(survey, one, "bytes_per_s", "Reading, 1 core");
    if (all != one)
        survey_key_number(survey, all, "bytes_per_s", "Reading, %.0f cores",
                          survey_param(all, "threads"));
    double gain = survey_value(all, "bytes_per_s") / survey_value(one, "bytes_per_s"),
           cores = survey_param(all, "threads");
    if (gain * STRIKING < cores)
        digest_add_finding(
            survey->document, "bandwidth_limit", all, "bytes_per_s",
            "%.0f cores read memory only %s as fast as one, so scans stop scaling early.", cores,
            survey_times(gain).s);
}

static void conclude_mlp(const struct survey *survey, struct result_run results)
{
    const struct result *mlp = set_find(results, "summary");
    survey_key_number(survey, mlp, "misses_in_flight", "Misses in flight");
    if (survey_value(mlp, "misses_in_flight") >= STRIKING)
        digest_add_finding(survey->document, "parallel_misses", mlp, "misses_in_flight",
                           "Lookups that are batched or prefetched cost %s each, not %s: a core "
                           "keeps %.0f misses in flight.",
                           format_ns(survey_value(mlp, "best_ns_per_load")).s,
                           format_ns(survey_value(mlp, "latency_ns")).s,
                           survey_value(mlp, "misses_in_flight"));
}

static void conclude_tlb(const struct survey *survey, struct result_run results)
{
    const struct result *tlb = set_find(results, "summary");
    survey_key_number(survey, tlb, "reach_bytes", "TLB reach");
    double small = survey_value(tlb, "small_latency_ns"),
           huge = survey_value(tlb, "huge_latency_ns");
    const char *policy = fields_text(json_object_get(survey->document->machine, "settings"),
                                     "transparent_hugepage", "");
    if (isnan(survey_value(tlb, "huge_speedup"))) /* too few huge pages were granted to compare */
        return;
    if (small > huge * NOTABLE)
        digest_add_finding(survey->document, "huge_pages", tlb, "huge_speedup",
                           "Huge pages save %.0f%% of a random read in %s (%s, not %s).%s",
                           100 * (1 - huge / small), format_size(survey_param(tlb, "size_bytes")).s,
                           format_ns(huge).s, format_ns(small).s,
                           text_starts_with(policy, "madvise")
                               ? " Here a program gets them only if it asks, with madvise."
                               : "");
    else
        digest_add_finding(
            survey->document, "huge_pages", tlb, "huge_speedup",
            "Huge pages save little in %s: a random read takes %s with them and %s without.",
            format_size(survey_param(tlb, "size_bytes")).s, format_ns(huge).s, format_ns(small).s);
}

static void conclude_c2c(const struct survey *survey, struct result_run results)
{
    const struct result *c2c = set_find(results, "summary");
    survey_key_number(survey, c2c, "latency_ns", "Core to core");
    const char *far =
        isnan(survey_value(c2c, "other_package_ns")) ? "same_package_ns" : "other_package_ns";
    double near = survey_value(c2c, "same_cache_ns");
    if (survey_value(c2c, far) >= near * STRIKING)
        digest_add_finding(survey->document, "distant_cores", c2c, far,
                           "A cache line takes %s between cores that share a cache, and up to %s "
                           "between others. Keep threads that share data close.",
                           format_ns(near).s, format_ns(survey_value(c2c, far)).s);
}

const struct survey_step mem_steps[] = {
    {"caches", 5, "mem --sweep", conclude_caches, TAKES_PAGES},
    {"loaded", 2, "mem --loaded", conclude_loaded, TAKES_PAGES | TAKES_THREADS},
    {"numa", 1, "mem --numa", conclude_numa, TAKES_PAGES | TAKES_THREADS},
    {"bandwidth", 1.5, NULL, conclude_bandwidth, TAKES_PAGES | TAKES_THREADS, run_bandwidth},
    {"mlp", 1.5, "mem --mlp", conclude_mlp, TAKES_PAGES},
    {"tlb", 2, "mem --tlb", conclude_tlb},
    {"c2c", 1, "mem --c2c", conclude_c2c},
    {0},
};
