/* Times dependent loads, in nanoseconds and in true core cycles. */
#include "probes/mem/chase.h"

#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "machine/core_clock.h"
#include "machine/ticks.h"
#include "probes/mem/mem.h"
#include "probes/mem/metrics.h"
#include "probes/mem/walk.h"

#define SLICE_NS 10000.0 /* most slices this short meet no interrupt */
#define BATCH_NS 50000.0 /* long enough to make a reading of the clock vanish */
#define SLICES 24
#define MAX_SETS 64
#define MOST_LANE_ROUNDS 8
#define UNKNOWN_CACHE_BYTES (32 * MIB)

static const char adds_method[] = "core clock found by timing additions";
static const struct metric latency_cycles = {"latency_cycles", "cycles", BETTER_LOWER,
                                             .source = SOURCE_ESTIMATED, .method = adds_method};
static const struct metric core_ghz = {"core_ghz", "GHz", .source = SOURCE_ESTIMATED,
                                       .method = adds_method};
static const struct metric step_ns = {"step_ns", "ns", BETTER_LOWER, .source = SOURCE_DERIVED};
static const struct metric loads = {"loads", "count", .aggregate = AGGREGATE_SUM};
static const struct metric build_s = {"build_s", "s"};

struct chase_job {
    unsigned threads;  /* those that chase */
    uint64_t *offsets; /* of every cursor of every thread, from the base of its chain */
    atomic_bool broken;
};

struct chaser {
    const struct chase_config *config;
    struct arena_part *part;
    bool owns_part, warm;
    uint64_t *offsets;
    double clock_cost_ns, build_ns;
    uint64_t load_rounds, add_rounds; /* that fill a slice */
    double load_ns, ghz;              /* of the last sample */
};

static int chase_prepare(struct job *job, struct error *err)
{
    const struct chase_config *config = job->config;
    struct chase_job *state = job->state = alloc_zeroed(1, sizeof *state);
    state->threads = job->worker_count - job->spec->load_threads;
    state->offsets = alloc_zeroed((size_t)state->threads * config->chains, sizeof(uint64_t));
    return 0;
}

uint64_t chase_last_cache_bytes(const struct topology *topology)
{
    uint64_t bytes = topology_last_cache_bytes(topology);
    return bytes ? bytes : UNKNOWN_CACHE_BYTES;
}

/* Two laps, or enough to push out of the last cache whatever the building left there. */
static uint64_t warming_loads(const struct topology *topology, const struct chain_shape *shape)
{
    uint64_t flush = chase_last_cache_bytes(topology) / shape->line_bytes;
    return 2 * (shape->nodes < flush ? shape->nodes : flush);
}

/* Advances the next `count` lanes together, and returns the loads done. The step is short beside
 * the distance between lanes, so that they stay evenly spread. */
static uint64_t advance_lanes(struct arena_part *part, unsigned count)
{
    uint64_t rounds = part->chain.shape.nodes / ARENA_LANES / WALK_LOADS / 8;
    rounds = rounds < 1 ? 1 : rounds > MOST_LANE_ROUNDS ? MOST_LANE_ROUNDS : rounds;
    void *cursors[ARENA_LANES];
    for (unsigned i = 0; i < count; i++)
        cursors[i] = part->chain.base + part->lanes[(part->next_lane + i) % ARENA_LANES];
    walk_many(cursors, count, rounds);
    for (unsigned i = 0; i < count; i++) {
        part->lanes[part->next_lane] = (uint64_t)((char *)cursors[i] - part->chain.base);
        part->next_lane = (part->next_lane + 1) % ARENA_LANES;
    }
    return rounds * WALK_LOADS * count;
}

static bool build_chain(struct arena_part *part, char *base, struct chain_shape shape)
{
    bool built = chain_build(&part->chain, base, shape);
    part->has_lanes &= !built;
    return built;
}

static void lay_lanes(const struct worker *w, struct arena_part *part, struct chain_shape shape)
{
    struct chase_job *state = w->job->state;
    build_chain(part, part->region.base, shape);
    if (part->has_lanes)
        return;
    part->has_lanes = chain_spread(&part->chain, part->lanes, ARENA_LANES);
    if (!part->has_lanes && !interrupted())
        atomic_store(&state->broken, true);
    uint64_t wanted = part->has_lanes ? warming_loads(w->job->topology, &shape) : 0;
    for (uint64_t done = 0; done < wanted && !interrupted();)
        done += advance_lanes(part, 16);
}

