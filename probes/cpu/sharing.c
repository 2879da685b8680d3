/* Do two CPUs share a core? One runs a loop that keeps the core's multipliers full, while the other
 * runs the same loop and rests in turn. Only a shared core slows the first one down. */
#include <math.h>
#include <stdlib.h>

#include "base/stats.h"
#include "machine/cpu.h"
#include "probes/cpu/probes.h"
#include "probes/cpu/slices.h"

#define SLICES 3
#define MOST_TURNS 63
#define LOAD_ROUNDS 16       /* between two looks at what is wanted */
#define PATIENCE_NS 30000000 /* for a thread that other work has kept off its CPU */

const struct metric cpu_slowdown = {"slowdown", "ratio", BETTER_LOWER, .main = true};

struct sharing_job {
    _Alignas(FALSE_SHARING_BYTES) atomic_bool load_wanted, load_running;
    _Alignas(FALSE_SHARING_BYTES) struct timed_loop loop;
    double slowdown; /* in the last sample; NaN if the other thread never answered */
};

static int sharing_prepare(struct job *job, struct error *err)
{
    const struct core_config *config = job->config;
    struct sharing_job *state = job->state = alloc_isolated(1, sizeof *state);
    state->loop = timed_loop_fit(config->loops.multiply_spread, NULL, SLICE_NS);
    return 0;
}

static void make_load(const struct worker *w, struct sharing_job *state)
{
    while (!worker_stopped(w)) {
        bool wanted = atomic_load(&state->load_wanted);
        if (wanted != atomic_load(&state->load_running))
            atomic_store(&state->load_running, wanted);
        if (wanted)
            state->loop.run(LOAD_ROUNDS, NULL);
        else
            cpu_relax();
    }
}

/* NaN if the other thread did not answer in time. */
static double time_loop(const struct worker *w, struct sharing_job *state, bool loaded)
{
    atomic_store(&state->load_wanted, loaded);
    while (atomic_load(&state->load_running) != loaded)
        if (clock_ns() > w->deadline_ns + PATIENCE_NS || worker_stopped(w))
            return NAN;
    return timed_loop_ns(&state->loop, SLICES);
}

static int sharing_run(struct worker *w, struct error *err)
{
    struct sharing_job *state = w->job->state;
    if (w->role == ROLE_LOAD) {
        make_load(w, state);
        return 0;
    }
    double slowdowns[MOST_TURNS];
    size_t turns = 0;
    do {
        double loaded_ns = time_loop(w, state, true), alone_ns = time_loop(w, state, false);
        if (!isnan(loaded_ns / alone_ns))
            slowdowns[turns++ % MOST_TURNS] = loaded_ns / alone_ns;
        w->tally.ops++;
    } while (worker_continues(w));
    state->slowdown = stats_median(slowdowns, turns < MOST_TURNS ? turns : MOST_TURNS);
    return 0;
}

static void sharing_report(const struct sample *sample, struct numbers *metrics)
{
    const struct sharing_job *state = sample->job->state;
    if (!isnan(state->slowdown))
        numbers_sample(metrics, &cpu_slowdown, state->slowdown);
    else if (!numbers_find(metrics, cpu_slowdown.name))
        numbers_unavailable(metrics, &cpu_slowdown, "the two threads never ran at the same time");
}

static void sharing_release(struct job *job)
{
    free(job->state);
}

const struct probe sharing_probe = {
    .name = CPU_PROBE_NAME,
    .version = 1,
    .op_name = "turn",
    .phases = (const struct phase[]){{"turns", sharing_run}, {0}},
    .prepare = sharing_prepare,
    .report = sharing_report,
    .release = sharing_release,
};
