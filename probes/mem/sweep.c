/* The plan of latency against size, and the cache levels that the curve shows. */
#include <math.h>
#include <stdio.h>

#include "probes/mem/plan.h"

#define SWEEP "mem/sweep"
#define FIRST_BYTES (4 * KIB)
#define LEAST_NEAR_BYTES (16.0 * MIB)
/* No cache is this slow, and main memory is never much faster. */
#define MAIN_MEMORY_NS 55.0

/* Shares of the measuring time. */
#define GRID_SHARE 0.5
#define REFINED_SHARE 0.35
#define FAR_SHARE 0.15
#define SAMPLES 16
/* A point's samples in one round of a survey. Six rounds give the 29 that a p10's interval needs.
 */
#define PRIVATE_ROUND_SAMPLES 5
#define SHARED_ROUND_SAMPLES 2
/* Later rounds repeat the sizes up to this many times the first that was as slow as main memory. */
#define REPEATED_BEYOND 4
#define REWARM_SAMPLES 6 /* warming may take this many times as long as the sample after it */

static const struct metric level_size = {"size_bytes", "bytes", BETTER_HIGHER,
                                         .source = SOURCE_DERIVED};
static const struct metric memory_start = {"starts_at_bytes", "bytes", .source = SOURCE_DERIVED};

struct sweep {
    struct plan *plan;
    struct arena arena;
    struct arena *far_arena; /* for the sizes far beyond the caches; may be the same */
    struct curve curve;
    struct result *points[MAX_CURVE_POINTS];
    struct plateau plateaus[MAX_PLATEAUS];
    size_t plateau_count;
};

static struct spec *add_point(struct sweep *sweep, uint64_t bytes, double seconds, bool in_turn)
{
    struct plan *plan = sweep->plan;
    struct chase_config config =
        plan_chase(plan, in_turn ? &sweep->arena : sweep->far_arena, plan_shape(plan, bytes));
    unsigned samples = !plan->bench->round  ? SAMPLES
                       : config.best_slices ? PRIVATE_ROUND_SAMPLES
                                            : SHARED_ROUND_SAMPLES;
    config.rewarm_s = in_turn ? REWARM_SAMPLES * seconds / samples : 0;
    config.lanes = !in_turn && !config.best_slices && plan->threads == 1 && !config.shape.step;
    /* Beyond the private caches, building and warming the chain takes most of a sample's time. Once
     * the first round has drawn the curve, one sample a round is enough. */
    if (in_turn && !config.best_slices && bench_repeats(plan->bench)) {
        seconds /= samples;
        samples = 1;
    }
    struct spec *spec = plan_add_chase(plan, &config, seconds, SWEEP);
    if (in_turn)
        spec->samples = samples;
    spec_name_add(spec, "size=%s", format_size_option(bytes).s);
    plan_name_chase(plan, spec);
    plan_set_size(plan, spec, bytes, bytes, plan->threads);
    spec_set_axis(spec, SWEEP, "size_bytes", (double)bytes);
    return spec;
}

static uint64_t first_size(const struct plan *plan)
{
    uint64_t bytes = FIRST_BYTES;
    while (bytes < 2 * plan->settings->stride_bytes ||
           bytes < (uint64_t)plan->settings->chains * plan->topology->line_bytes)
        bytes *= 2;
    return bytes < plan->size_bytes ? bytes : plan->size_bytes;
}

static uint64_t far_bytes(const struct plan *plan)
{
    return 2 * chase_last_cache_bytes(plan->topology);
}

/* The largest size that this round measures, apart from the last of the curve. */
static double size_limit(const struct plan *plan)
{
    struct curve curve;
    if (!bench_repeats(plan->bench))
        return INFINITY;
    plan_grid_curve(plan, SWEEP, &curve);
    size_t slow = curve.count;
    while (slow > 0 && curve.y[slow - 1] >= MAIN_MEMORY_NS)
        slow--;
    return fmin(slow < curve.count ? REPEATED_BEYOND * curve.x[slow] : INFINITY,
                (double)far_bytes(plan));
}

/* Sizes near the caches take their samples in turn, so that a spell of noise bends no part of the
 * curve more than another. Those far beyond run alone: they have no edge to find, and would have to
 * be built again for every sample. */
