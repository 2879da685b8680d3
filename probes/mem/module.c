/* The description of mb mem. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "probes/mem/view.h"
#include "probes/modules.h"
#include "probes/survey/steps.h"
#include "report/html/views.h"

static const struct metric_description metrics[] = {
    {"latency_ns", "latency", "The time for one load, or for a cache line to reach another core"},
    {"latency_cycles", "latency in cycles", "The latency in cycles of the core's clock"},
    {"core_ghz", "core clock", "The rate of the core's clock during the run"},
    {"step_ns", "wait of each chain", "How long each of several chains waits for its load"},
    {"random_latency_ns", "random latency", "The time for a load that cannot be prefetched"},
    {"hidden", "latency hidden", "The share of the latency that a predictable order saves"},
    {"bytes_per_s", "bandwidth", "Bytes read and written by all threads together"},
    {"load_bytes_per_s", "bandwidth of the load", "What the loading threads alone drew"},
    {"size_bytes", "size", "The largest working set that this level holds"},
    {"starts_at_bytes", "start", "The smallest working set that is as slow as main memory"},
    {"l1_entries", "first TLB entries", "The pages that the first-level TLB holds"},
    {"l1_reach_bytes", "first TLB reach", "The memory that the first-level TLB covers"},
    {"l1_miss_ns", "first TLB miss", "What a miss in the first-level TLB adds to a load"},
    {"entries", "TLB entries", "The pages that the last-level TLB holds"},
    {"reach_bytes", "TLB reach", "The memory that can be used without a page walk"},
    {"walk_ns", "page walk", "What a page walk adds to a load"},
    {"huge_walk_ns", "page walk on huge pages", "What translation adds to a load on huge pages"},
    {"small_latency_ns", "latency on small pages", "A random read anywhere in the working set"},
    {"huge_latency_ns", "latency on huge pages", "A random read anywhere in the working set"},
    {"huge_speedup", "gain from huge pages", "Latency on small pages over that on huge pages"},
    {"misses_in_flight", "misses in flight", "The cache misses that one core can wait for at once"},
    {"best_ns_per_load", "best time for a load", "With as many independent loads as help"},
    {"enough_chains", "enough chains", "The fewest chains that come within 10% of the best"},
    {"idle_latency_ns", "idle latency", "The time for a load while the other cores are idle"},
    {"loaded_latency_ns", "loaded latency",
     "The time for a load while the other cores use all the bandwidth"},
    {"peak_bytes_per_s", "peak bandwidth", "The bandwidth drawn at full load"},
    {"local_latency_ns", "local latency", "The time for a load from the core's own NUMA node"},
    {"remote_latency_ns", "remote latency", "The time for a load from another node"},
    {"local_bytes_per_s", "local bandwidth", "Of a node's cores working on their own memory"},
    {"remote_bytes_per_s", "remote bandwidth", "Of a node's cores working on another's memory"},
    {"same_core_ns", "within a core", "Passing a cache line between the threads of one core"},
    {"same_cache_ns", "within a cache", "Passing a line between cores that share a last cache"},
    {"same_package_ns", "within a package", "Passing a line between one package's last caches"},
    {"other_package_ns", "between packages", "Passing a line from one package to another"},
    {"loads", "loads", "The loads that were timed"},
    {"bytes", "bytes", "The bytes that were moved"},
    {"time_s", "time", "How long the timed run took"},
    {"build_s", "set-up time", "The time taken to build the pointer chain, before measuring"},
    {"huge_page_share", "huge pages", "The share of the memory that was on huge pages"},
    {"tsc_ghz", "time-stamp counter",
     "The rate of the time-stamp counter, which is the clock of micbench's format"},
    {0},
};

static int by_level(const void *a, const void *b)
{
    return mem_level_order(((const struct entry *)a)->result, ((const struct entry *)b)->result);
}

/* Bands would contradict each other between machines, so overlaid curves get a ring at the end of
 * each level instead. */