/* Cursors start at even distances. At random ones some would follow close behind others, and find
 * their lines in cache. */
static void lay_chain(struct chaser *chaser, struct chase_job *state, uint64_t cursors)
{
    struct arena_part *part = chaser->part;
    bool built = build_chain(part, part->region.base, chaser->config->shape);
    if (!built && part->can_resume && cursors == 1) {
        chaser->offsets[0] = part->resume_offset;
        chaser->warm = true;
    } else if (!chain_spread(&part->chain, chaser->offsets, cursors) && !interrupted()) {
        atomic_store(&state->broken, true);
    }
    part->can_resume = false;
}

static int chase_attach(struct worker *w, struct error *err)
{
    const struct chase_config *config = w->job->config;
    struct chase_job *state = w->job->state;
    bool shared = config->arena->count < state->threads;
    struct chaser *chaser = w->state = alloc_isolated(1, sizeof *chaser);
    *chaser = (struct chaser){.config = config,
                              .part = &config->arena->parts[shared ? 0 : w->index],
                              .owns_part = !shared || w->index == 0,
                              .offsets = state->offsets + (size_t)w->index * config->chains,
                              .clock_cost_ns = core_clock_reading_ns(),
                              .load_rounds = 1,
                              .add_rounds = 1};
    if (chaser->owns_part) {
        uint64_t start = clock_ns();
        if (arena_claim(config->arena, w->index, w, err) < 0)
            return -1;
        if (config->lanes)
            lay_lanes(w, chaser->part, config->shape);
        else
            lay_chain(chaser, state, (uint64_t)config->chains * (shared ? state->threads : 1));
        chaser->build_ns = (double)(clock_ns() - start);
    }
    if (atomic_load(&state->broken))
        return error_set(
            err, ERR_CHECK,
            "the chain is not one cycle through every line; this memory may be faulty");
    return 0;
}

static void take_cursors(const struct chaser *chaser, void **cursors)
{
    for (unsigned i = 0; i < chaser->config->chains; i++)
        cursors[i] = chaser->part->chain.base + chaser->offsets[i];
}

/* The next sample resumes here. Starting from the head again would revisit the same few lines,
 * which fit in cache, and a 1 GiB region would show cache latency. */
static void keep_cursors(struct chaser *chaser, void *const *cursors)
{
    for (unsigned i = 0; i < chaser->config->chains; i++)
        chaser->offsets[i] = (uint64_t)((char *)cursors[i] - chaser->part->chain.base);
}

static void warm_caches(const struct worker *w, struct chaser *chaser)
{
    const struct chase_config *config = chaser->config;
    /* Threads on one CPU share its caches, so they divide the work of filling them. */
    uint64_t wanted = warming_loads(w->job->topology, &config->shape) / w->binding->threads_on_cpu;
    uint64_t start = clock_ns();
    void *cursors[MEM_MAX_CHAINS];
    take_cursors(chaser, cursors);
    for (uint64_t done = 0; done < wanted && !interrupted(); done += config->chains * WALK_LOADS) {
        walk_many(cursors, config->chains, 1);
        if (config->rewarm_s > 0 && (double)(clock_ns() - start) > config->rewarm_s * 1e9)
            break;
    }
    keep_cursors(chaser, cursors);
}

static uint64_t rounds_for(double ns, double round_ns)
{
    return (uint64_t)fmin(ns / fmax(round_ns, 1), 1e6) + 1;
}

/* The time of one round, in a slice that began at *now. */
static double slice_ends(const struct chaser *chaser, uint64_t *now, uint64_t rounds)
{
    uint64_t start = *now;
    *now = clock_ns();
    double ns = (double)(*now - start) - chaser->clock_cost_ns;
    return ns > 0 ? ns / (double)rounds : INFINITY;
}

static double time_adds(const struct chaser *chaser, uint64_t *now)
{
    core_clock_adds(chaser->add_rounds);
    return slice_ends(chaser, now, chaser->add_rounds);
}

static void measure_clock_rate(struct chaser *chaser)
{
    for (bool sized = false; !sized;) {
        double best = INFINITY;
        uint64_t now = clock_ns(), rounds = chaser->add_rounds;
        for (unsigned i = 0; i < SLICES; i++)
            best = fmin(best, time_adds(chaser, &now));
        chaser->add_rounds = isfinite(best) ? rounds_for(SLICE_NS, best) : 4 * rounds;
        chaser->ghz = CORE_CLOCK_ADDS / best;
        sized = chaser->add_rounds <= 2 * rounds;
    }
}

