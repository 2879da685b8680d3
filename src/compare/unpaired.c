/* Intervals for saved runs. Samples of one run share whatever state the machine was in, so their
 * spread understates how far a second run may lie, and a plain t-test cries wolf. Each run
 * therefore gets an allowance for drift, until a history of runs can measure it. */
#include "compare/unpaired.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "compare/student.h"

/* Processes differ about four times as much as the samples of one process do. */
#define ONE_PROCESS_FACTOR 4.0
/* Runs are taken to differ by this share of the variance between the processes of one run. */
#define DRIFT_SHARE 0.5
/* The variance of a median over that of the trimmed mean, and of the mean. */
#define MEDIAN_OVER_TRIMMED 1.3
#define MEDIAN_OVER_MEAN 1.57
/* What an interval without its samples is taken to rest on. */
#define ASSUMED_FREEDOM 10
/* The extremes know nothing of drift, so this much of an interval is kept on each side. */
#define UNCUT_WIDTH 0.25
/* A short history leans on the runs' own allowances as if they were this many more days. */
#define PRIOR_DAYS 2

static double square(double x)
{
    return x * x;
}

struct tagged {
    unsigned process;
    double value;
};

static int by_process(const void *a, const void *b)
{
    const struct tagged *x = a, *y = b;
    return (x->process > y->process) - (x->process < y->process);
}

/* Fills `units` with the median of each process, or with the samples if there is only one. */
static size_t independent_units(const struct number *number, double *units, size_t *processes)
{
    struct tagged *samples = alloc_zeroed(number->sample_count + 1, sizeof *samples);
    size_t count = 0;
    for (size_t i = 0; i < number->sample_count; i++)
        if (number->samples[i] > 0)
            samples[count++] = (struct tagged){number->processes ? number->processes[i] : 0,
                                               log(number->samples[i])};
    qsort(samples, count, sizeof *samples, by_process);
    for (size_t i = 0; i < count; i++)
        units[i] = samples[i].value;

    *processes = 1;
    if (count > 0 && samples[0].process != samples[count - 1].process) {
        size_t groups = 0;
        for (size_t first = 0, end = 0; first < count; first = end) {
            while (end < count && samples[end].process == samples[first].process)
                end++;
            units[groups++] = stats_median(units + first, end - first);
        }
        *processes = count = groups;
    }
    free(samples);
    return count;
}

/* Yuen's variance of a mean trimmed by a fifth at each end: a few disturbed samples, which do not
 * move the median, do not widen its interval either. */
static double trimmed_variance(double *units, size_t count, double *freedom)
{
    size_t cut = count / 5, kept = count - 2 * cut;
    stats_sort(units, count);
    for (size_t i = 0; i < cut; i++) {
        units[i] = units[cut];
        units[count - 1 - i] = units[count - 1 - cut];
    }
    *freedom = (double)kept - 1;
    return square(stats_deviation(units, count)) * (count - 1) / (kept * *freedom);
}

/* The allowance for drift that `count` independent parts of one run call for. */
static double drift_between(double sampling, size_t count)
{
    return sampling / MEDIAN_OVER_MEAN * count * DRIFT_SHARE;
}

struct level level_of(const struct number *number)
{
    struct level level = {log(number->value), NAN, NAN, ASSUMED_FREEDOM, 1};
    double *units = alloc_zeroed(number->sample_count + 1, sizeof *units);
    size_t count = independent_units(number, units, &level.processes);
    level.least = stats_quantile(units, count, 0);
    level.most = stats_quantile(units, count, 1);
    if (count >= 2)
        level.sampling = MEDIAN_OVER_TRIMMED * trimmed_variance(units, count, &level.freedom);
    else if (number->has_interval && number->ci95[0] > 0 && number->ci95[1] > 0)
        level.sampling = square((log(number->ci95[1]) - log(number->ci95[0])) / 4);
    else if (number->source == SOURCE_SIMULATED)
        level.sampling = 0;
    free(units);

    if (level.processes > 1)
        level.drift = drift_between(level.sampling, count);
    else
        level.drift = level.sampling * (square(ONE_PROCESS_FACTOR) - 1);
    return level;
}

struct level level_of_rounds(const struct number *number, size_t rounds)
{
    struct level level = level_of(number);
    if (rounds > 1 && level.processes == 1)
        level.drift = drift_between(level.sampling, rounds);
    return level;
}

static struct change around(double centre, double variance, double freedom, double risk)
{
    if (isnan(variance))
        return change_unbounded(centre);
    double half = REPEATABILITY;
    if (variance > 0)
        half = fmax(half, student_critical(risk, freedom) * sqrt(variance));
    return (struct change){centre, centre - half, centre + half};
}

/* A neighbour that slows a few processes a lot inflates the variance, and with it both ends of the
 * interval, until even a doubling is lost in it. But whatever the shape of the noise, a change
 * beyond the extreme pair of processes is as unlikely as one order among all those of the two
 * sides. */
static struct change cut_at_extremes(struct change change, struct level base, struct level new,
                                     double risk)
{
    double n = (double)base.processes, m = (double)new.processes;
    double orders = exp(lgamma(n + m + 1) - lgamma(n + 1) - lgamma(m + 1));
    if (n < 2 || m < 2 || orders < 2 / risk)
        return change;
    change.low = fmax(change.low, fmin(new.least - base.most, change.centre - UNCUT_WIDTH));
    change.high = fmin(change.high, fmax(new.most - base.least, change.centre + UNCUT_WIDTH));
    return change;
}

struct change unpaired_change(struct level base, struct level new, double risk)
{
    double a = base.sampling + base.drift, b = new.sampling + new.drift;
    double welch_freedom = square(a + b) / (square(a) / base.freedom + square(b) / new.freedom);
    return cut_at_extremes(around(new.centre - base.centre, a + b, welch_freedom, risk), base, new,
                           risk);
}

struct level level_of_runs(const struct level *runs, size_t count)
{
    double *centres = alloc_zeroed(count, sizeof *centres);
    double allowance = 0;
    for (size_t i = 0; i < count; i++) {
        centres[i] = runs[i].centre;
        allowance += (runs[i].sampling + runs[i].drift) / count;
    }
    double centre = stats_median(centres, count), freedom = (double)count - 1;
    /* Not trimmed: the bad days are what the history is there to tell of. */
    double days = square(stats_deviation(centres, count));
    free(centres);

    if (!isnan(allowance)) {
        days = fmax(days, (freedom * days + PRIOR_DAYS * allowance) / (freedom + PRIOR_DAYS));
        freedom += PRIOR_DAYS;
    }
    return (struct level){centre, days * MEDIAN_OVER_MEAN / count, 0, freedom, 1};
}

struct change history_change(const struct level *earlier, size_t count, struct level new,
                             double risk)
{
    struct level base = level_of_runs(earlier, count);
    double days = base.sampling * count / MEDIAN_OVER_MEAN;
    return around(new.centre - base.centre, base.sampling + fmax(days, new.sampling), base.freedom,
                  risk);
}