static void mark_levels(struct chart_plot *plot, struct entries summaries,
                        const struct curve_kind *kind, bool alone)
{
    double from = 0;
    bool named = plot->note_count == 0;
    if (summaries.count)
        qsort(summaries.items, summaries.count, sizeof(*summaries.items), by_level);
    for (size_t i = 0; i < summaries.count && isfinite(from); i++) {
        const struct result *level = summaries.items[i].result;
        const char *name = fields_text(level->params, "level", "?");
        double size = numbers_value(&level->metrics, "size_bytes");
        double latency = numbers_value(&level->metrics, "latency_ns");
        if (fields_bool(level->params, "open_ended", false) || !(size > 0))
            size = INFINITY;
        if (alone) {
            chart_add_band(plot, from, size, name, format_ns(latency).s);
            chart_add_edge(plot, size, format_size(size).s);
        } else {
            chart_add_note(plot, size, latency, named ? label_printf("%.8s", name).s : "");
        }
        from = size;
    }
}

static void mark_misses_in_flight(struct chart_plot *plot, struct entries summaries,
                                  const struct curve_kind *kind, bool alone)
{
    double misses = summaries.count
                        ? numbers_value(&summaries.items->result->metrics, "misses_in_flight")
                        : NAN;
    if (!alone || !isfinite(misses))
        return;
    char *label = alloc_printf("%s misses in flight", format_real(misses).s);
    chart_add_edge(plot, misses, label);
    free(label);
}

static const struct curve_kind curves[] = {
    {"Latency against size",
     "Dependent loads in random order. Each plateau is a level of the hierarchy.", "sweep",
     "size_bytes", FIGURE_WIDE, .x = {"Working set", "bytes", .log = true},
     .y_metrics = {"latency_ns"}, .y = {"Time for a load", .log = true}, .annotate = mark_levels},
    {"Latency under load", "One core's latency while the others draw more and more bandwidth.",
     "loaded", NULL, .x_metric = "bytes_per_s",
     .x = {"Bandwidth drawn", "bytes/s", .low = 0, .high = 1}, .y_metrics = {"latency_ns"},
     .y = {"Time for a load"}},
    {"Misses in flight",
     "Independent chains overlap their misses until the core has no room for more.", "mlp",
     "chains", .x = {"Independent chains", "count", .log = true}, .y_metrics = {"latency_ns"},
     .y = {"Time for a load"}, .annotate = mark_misses_in_flight},
    {"TLB reach", "One line of each page. The gap to the packed lines is the cost of translation.",
     "tlb", "size_bytes", .x = {"Memory spanned", "bytes", .log = true},
     .y_metrics = {"latency_ns"}, .y = {"Time for a load", .log = true}},
    {"Bandwidth against size", "Sequential access, with bytes counted as STREAM counts them.",
     "seq", "size_bytes", .x = {"Working set", "bytes", .log = true}, .y_metrics = {"bytes_per_s"},
     .y = {"Bandwidth"}},
    {"Bandwidth against threads", "Where it flattens, more cores only share the same bandwidth.",
     "seq", "threads", .x = {"Threads", "count", .log = true}, .y_metrics = {"bytes_per_s"},
     .y = {"Bandwidth"}},
    {0},
};

static const struct matrix_kind matrices[] = {
    {"NUMA latency", "A core of one node chasing through the memory of another.", "cpu_node",
     "memory_node", "latency_ns", "CPU node", "Memory node"},
    {"NUMA bandwidth", "The cores of one node reading the memory of another.", "cpu_node",
     "memory_node", "bytes_per_s", "CPU node", "Memory node"},
    {"Core to core",
     "The time to pass a cache line between two CPUs. Blank pairs were not measured.", "cpu_a",
     "cpu_b", "latency_ns", "CPU", "CPU", .symmetric = true},
    {0},
};

extern const struct survey_step mem_steps[];

static const char *const legend_params[] = {"layout",       "op",           "nt",     "isa",
                                            "size_bytes",   "stride_bytes", "chains", "threads",
                                            "load_threads", "rwmix",        "pages",  NULL};

const struct module module_mem = {"mem",
                                  &command_mem,
                                  .title = "Memory",
                                  .metrics = metrics,
                                  .text = text_view_mem,
                                  .micbench = micbench_view_mem,
                                  .curves = curves,
                                  .legend_params = legend_params,
                                  .matrices = matrices,
                                  .steps = mem_steps};
