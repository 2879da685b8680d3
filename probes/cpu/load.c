/* Sustained load on one core or on all. Each thread runs its loop in batches, and times the core's
 * clock between them, too briefly for the clock to change. */
#include <math.h>
#include <stdlib.h>

#include "machine/core_clock.h"
#include "probes/cpu/probes.h"
#include "probes/cpu/slices.h"

#define BATCH_NS 250000
/* A batch can end after each turn. A thread that ran on long after the others would lower the rate
 * of a short sample. */
#define TURN_NS 40000.0
#define BATCHES_A_READING 4 /* a reading of the clock rate is the best of this many slices */

enum {
    TALLY_LOOP_NS,
    TALLY_READINGS,
    TALLY_KHZ /* the sum of the readings */
};

const struct metric cpu_flops_per_s = {"flops_per_s", "1/s", BETTER_HIGHER, .main = true};
const struct metric cpu_core_ghz = {"core_ghz",       "GHz",        BETTER_HIGHER, AGGREGATE_MEDIAN,
                                    SOURCE_ESTIMATED, CLOCK_METHOD, .main = true};
static const struct metric flops_per_cycle = {"flops_per_cycle", "ratio", BETTER_HIGHER,
                                              .source = SOURCE_ESTIMATED, .method = CLOCK_METHOD};

static int load_attach(struct worker *w, struct error *err)
{
    const struct cpu_load_config *config = w->job->config;
    struct timed_loop *loop = w->state = alloc_isolated(1, sizeof *loop);
    *loop = timed_loop_fit(config->run, NULL, TURN_NS);
    return 0;
}

/* False when the sample is over. */
static bool run_batch(struct worker *w, const struct timed_loop *loop)
{
    uint64_t start = clock_ns(), now;
    bool continues;
    do {
        loop->run(loop->rounds, NULL);
        w->tally.ops += loop->rounds;
        now = clock_ns();
        continues = worker_continues_at(w, now);
    } while (continues && now - start < BATCH_NS);
    w->tally.extra[TALLY_LOOP_NS] += now - start;
    return continues;
}

static int load_run(struct worker *w, struct error *err)
{
    const struct timed_loop *loop = w->state;
    for (bool continues = true; continues;) {
        double cycle_ns = INFINITY;
        for (unsigned i = 0; i < BATCHES_A_READING && continues; i++) {
            continues = run_batch(w, loop);
            cycle_ns = fmin(cycle_ns, core_clock_cycle_ns(1, loop->reading_ns));
        }
        w->tally.extra[TALLY_KHZ] += (uint64_t)(1e6 / cycle_ns);
        w->tally.extra[TALLY_READINGS]++;
    }
    return 0;
}

static void load_report(const struct sample *sample, struct numbers *metrics)
{
    const struct cpu_load_config *config = sample->job->config;
    const uint64_t *extra = sample->tally.extra;
    double ghz = (double)extra[TALLY_KHZ] / (double)extra[TALLY_READINGS] / 1e6;
    struct metric clock = cpu_core_ghz;
    clock.main = !config->flops;
    if (config->flops) {
        /* By the wall clock, so that time lost to a quota or to other work lowers the rate. Only
         * the share that went on timing the core's clock is left out. */
        double loop_ns = sample->wall_ns * (double)extra[TALLY_LOOP_NS] / sample->thread_ns;
        double flops_per_ns = (double)sample->tally.ops * config->flops / loop_ns;
        numbers_sample(metrics, &cpu_flops_per_s, flops_per_ns * 1e9);
        numbers_sample(metrics, &flops_per_cycle, flops_per_ns / ghz / sample->job->worker_count);
    }
    numbers_sample(metrics, &clock, ghz);
}

static void load_detach(struct worker *w)
{
    free(w->state);
}

const struct probe cpu_load_probe = {
    .name = CPU_PROBE_NAME,
    .version = 1,
    .op_name = "round",
    .phases = (const struct phase[]){{"load", load_run}, {0}},
    .attach = load_attach,
    .report = load_report,
    .detach = load_detach,
};