static int run_grid(struct sweep *sweep, double near_seconds, struct error *err)
{
    struct plan *plan = sweep->plan;
    uint64_t sizes[MAX_CURVE_POINTS];
    double limit = size_limit(plan);
    size_t count = 0, near = 0;
    for (uint64_t bytes = first_size(plan); bytes < plan->size_bytes;
         bytes = steps_grid_after(bytes))
        sizes[count++] = bytes;
    sizes[count++] = plan->size_bytes;
    while (near < count && (near == 0 || sizes[near] <= far_bytes(plan)))
        near++;

    double far_seconds = plan->seconds * FAR_SHARE;
    near_seconds += near == count ? far_seconds : 0;
    for (size_t i = 0; i < near; i++)
        if ((double)sizes[i] <= limit || i + 1 == count)
            add_point(sweep, sizes[i], near_seconds / (double)near, true);
    int status = plan_run(plan, NULL, err);
    size_t first_far = bench_repeats(plan->bench) && near < count ? count - 1 : near;
    for (size_t i = first_far; i < count && status == 0; i++) {
        add_point(sweep, sizes[i], far_seconds / (double)(count - first_far), false);
        status = plan_run(plan, NULL, err);
    }
    return status;
}

static int run_refinements(struct sweep *sweep, struct error *err)
{
    uint64_t sizes[MAX_REFINEMENTS];
    plan_grid_curve(sweep->plan, SWEEP, &sweep->curve);
    size_t plateau_count = steps_find(&sweep->curve, MAIN_MEMORY_NS, sweep->plateaus);
    size_t count = steps_refine(&sweep->curve, sweep->plateaus, plateau_count, KIB, sizes);
    double seconds = sweep->plan->seconds * REFINED_SHARE;
    for (size_t i = 0; i < count && sizes[i] <= sweep->arena.request.bytes; i++)
        fields_set_bool(add_point(sweep, sizes[i], seconds / (double)count, true)->params,
                        "refined", true);
    int status = plan_run(sweep->plan, NULL, err);
    plan_sort(sweep->plan);
    return status;
}

static bool went_beyond_caches(const struct plan *plan)
{
    return plan->size_bytes >= BEYOND_CACHE * chase_last_cache_bytes(plan->topology);
}

static bool reached_main_memory(const struct sweep *sweep)
{
    return sweep->curve.y[sweep->curve.count - 1] >= MAIN_MEMORY_NS ||
           went_beyond_caches(sweep->plan);
}

static double whole_kib(double bytes)
{
    return round(bytes / KIB) * KIB;
}

static void add_size(const struct sweep *sweep, const struct plateau *plateau, struct result *level)
{
    struct quantity size = plan_edge(&sweep->curve, sweep->points, plateau);
    size.value = whole_kib(size.value);
    size.low = whole_kib(size.low);
    size.high = whole_kib(size.high);
    result_warn_if_wide(level, quantity_store(level, &level->metrics, &level_size, size));
}

/* In a virtual machine, other guests may leave so little of the last cache that it makes no
 * plateau.
 */
static void explain_missing_level(const struct sweep *sweep, size_t index, struct result *memory)
{
    uint64_t claimed = topology_cache_bytes(sweep->plan->topology, index + 1);
    if (!claimed || index == 0)
        return;
    double start = steps_plateau_start(&sweep->curve, &sweep->plateaus[index]);
    numbers_set(&memory->metrics, &memory_start, start);
    fields_set_textf(memory->params, "missing_level", "L%zu", index + 1);
    fields_set_count(memory->params, "missing_claimed_bytes", claimed);
    fields_set_textf(memory->extra, "explanation",
                     "The L%zu is listed as %s, but reads of %s are already as slow as main "
                     "memory. Other programs or VMs may be filling it, so count only on the L%zu.",
                     index + 1, format_size((double)claimed).s, format_size(start).s, index);
}

