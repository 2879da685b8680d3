/* The plan of the NUMA matrix: latency and bandwidth from each node's CPUs to each node's memory.
 */
#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "probes/mem/pairs.h"
#include "probes/mem/plan.h"

#define SECONDS_A_PAIR 0.6
#define LEAST_SECONDS 1.0
#define MOST_SECONDS 30.0

struct numa {
    struct plan *plan;
    struct usable usable;
    struct node_pairs pairs;
    double seconds; /* of one measurement */
    struct stream_config stream;
    struct arena chain; /* on the memory node being measured */
    char *affinity;
    struct result **latency, **bandwidth; /* of each pair */
};

/* Makes the plan's next spec run on up to this many cores of the pair. */
static void place(struct numa *numa, struct node_pair pair, unsigned threads)
{
    struct plan *plan = numa->plan;
    free(numa->affinity);
    numa->affinity = node_pair_affinity(&numa->usable, pair, &threads);
    plan->options.affinity = numa->affinity;
    plan->options.cpus = NULL;
    plan->options.threads = plan->threads = threads;
}

static void place_all_cores(struct numa *numa, struct node_pair pair)
{
    unsigned asked = numa->plan->asked->threads;
    place(numa, pair, asked ? asked : numa->usable.cores);
}

static void describe(const struct plan *plan, struct spec *spec, struct node_pair pair)
{
    spec->placed_by_plan = true;
    spec_name_add(spec, "cpu_node=%u/memory_node=%u", pair.cpu_node, pair.memory_node);
    plan_name_size(plan, spec);
    plan_set_size(plan, spec, plan->size_bytes, plan->size_bytes / plan->threads, plan->threads);
    fields_set_count(spec->params, "cpu_node", pair.cpu_node);
    fields_set_count(spec->params, "memory_node", pair.memory_node);
}

static int run_latency(struct numa *numa, size_t index, struct error *err)
{
    struct plan *plan = numa->plan;
    struct chain_shape shape = plan_shape(plan, plan->size_bytes);
    struct region_request request = plan_request(plan, plan_chase_bytes(plan, shape));
    place(numa, numa->pairs.items[index], 1);
    if (!numa->latency)
        return plan_admit(plan, request, 1, err);
    if (!numa->chain.parts)
        arena_init(&numa->chain, 1, request);
    struct chase_config config = plan_chase(plan, &numa->chain, shape);
    struct spec *spec = plan_add_chase(plan, &config, numa->seconds, "mem/numa/latency");
    describe(plan, spec, numa->pairs.items[index]);
    plan_name_memory(plan, spec);
    return plan_run(plan, &numa->latency[index], err);
}

static int run_bandwidth(struct numa *numa, size_t index, struct error *err)
{
    struct plan *plan = numa->plan;
    struct arena arena;
    struct stream_config config = numa->stream;
    place_all_cores(numa, numa->pairs.items[index]);
    config.arena = &arena;
    config.thread_bytes = plan->size_bytes / plan->threads;
    struct region_request request = plan_request(plan, config.thread_bytes + STREAM_SLACK_BYTES);
    if (bandwidth_check_size(plan, config.thread_bytes, err) < 0)
        return -1;
    if (!numa->bandwidth)
        return plan_admit(plan, request, plan->threads, err);
    arena_init(&arena, plan->threads, request);
    struct spec *spec =
        plan_add(plan, &stream_probe, &config, sizeof config, numa->seconds, "mem/numa/bandwidth");
    describe(plan, spec, numa->pairs.items[index]);
    bandwidth_describe(plan, spec);
    int status = plan_run(plan, &numa->bandwidth[index], err);
    arena_free(&arena);
    return status;
}

/* One memory node after another, and one working set at a time. Until there is room for results, it
 * only checks that every pair can run. */
static int visit_pairs(struct numa *numa, struct error *err)
{
    const struct node_pair *pairs = numa->pairs.items;
    int status = 0;
    for (size_t first = 0, end = 0; first < numa->pairs.count && status == 0; first = end) {
        while (end < numa->pairs.count && pairs[end].memory_node == pairs[first].memory_node)
            end++;
        for (size_t i = first; i < end && status == 0; i++)
            status = run_latency(numa, i, err);
        arena_free(&numa->chain);
        for (size_t i = first; i < end && status == 0; i++)
            status = run_bandwidth(numa, i, err);
    }
    return status;
}

/* The median over the pairs on, or off, the diagonal. The medians of the ends of their intervals
 * bound it. */