static char *copy_for_sample(const struct chaser *chaser, unsigned sample)
{
    const struct region *region = &chaser->part->region;
    uint64_t span = (chain_span_bytes(&chaser->config->shape) + 4 * KIB - 1) / (4 * KIB) * 4 * KIB;
    uint64_t copies = chaser->config->best_slices ? region->bytes / span : 0;
    copies = copies > CHASE_COPIES ? CHASE_COPIES : copies;
    return (char *)region->base + (copies > 1 ? sample % copies * span : 0);
}

static void chase_reset(struct worker *w)
{
    struct chaser *chaser = w->state;
    const struct chase_config *config = chaser->config;
    unsigned sample = w->job->sample_index;
    if (config->best_slices && config->cpus.count > 1) {
        /* Each copy meets each CPU. If the move fails, this CPU is as good. */
        struct error ignored;
        unsigned turn = (config->round + sample + sample / CHASE_COPIES) % config->cpus.count;
        topology_pin(w->job->topology, config->cpus.ids[turn], &ignored);
    }
    char *base = copy_for_sample(chaser, sample);
    if (chaser->owns_part && build_chain(chaser->part, base, config->shape))
        chaser->warm = false;
    /* With slices, the owner of a shared chain may be moving it to the next copy just now. */
    bool may_walk = !config->lanes && (chaser->owns_part || !config->best_slices);
    if (may_walk && (!chaser->warm || config->rewarm_s > 0) && !interrupted())
        warm_caches(w, chaser);
    chaser->warm = true;
    /* On a crowded CPU this would take longer than the samples. */
    if (chaser->ghz == 0 || w->binding->threads_on_cpu <= CROWDED_THREADS)
        measure_clock_rate(chaser);
}

/* Loads and additions in turn, so that both see the same clock rate, and the best slice of each.
 * False if the slices were not yet of the right length. */
static bool time_slices(struct worker *w, struct chaser *chaser, void **cursors, double *load_ns,
                        double *cycles)
{
    const struct chase_config *config = chaser->config;
    double best_loads = INFINITY, best_adds = INFINITY;
    uint64_t now = clock_ns(), rounds = chaser->load_rounds;
    for (unsigned i = 0; i < SLICES; i++) {
        walk_many(cursors, config->chains, rounds);
        best_loads = fmin(best_loads, slice_ends(chaser, &now, rounds));
        if (!config->cycles_counted)
            best_adds = fmin(best_adds, time_adds(chaser, &now));
    }
    w->tally.ops += SLICES * rounds * WALK_LOADS * config->chains;
    *load_ns = best_loads / (WALK_LOADS * config->chains);
    *cycles = *load_ns * (config->cycles_counted ? chaser->ghz : CORE_CLOCK_ADDS / best_adds);
    chaser->load_rounds = isfinite(best_loads) ? rounds_for(SLICE_NS, best_loads) : 4 * rounds;
    return chaser->load_rounds <= 2 * rounds;
}

static void run_best_slices(struct worker *w, struct chaser *chaser, void **cursors)
{
    double load_ns[MAX_SETS], cycles[MAX_SETS];
    size_t sets = 0;
    do
        sets +=
            time_slices(w, chaser, cursors, &load_ns[sets % MAX_SETS], &cycles[sets % MAX_SETS]);
    while (worker_continues(w) || sets == 0);
    sets = sets < MAX_SETS ? sets : MAX_SETS;
    chaser->load_ns = stats_median(load_ns, sets);
    chaser->ghz = stats_median(cycles, sets) / chaser->load_ns;
}

static void run_whole(struct worker *w, struct chaser *chaser, void **cursors)
{
    uint64_t start = clock_ns(), now, rounds = 0, batch = 1;
    do {
        walk_many(cursors, chaser->config->chains, batch);
        rounds += batch;
        now = clock_ns();
        batch = rounds_for(BATCH_NS, (double)(now - start) / (double)rounds);
    } while (worker_continues_at(w, now));
    w->tally.ops = rounds * WALK_LOADS * chaser->config->chains;
    chaser->load_ns = (double)(now - start) / (double)w->tally.ops;
}

/* The clock is read after every step, because that waits for the loads before it. Otherwise the
 * core would start on the next lanes early, and have more loads in flight than there are chains. */
