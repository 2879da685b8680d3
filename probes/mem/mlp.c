/* The plan of memory-level parallelism: more and more independent chases in one thread. */
#include <math.h>

#include "base/stats.h"
#include "probes/mem/plan.h"

#define SWEEP "mem/mlp"
#define NEARLY_BEST 1.1
#define PLATEAU_POINTS 3
/* A shared cache keeps more of a chain that is read faster. Short turns give every point the same
 * cache to work with. */
#define TURN_S 0.001
#define MOST_TURNS 101

static const unsigned chain_counts[] = {1, 2, 3, 4, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64};

static const struct metric misses_in_flight = {"misses_in_flight", "count", BETTER_HIGHER,
                                               .source = SOURCE_DERIVED, .main = true};
static const struct metric best_ns_per_load = {"best_ns_per_load", "ns", BETTER_LOWER,
                                               AGGREGATE_POOLED, SOURCE_DERIVED};
static const struct metric enough_chains = {"enough_chains", "count", .source = SOURCE_DERIVED};

static double chains_of(const struct result *point)
{
    return fields_real(point->axis, "value", NAN);
}

static const struct number *time_of(const struct result *point)
{
    return numbers_find(&point->metrics, "latency_ns");
}

/* Little's law: the misses in flight are the latency of one, times the rate at which they end. A
 * chain has one load in flight at most, so anything above the chain count is noise. */
static double in_flight(const struct result *point, double latency_ns, double ns_per_load)
{
    return fmin(latency_ns / ns_per_load, chains_of(point));
}

/* The first of the neighbouring points whose median is highest. One lucky point cannot win. */
static size_t find_plateau(const double *heights, size_t count)
{
    size_t best = 0;
    for (size_t i = 1; i + PLATEAU_POINTS <= count; i++)
        if (stats_median(heights + i, PLATEAU_POINTS) >
            stats_median(heights + best, PLATEAU_POINTS))
            best = i;
    return best;
}

/* The points took their samples in turn, so those with the same index met the same conditions, and
 * each turn gives one sample of the figure. */
static struct number *sample_plateau(const struct result *one, struct result *const *plateau,
                                     struct result *summary)
{
    size_t turns = time_of(one)->sample_count;
    for (size_t k = 0; k < PLATEAU_POINTS; k++)
        if (time_of(plateau[k])->sample_count < turns)
            turns = time_of(plateau[k])->sample_count;
    for (size_t turn = 0; turn < turns; turn++) {
        double heights[PLATEAU_POINTS];
        for (size_t k = 0; k < PLATEAU_POINTS; k++)
            heights[k] = in_flight(plateau[k], time_of(one)->samples[turn],
                                   time_of(plateau[k])->samples[turn]);
        double misses = stats_median(heights, PLATEAU_POINTS);
        numbers_sample(&summary->metrics, &misses_in_flight, misses);
        numbers_sample(&summary->metrics, &best_ns_per_load, time_of(one)->samples[turn] / misses);
    }
    numbers_summarise(&summary->metrics);
    return numbers_find(&summary->metrics, misses_in_flight.name);
}

void mlp_summarise(struct result *const *points, size_t count, struct result *summary)
{
    double heights[MAX_CURVE_POINTS] = {0};
    for (size_t i = 0; i < count; i++)
        heights[i] = in_flight(points[i], time_of(points[0])->value, time_of(points[i])->value);
    size_t first = find_plateau(heights, count), enough = 0;
    while (heights[enough] * NEARLY_BEST < stats_median(heights + first, PLATEAU_POINTS))
        enough++;

    const struct number *misses = sample_plateau(points[0], points + first, summary);
    for (size_t k = 0; k < PLATEAU_POINTS; k++)
        result_inherit_warnings(summary, points[first + k]);
    result_warn_if_wide(summary, misses);
    plan_copy_metric(summary, "latency_ns", points[0], "latency_ns", false);
    /* --explain divides these two again, so they must give the same figure. */
    quantity_store(
        summary, &summary->metrics, &best_ns_per_load,
        quantity_ratio(quantity_of(points[0], "latency_ns"), quantity_of_number(summary, misses)));
    numbers_set(&summary->metrics, &enough_chains, chains_of(points[enough]));
}

static void summarise(struct plan *plan)
{
    struct curve curve;
    struct result *points[MAX_CURVE_POINTS];
    plan_curve(plan, SWEEP, &curve, points);
    if (curve.count < COUNT_OF(chain_counts))
        return;
    struct result *result = plan_add_summary(plan, SWEEP, true, points[0]);
    json_object_del(result->params, "chains");
    mlp_summarise(points, curve.count, result);
}

static int run_mlp(struct plan *plan, struct error *err)
{
    plan_choose_size(plan, 1, 1, false);
    struct chain_shape shape = plan_shape(plan, plan->size_bytes);
    struct region_request request = plan_request(plan, plan_chase_bytes(plan, shape));
    if (shape.nodes < MEM_MAX_CHAINS)
        return error_set(err, ERR_INPUT,
                         "--mlp needs a --size of at least %s, a line for each chain",
                         format_size(MEM_MAX_CHAINS * plan->topology->line_bytes).s);
    if (plan_refuse_threads(plan, err) < 0 || plan_admit(plan, request, 1, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;

    struct arena own;
    arena_init(&own, 1, request);
    struct chase_config config = plan_chase(plan, plan_kept_arena(plan, &own), shape);
    size_t count = COUNT_OF(chain_counts);
    double seconds = plan->seconds / (double)count;
    config.lanes = !config.best_slices;
    config.rewarm_s = config.best_slices ? seconds : 0;
    for (size_t i = 0; i < count; i++) {
        config.chains = chain_counts[i];
        struct spec *spec = plan_add_chase(plan, &config, seconds, SWEEP);
        if (config.lanes)
            spec->samples = (unsigned)fmin(fmax(seconds / TURN_S, spec->samples), MOST_TURNS);
        plan_name_size(plan, spec);
        spec_name_add(spec, "chains=%u", config.chains);
        plan_name_memory(plan, spec);
        plan_set_size(plan, spec, plan->size_bytes, plan->size_bytes, 1);
        spec_set_axis(spec, SWEEP, "chains", config.chains);
    }
    int status = plan_run(plan, NULL, err);
    arena_free(&own);
    if (status == 0 && !interrupted())
        summarise(plan);
    return status;
}

int mem_mlp(struct bench *bench, const struct run_options *options,
            const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"mlp", 2, run_mlp}, bench, options, settings, err);
}