static void add_median(struct result *summary, const struct numa *numa, struct result *const *pairs,
                       const char *name, bool local, struct metric metric)
{
    size_t most = numa->pairs.count, count = 0;
    double *values = alloc_zeroed(3 * most, sizeof *values);
    double *lows = values + most, *highs = lows + most;
    bool has_interval = true;
    for (size_t i = 0; i < most; i++) {
        if ((numa->pairs.items[i].cpu_node == numa->pairs.items[i].memory_node) != local)
            continue;
        struct quantity pair = quantity_of(pairs[i], name);
        result_inherit_warnings(summary, pairs[i]);
        has_interval &= pair.has_interval;
        lows[count] = pair.low;
        highs[count] = pair.high;
        values[count++] = pair.value;
    }
    struct quantity median = quantity_between(
        stats_median(values, count), stats_median(lows, count), stats_median(highs, count));
    median.has_interval = has_interval;
    metric.source = SOURCE_DERIVED;
    metric.main = count > 0;
    if (count > 0)
        quantity_store(summary, &summary->metrics, &metric, median);
    else
        numbers_unavailable(&summary->metrics, &metric, "no %s memory can be used",
                            local ? "local" : "other node's");
    free(values);
}

static void summarise(struct numa *numa)
{
    struct result *summary = plan_add_summary(numa->plan, "mem/numa", true, numa->bandwidth[0]);
    static const char *const of_one_pair[] = {"cpu_node", "memory_node", "affinity", "cpus"};
    for (size_t i = 0; i < COUNT_OF(of_one_pair); i++)
        json_object_del(summary->params, of_one_pair[i]);
    struct series *matrix = series_add(&summary->series, "matrix");
    series_add_column(matrix, "cpu_node", "count", SOURCE_MEASURED);
    series_add_column(matrix, "memory_node", "count", SOURCE_MEASURED);
    series_add_column(matrix, "latency_ns", "ns", SOURCE_MEASURED);
    series_add_column(matrix, "bytes_per_s", "bytes/s", SOURCE_MEASURED);
    for (size_t i = 0; i < numa->pairs.count; i++)
        series_add_row(matrix,
                       (double[]){numa->pairs.items[i].cpu_node, numa->pairs.items[i].memory_node,
                                  numbers_value(&numa->latency[i]->metrics, "latency_ns"),
                                  numbers_value(&numa->bandwidth[i]->metrics, "bytes_per_s")});
    add_median(summary, numa, numa->latency, "latency_ns", true,
               (struct metric){"local_latency_ns", "ns", BETTER_LOWER});
    add_median(summary, numa, numa->bandwidth, "bytes_per_s", true,
               (struct metric){"local_bytes_per_s", "bytes/s", BETTER_HIGHER});
    add_median(summary, numa, numa->latency, "latency_ns", false,
               (struct metric){"remote_latency_ns", "ns", BETTER_LOWER});
    add_median(summary, numa, numa->bandwidth, "bytes_per_s", false,
               (struct metric){"remote_bytes_per_s", "bytes/s", BETTER_HIGHER});
}

/* One size for all pairs, so that they compare: beyond the caches of the largest node, and by
 * default within the memory of the smallest. */
static void choose_size(struct numa *numa)
{
    struct plan *plan = numa->plan;
    unsigned most_threads = 1;
    for (size_t i = 0; i < numa->pairs.count; i++) {
        uint64_t room =
            topology_node(plan->topology, numa->pairs.items[i].memory_node)->memory_bytes / 3;
        if (room > 0 && (plan->max_bytes == 0 || room < plan->max_bytes))
            plan->max_bytes = room;
        place_all_cores(numa, numa->pairs.items[i]);
        most_threads = plan->threads > most_threads ? plan->threads : most_threads;
    }
    plan_choose_size(plan, most_threads, 1, false);
}

static int run_pairs(struct numa *numa, struct error *err)
{
    struct plan *plan = numa->plan;
    size_t count = numa->pairs.count;
    if (count == 0)
        return error_set(err, ERR_MACHINE, "the kernel names no NUMA node with memory to use");
    if (plan->seconds == 0)
        plan->seconds = fmin(fmax(SECONDS_A_PAIR * (double)count, LEAST_SECONDS), MOST_SECONDS);
    numa->seconds = plan->seconds / 2 / (double)count;
    choose_size(numa);
    if (bandwidth_find_loop(plan->settings, numa->stream.op, &numa->stream.loop, err) < 0 ||
        visit_pairs(numa, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;
    numa->latency = alloc_zeroed(count, sizeof(struct result *));
    numa->bandwidth = alloc_zeroed(count, sizeof(struct result *));
    if (visit_pairs(numa, err) < 0)
        return -1;
    if (!interrupted())
        summarise(numa);
    return 0;
}

static int run_numa(struct plan *plan, struct error *err)
{
    struct numa numa = {plan, .stream = {.op = plan->settings->op}};
    if (plan_refuse_affinity(plan, err) < 0 ||
        usable_find(plan->topology, &plan->options, &numa.usable, err) < 0)
        return -1;
    numa.pairs = node_pairs_choose(plan->topology, &numa.usable);
    int status = run_pairs(&numa, err);
    free(numa.usable.cpus);
    free(numa.pairs.items);
    free(numa.affinity);
    free(numa.latency);
    free(numa.bandwidth);
    return status;
}

int mem_numa(struct bench *bench, const struct run_options *options,
             const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"numa", 0, run_numa}, bench, options, settings, err);
}