static void add_level(struct sweep *sweep, size_t index)
{
    struct plan *plan = sweep->plan;
    const struct plateau *plateau = &sweep->plateaus[index];
    bool open_ended = index + 1 == sweep->plateau_count;
    bool is_memory = open_ended && reached_main_memory(sweep);
    /* Caches serve a share of every size, so main memory shows best at the largest. */
    const struct result *point =
        sweep->points[is_memory ? sweep->curve.count - 1 : plateau->middle];
    char level[24] = "DRAM", name[48];
    if (!is_memory)
        snprintf(level, sizeof level, "L%zu", index + 1);
    snprintf(name, sizeof name, "mem/level/%s", level);

    struct result *result = plan_add_summary(plan, name, false, point);
    fields_set_text(result->params, "mode", "level");
    fields_set_text(result->params, "level", level);
    fields_set_bool(result->params, "open_ended", open_ended);
    uint64_t claimed = is_memory ? 0 : topology_cache_bytes(plan->topology, index + 1);
    if (claimed)
        fields_set_count(result->params, "claimed_bytes", claimed);

    if (open_ended)
        number_set_estimated(numbers_set(&result->metrics, &level_size, (double)plan->size_bytes),
                             "a lower bound: the sweep ended inside this level");
    else
        add_size(sweep, plateau, result);
    plan_copy_metric(result, "latency_ns", point, "latency_ns", true);
    plan_copy_metric(result, "latency_cycles", point, "latency_cycles", false);
    if (is_memory && !went_beyond_caches(plan))
        result_warn(result, "near_cache",
                    "the sweep ended at %s, where the last cache may still "
                    "serve part of the reads, so main memory looks faster than it is",
                    format_size((double)plan->size_bytes).s);
    if (is_memory)
        explain_missing_level(sweep, index, result);
}

static void add_levels(struct sweep *sweep)
{
    plan_curve(sweep->plan, SWEEP, &sweep->curve, sweep->points);
    sweep->plateau_count = steps_find(&sweep->curve, MAIN_MEMORY_NS, sweep->plateaus);
    /* Where the curve ends on a slope, its height is a blend of two levels and belongs to neither.
     */
    for (size_t i = 0; i < sweep->plateau_count; i++)
        if (i == 0 || sweep->plateaus[i].is_flat || went_beyond_caches(sweep->plan))
            add_level(sweep, i);
}

static int run_points(struct sweep *sweep, struct error *err)
{
    const struct mem_settings *settings = sweep->plan->settings;
    /* Only a lone random chase shows each level's own latency. */
    if (settings->stride_bytes || settings->chains > 1)
        return run_grid(sweep, sweep->plan->seconds * (GRID_SHARE + REFINED_SHARE), err);
    if (run_grid(sweep, sweep->plan->seconds * GRID_SHARE, err) < 0 ||
        run_refinements(sweep, err) < 0)
        return -1;
    if (!sweep->plan->bench->round && !interrupted())
        add_levels(sweep);
    return 0;
}

static int run_sweep(struct plan *plan, struct error *err)
{
    plan_choose_size(plan, plan->threads, 1, true);
    struct region_request request =
        plan_request(plan, plan_chase_bytes(plan, plan_shape(plan, plan->size_bytes)));
    if (plan_check_chains(plan, plan->size_bytes, err) < 0 ||
        plan_admit(plan, request, plan->threads, err) < 0)
        return -1;
    if (plan->settings->check_only)
        return 0;
    struct sweep sweep = {plan};
    arena_init(&sweep.arena, plan->threads, request);
    sweep.far_arena = plan_kept_arena(plan, &sweep.arena);
    if (sweep.far_arena != &sweep.arena) {
        /* Touching memory takes time, so the near sizes get only what they and their refinements
         * need. */
        double near_bytes = 2 * fmin(size_limit(plan), (double)far_bytes(plan));
        sweep.arena.request.bytes =
            (uint64_t)fmin(fmax(near_bytes, LEAST_NEAR_BYTES), (double)request.bytes);
    }
    int status = run_points(&sweep, err);
    arena_free(&sweep.arena);
    return status;
}

int mem_sweep(struct bench *bench, const struct run_options *options,
              const struct mem_settings *settings, struct error *err)
{
    /* Each thread rebuilds its chain between samples, so none can be shared. */
    struct mem_settings own = *settings;
    own.local = placement_thread_count(options, 1) > 1;
    return plan_execute((struct plan_kind){"sweep", 3, run_sweep}, bench, options, &own, err);
}

static int conclude(struct plan *plan, struct error *err)
{
    struct sweep sweep = {plan};
    plan->first_result = 0;
    plan_choose_size(plan, 1, 1, true);
    add_levels(&sweep);
    return 0;
}

int mem_sweep_conclude(struct bench *bench, const struct run_options *options,
                       const struct mem_settings *settings, struct error *err)
{
    return plan_execute((struct plan_kind){"sweep", 0, conclude}, bench, options, settings, err);
}