static void run_lanes(struct worker *w, struct chaser *chaser)
{
    uint64_t start = clock_ns(), now, steps = 0;
    do {
        w->tally.ops += advance_lanes(chaser->part, chaser->config->chains);
        now = clock_ns();
        steps++;
    } while (worker_continues_at(w, now));
    double ns = (double)(now - start);
    chaser->load_ns =
        fmax(ns - (double)steps * chaser->clock_cost_ns, ns / 2) / (double)w->tally.ops;
}

static int chase_run(struct worker *w, struct error *err)
{
    struct chaser *chaser = w->state;
    void *cursors[MEM_MAX_CHAINS];
    if (interrupted()) /* which may have left the chain half built */
        return 0;
    if (chaser->config->lanes) {
        run_lanes(w, chaser);
        return 0;
    }
    take_cursors(chaser, cursors);
    if (chaser->config->best_slices)
        run_best_slices(w, chaser, cursors);
    else
        run_whole(w, chaser, cursors);
    keep_cursors(chaser, cursors);
    return 0;
}

static void sample_latency(struct numbers *metrics, const struct chase_config *config,
                           struct metric metric, double value)
{
    metric.aggregate = config->best_slices ? AGGREGATE_P10 : AGGREGATE_MEDIAN;
    numbers_sample(metrics, &metric, value);
}

static void chase_report(const struct sample *sample, struct numbers *metrics)
{
    const struct chase_config *config = sample->job->config;
    const struct chase_job *state = sample->job->state;
    double ns = 0, cycles = 0;
    for (unsigned i = 0; i < state->threads; i++) {
        const struct chaser *chaser = sample->job->workers[i].state;
        ns += chaser->load_ns / state->threads;
        cycles += chaser->load_ns * chaser->ghz / state->threads;
    }
    sample_latency(metrics, config, mem_latency_ns, ns);
    sample_latency(metrics, config, latency_cycles, cycles);
    numbers_sample(metrics, &core_ghz, cycles / ns);
    if (config->chains > 1)
        sample_latency(metrics, config, step_ns, ns * config->chains);
}

/* A count from the PMU replaces the estimate from additions. */
static void use_counted_cycles(const struct job *job, struct result *result)
{
    static const struct metric cycles_counted = {"latency_cycles", "cycles", BETTER_LOWER,
                                                 AGGREGATE_POOLED, SOURCE_DERIVED};
    static const struct metric ghz_counted = {"core_ghz", "GHz", BETTER_NEITHER, AGGREGATE_POOLED,
                                              SOURCE_DERIVED};
    double each = numbers_value(&result->counters, "cycles_per_load");
    if (!(each > 0))
        return;
    numbers_remove(&result->metrics, cycles_counted.name);
    numbers_remove(&result->metrics, ghz_counted.name);
    numbers_set(&result->metrics, &cycles_counted, each);
    numbers_set(&result->metrics, &ghz_counted,
                each * (double)job->total.tally.ops / job->total.thread_ns);
}

static int chase_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct chase_config *config = job->config;
    const struct chase_job *state = job->state;
    const struct chaser *first = job->workers[0].state;
    arena_describe(config->arena, result);
    if (config->cycles_counted)
        use_counted_cycles(job, result);
    if (config->shape.step == 0)
        fields_set_count(result->check, "lines", config->shape.nodes);
    if (config->reports_totals) {
        numbers_set(&result->metrics, &loads, (double)job->total.tally.ops);
        numbers_set(&result->metrics, &mem_time_s, job->total.wall_ns / 1e9);
        numbers_set(&result->metrics, &build_s, first->build_ns / 1e9);
        ticks_report(&result->metrics);
    }
    if (state->threads * config->chains == 1 && config->rewarm_s == 0 && !config->lanes) {
        first->part->can_resume = true;
        first->part->resume_offset = first->offsets[0];
    }
    return 0;
}

static void chase_detach(struct worker *w)
{
    free(w->state);
}

static void chase_release(struct job *job)
{
    struct chase_job *state = job->state;
    if (state)
        free(state->offsets);
    free(state);
}

const struct probe chase_probe = {
    .name = MEM_PROBE_NAME,
    .version = 1,
    .op_name = "load",
    .phases = (const struct phase[]){{"chase", chase_run}, {0}},
    .prepare = chase_prepare,
    .attach = chase_attach,
    .reset = chase_reset,
    .report = chase_report,
    .finish = chase_finish,
    .detach = chase_detach,
    .release = chase_release,
};
