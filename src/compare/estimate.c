/* Picks the interval for a figure, and says what would settle one that is too wide. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "compare/judge.h"
#include "compare/paired.h"
#include "compare/unpaired.h"

/* Stands for the logarithm of a ratio with zero on one side. */
#define FAR_APART 30.0
/* Advice to measure more than this many times as long would help nobody. */
#define MOST_GROWTH 16
#define LEAST_TELLING_ROUNDS 6
#define HISTORY_WANTED 8
#define FIRST_INTERVAL_PAIRS 12
/* The standard deviation that is assumed, at the least, between processes of another tool. */
#define LEAST_PROCESS_SPREAD 0.02

static double log_ratio(double base, double new)
{
    if (base > 0 && new > 0)
        return log(new) - log(base);
    return new == base ? 0 : copysign(FAR_APART, new - base);
}

/* The least threshold under which this interval would read as unchanged. */
static double percent_needed(struct change change)
{
    return ceil(100 * expm1(fmax(-change.low, change.high)));
}

static char *advise_pairs(const struct comparison *comparison, const struct sides *sides)
{
    struct change change = comparison->change;
    double growth = FIRST_INTERVAL_PAIRS / (double)sides->pairs;
    if (change_is_bounded(change)) {
        double half = (change.high - change.low) / 2;
        growth = pow(half / change_width_needed(change, comparison->threshold), 2);
        if (growth > MOST_GROWTH)
            return alloc_string("the change is too near the threshold for this much noise; use "
                                "another --threshold, or --counters simulated");
    }
    growth = fmax(growth, 2);
    return alloc_printf("about %.0f pairs would settle it: --timeout %.0f",
                        ceil(growth * sides->pairs), ceil(growth * sides->seconds));
}

static void estimate_paired(struct comparison *comparison, const struct number *base,
                            const struct sides *sides, double risk)
{
    const struct number *new = comparison->figure.number;
    double *ratios = alloc_zeroed(new->sample_count + 1, sizeof *ratios);
    size_t count = 0;
    for (size_t b = 0, n = 0; b < base->sample_count && n < new->sample_count;) {
        if (base->processes[b] == new->processes[n])
            ratios[count++] = log_ratio(base->samples[b++], new->samples[n++]);
        else if (base->processes[b] < new->processes[n])
            b++;
        else
            n++;
    }
    comparison->change = new->source == SOURCE_SIMULATED
                             ? paired_simulated_change(ratios, count, risk)
                             : paired_change(ratios, count, risk);
    comparison->advice = advise_pairs(comparison, sides);
    free(ratios);
}

static char *advise_runs(const struct comparison *comparison, struct level base, struct level new,
                         double risk)
{
    if (base.processes == 1 || new.processes == 1)
        return alloc_string("one process says little about the noise between runs; measure both "
                            "sides with mb run, or use --exec");
    size_t rounds = base.processes < new.processes ? base.processes : new.processes;
    if (rounds < LEAST_TELLING_ROUNDS)
        return alloc_printf("%zu rounds say little about the noise; measure both sides with mb run "
                            "--rounds 10",
                            rounds);
    for (unsigned growth = 2; growth <= MOST_GROWTH; growth *= 2) {
        base.sampling /= 2;
        new.sampling /= 2;
        base.freedom *= 2;
        new.freedom *= 2;
        if (verdict_of(unpaired_change(base, new, risk), comparison->figure.better,
                       comparison->threshold) != VERDICT_INCONCLUSIVE)
            return alloc_printf("about %zu rounds a side would settle it: mb run --rounds %zu",
                                growth * rounds, growth * rounds);
    }
    return alloc_string("more rounds cannot tell this from drift; use --exec, a folder of earlier "
                        "results as the base, or a wider --threshold");
}

static char *advise_history(const struct comparison *comparison, size_t count)
{
    if (count < HISTORY_WANTED)
        return alloc_printf("%zu earlier results say little about the noise between days; keep %d "
                            "or more, or use --exec",
                            count, HISTORY_WANTED);
    if (change_is_too_noisy(comparison->change))
        return alloc_string("the earlier results differ too much among themselves; use --exec");
    return alloc_printf("the earlier results differ too much among themselves; use --exec, or "
                        "--threshold %.0f%%",
                        percent_needed(comparison->change));
}

/* A ratio needs two values above zero. */
static void estimate_at_zero(struct comparison *comparison)
{
    double new = comparison->figure.number->value;
    double centre = log_ratio(comparison->base, new);
    bool stopped = new == 0 && comparison->base > 0 && comparison->figure.better == BETTER_HIGHER;
    comparison->change =
        centre == 0 || stopped ? (struct change){centre, centre, centre} : change_unbounded(NAN);
    comparison->advice = alloc_string("a value of zero or less has no ratio; use --expect");
}

/* The allowance for drift is a multiple of the samples' own spread. Other tools take up to millions
 * of samples in one process, which would leave none. */
static struct level level_for(const struct comparison *comparison, const struct number *number)
{
    struct level level = level_of(number);
    if (comparison->imported && level.processes == 1 && !isnan(level.drift))
        level.drift = fmax(level.drift, LEAST_PROCESS_SPREAD * LEAST_PROCESS_SPREAD);
    return level;
}

static void estimate_saved(struct comparison *comparison, const struct number *const *earlier,
                           size_t count, double risk)
{
    struct level *levels = alloc_zeroed(count, sizeof *levels);
    size_t usable = 0;
    for (size_t i = 0; i < count; i++)
        if (earlier[i]->value > 0)
            levels[usable++] = level_for(comparison, earlier[i]);

    struct level new = level_for(comparison, comparison->figure.number);
    if (usable == 1) {
        comparison->change = unpaired_change(levels[0], new, risk);
        comparison->advice = advise_runs(comparison, levels[0], new, risk);
    } else {
        comparison->change = history_change(levels, usable, new, risk);
        comparison->base = exp(new.centre - comparison->change.centre);
        comparison->advice = advise_history(comparison, usable);
    }
    free(levels);
}

void estimate(struct comparison *comparison, const struct number *const *earlier, size_t count,
              const struct sides *sides, double risk)
{
    comparison->base = earlier[0]->value;
    if (sides->pairs > 0)
        estimate_paired(comparison, earlier[0], sides, risk);
    else if (comparison->base > 0 && comparison->figure.number->value > 0)
        estimate_saved(comparison, earlier, count, risk);
    else
        estimate_at_zero(comparison);

    comparison->verdict =
        verdict_of(comparison->change, comparison->figure.better, comparison->threshold);
    if (comparison->verdict != VERDICT_INCONCLUSIVE || !comparison->figure.gated) {
        free(comparison->advice);
        comparison->advice = NULL;
    }
}
