/* The reorder window. Two loads that miss every cache overlap if both fit in the window with the
 * instructions between them, and otherwise take twice as long. A search finds that distance. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/stats.h"
#include "machine/core_clock.h"
#include "probes/cpu/probes.h"
#include "probes/cpu/slices.h"

#define LINES 64
/* Each line is on a page of its own, so that no prefetcher fetches one along with another. */
#define SPACING 4096
#define FEWEST_FILLERS 8
#define OTHER_ENTRIES 3 /* the two loads, and the jump between them */

/* Times, as multiples of that of loads which overlap fully. */
#define SERIAL_TIME 1.75
#define LEAST_STEP 0.3
#define STEP_WIDTH 0.06 /* the step must lie within this fraction of the distance, on each side */

#define AGREEMENT 0.04
#define LEAST_AGREEING 5
#define LEAST_AGREEING_SHARE 0.005
#define MOST_SAMPLES 64

const struct metric cpu_window_entries = {"window_entries", "count", BETTER_HIGHER, .main = true};
static const struct metric sibling_share = {"sibling_share", "percent", BETTER_LOWER,
                                            .source = SOURCE_DERIVED};

struct window_job {
    const struct core_loops *loops;
    char *pages;
    void *lines[LINES];
    double reading_ns;
    double *found; /* by each search that found a step */
    size_t found_count;
};

static int window_prepare(struct job *job, struct error *err)
{
    const struct core_config *config = job->config;
    struct window_job *state = job->state = alloc_isolated(1, sizeof *state);
    state->loops = &config->loops;
    state->pages = alloc_isolated(LINES, SPACING);
    state->reading_ns = core_clock_reading_ns();
    struct permutation pages = permutation_seeded(LINES, job->spec->options.seed);
    struct permutation offsets = permutation_seeded(LINES, mix64(job->spec->options.seed));
    for (size_t i = 0; i < LINES; i++)
        state->lines[i] = state->pages + permutation_at(&pages, i) * SPACING +
                          permutation_at(&offsets, i) * LINE_BYTES;
    for (size_t i = 0; i < LINES; i++)
        *(void **)state->lines[i] = state->lines[(i + 1) % LINES];
    return 0;
}

/* The first walk fills the TLB and the instruction caches, and trains the jumps. */
static double walk_ns(const struct window_job *state, unsigned fillers, unsigned attempts)
{
    struct window_walk walk = {state->lines[0], state->lines[LINES / 2], fillers};
    struct timed_loop loop = {state->loops->window, &walk, LINES / 2, state->reading_ns};
    double best = INFINITY;
    loop.run(loop.rounds, &walk);
    for (unsigned i = 0; i < attempts; i++) {
        state->loops->flush(LINES, state->lines);
        best = fmin(best, timed_loop_ns(&loop, 1));
    }
    return best;
}

/* NaN unless the time takes a clear step at the distance that was found. */
static double search(const struct window_job *state)
{
    double overlapped_ns = walk_ns(state, FEWEST_FILLERS, 3);
    unsigned fits = FEWEST_FILLERS, too_many = (unsigned)(MOST_FILLERS / (1 + STEP_WIDTH));
    while (too_many - fits > 1) {
        unsigned middle = (fits + too_many) / 2;
        if (walk_ns(state, middle, 2) < SERIAL_TIME * overlapped_ns)
            fits = middle;
        else
            too_many = middle;
    }
    double below_ns = walk_ns(state, (unsigned)(fits * (1 - STEP_WIDTH)), 2);
    double above_ns = walk_ns(state, (unsigned)(too_many * (1 + STEP_WIDTH)), 2);
    bool steps = below_ns < SERIAL_TIME * overlapped_ns && above_ns > SERIAL_TIME * overlapped_ns &&
                 above_ns - below_ns > LEAST_STEP * overlapped_ns;
    return steps ? (double)(fits + OTHER_ENTRIES) : NAN;
}

static int window_run(struct worker *w, struct error *err)
{
    struct window_job *state = w->job->state;
    do {
        double entries = search(state);
        if (!isnan(entries))
            APPEND(state->found, state->found_count, entries);
        w->tally.ops++;
    } while (worker_continues(w));
    return 0;
}

/* One search decides nothing, so the figures come from all of them together. */
static void window_report(const struct sample *sample, struct numbers *metrics)
{
}

static size_t count_between(const double *values, size_t count, double low, double high)
{
    size_t inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += values[i] >= low && values[i] <= high;
    return inside;
}

/* A busy sibling thread takes half of the window, and noise ends a search too early. So the window
 * is the largest size on which enough searches agree. NaN if there is none. */
static double largest_agreed(const double *found, size_t count)
{
    double enough = fmax(LEAST_AGREEING, LEAST_AGREEING_SHARE * (double)count);
    for (unsigned size = MOST_FILLERS; size > FEWEST_FILLERS; size--)
        if ((double)count_between(found, count, size * (1 - AGREEMENT), size) >= enough)
            return size;
    return NAN;
}

static bool is_about_half(double part, double whole)
{
    return part >= 0.4 * whole && part <= 0.6 * whole;
}

void window_summarise(const double *found, size_t count, unsigned documented, struct result *result)
{
    double top = largest_agreed(found, count), bottom = 0.8 * top;
    size_t agreeing = count_between(found, count, bottom, top), halved = 0;
    if (!agreeing) {
        numbers_unavailable(&result->metrics, &cpu_window_entries,
                            "no clear step was seen at which two cache misses stop overlapping");
        return;
    }
    /* On a busy host the sibling may not rest for many seconds. */
    double parts = is_about_half(top, documented) ? 2 : 1;
    for (size_t i = 0, seen = 0; i < count; i++)
        if (found[i] >= bottom && found[i] <= top && seen++ % (agreeing / MOST_SAMPLES + 1) == 0)
            numbers_sample(&result->metrics, &cpu_window_entries, parts * found[i]);
    numbers_summarise(&result->metrics);
    struct number *whole = numbers_find(&result->metrics, cpu_window_entries.name);
    if (parts > 1)
        number_set_estimated(whole, "twice the half that the core's other hardware thread left");
    for (size_t i = 0; i < count; i++)
        halved += is_about_half(found[i], whole->value);
    numbers_set(&result->metrics, &sibling_share, 100.0 * (double)halved / (double)count);
}

static int window_finish(const struct job *job, struct result *result, struct error *err)
{
    const struct window_job *state = job->state;
    window_summarise(state->found, state->found_count,
                     (unsigned)fields_count(result->params, "documented_entries", 0), result);
    return 0;
}

static void window_release(struct job *job)
{
    struct window_job *state = job->state;
    if (state) {
        free(state->pages);
        free(state->found);
    }
    free(state);
}

const struct probe window_probe = {
    .name = CPU_PROBE_NAME,
    .version = 1,
    .op_name = "search",
    .phases = (const struct phase[]){{"search", window_run}, {0}},
    .prepare = window_prepare,
    .reset = move_to_next_cpu,
    .report = window_report,
    .finish = window_finish,
    .release = window_release,
};
