/* What the readings of one figure of a long run say: its levels, and the steps between them. */
#include <math.h>
#include <stdlib.h>

#include "base/change_points.h"
#include "base/stats.h"
#include "probes/survey/long_run.h"
#include "report/chart/chart.h"

/* Readings are joined into at most this many points, however long the run. */
#define MOST_POINTS 1000
#define LEAST_CHANGE 0.1
#define MOST_RELAPSE 0.1
/* A level lasts for a sixth of the points, but within these limits. */
#define SHORTEST_LEVEL 3
#define LONG_ENOUGH_LEVEL 8
/* With fewer points, not finding a step says nothing. */
#define ENOUGH_POINTS 12
#define SAMPLES 9

struct analysis {
    struct document *document;
    struct result *result;
    const struct long_run_readings *readings;
    double *points; /* each is the median of some neighbouring readings */
    size_t count;
    struct change_points steps;
};

/* Cuts `count` items into equal parts, and returns where one of them starts. */
static size_t part_start(size_t count, size_t part, size_t parts)
{
    return count * part / parts;
}

static size_t first_reading(const struct analysis *analysis, size_t point)
{
    return part_start(analysis->readings->count, point, analysis->count);
}

static void join_readings(struct analysis *analysis)
{
    const struct long_run_readings *readings = analysis->readings;
    double *rates = alloc_zeroed(readings->count, sizeof *rates);
    for (size_t i = 0; i < readings->count; i++)
        rates[i] = readings->items[i].rate;
    analysis->count = readings->count < MOST_POINTS ? readings->count : MOST_POINTS;
    analysis->points = alloc_zeroed(analysis->count, sizeof *analysis->points);
    for (size_t i = 0; i < analysis->count; i++) {
        size_t first = first_reading(analysis, i);
        analysis->points[i] = stats_median(rates + first, first_reading(analysis, i + 1) - first);
    }
    free(rates);
}

/* The first point of a level; for the level after the last, the number of points. */
static size_t level_start(const struct analysis *analysis, size_t level)
{
    if (level > analysis->steps.count)
        return analysis->count;
    return level ? analysis->steps.items[level - 1].index : 0;
}

static double level_rate(const struct analysis *analysis, size_t level)
{
    size_t start = level_start(analysis, level);
    return stats_median(analysis->points + start, level_start(analysis, level + 1) - start);
}

/* Halfway between the last reading before a point and the point's first. */
static double time_before(const struct analysis *analysis, size_t point)
{
    const struct long_run_reading *readings = analysis->readings->items;
    size_t first = first_reading(analysis, point);
    if (first == analysis->readings->count)
        return readings[first - 1].time_s;
    return (readings[first - 1].time_s + readings[first].time_s) / 2;
}

/* Neighbouring points share the machine's mood, so a level's samples are stretches of it. */
static void add_level(const struct analysis *analysis, const char *name, size_t level, bool main)
{
    struct metric metric = {name, analysis->readings->unit, BETTER_HIGHER, .main = main};
    const double *points = analysis->points + level_start(analysis, level);
    size_t count = level_start(analysis, level + 1) - level_start(analysis, level);
    for (size_t i = 0, parts = count < SAMPLES ? count : SAMPLES; i < parts; i++) {
        size_t first = part_start(count, i, parts);
        numbers_sample(&analysis->result->metrics, &metric,
                       stats_median(points + first, part_start(count, i + 1, parts) - first));
    }
    numbers_summarise(&analysis->result->metrics);
}

static double change_percent(const struct change_point *step)
{
    return 100 * (step->after / step->before - 1);
}

static void add_series(const struct analysis *analysis)
{
    const char *unit = analysis->readings->unit;
    struct series *timeline = series_add(&analysis->result->series, "timeline");
    series_add_column(timeline, "time_s", "s", SOURCE_MEASURED);
    series_add_column(timeline, "rate", unit, SOURCE_MEASURED);
    series_add_column(timeline, "level", unit, SOURCE_DERIVED);
    for (size_t level = 0; level <= analysis->steps.count; level++) {
        double rate = level_rate(analysis, level);
        for (size_t i = level_start(analysis, level); i < level_start(analysis, level + 1); i++)
            series_add_row(timeline,
                           (double[]){time_before(analysis, i + 1), analysis->points[i], rate});
    }
    struct series *steps = series_add(&analysis->result->series, "steps");
    series_add_column(steps, "at_s", "s", SOURCE_DERIVED);
    series_add_column(steps, "before", unit, SOURCE_DERIVED);
    series_add_column(steps, "after", unit, SOURCE_DERIVED);
    series_add_column(steps, "change", "percent", SOURCE_DERIVED);
    for (size_t i = 0; i < analysis->steps.count; i++) {
        const struct change_point *step = &analysis->steps.items[i];
        series_add_row(steps, (double[]){time_before(analysis, step->index), step->before,
                                         step->after, change_percent(step)});
    }
}

/* The shares of a level's readings that had each warning. */
struct disturbances {
    double throttled, stolen, preempted;
};

static struct disturbances disturbances_of(const struct analysis *analysis, size_t level)
{
    size_t first = first_reading(analysis, level_start(analysis, level));
    size_t end = first_reading(analysis, level_start(analysis, level + 1));
    struct disturbances shares = {0};
    for (size_t i = first; i < end; i++) {
        const struct long_run_reading *reading = &analysis->readings->items[i];
        shares.throttled += reading->throttled / (double)(end - first);
        shares.stolen += reading->stolen / (double)(end - first);
        shares.preempted += reading->preempted / (double)(end - first);
    }
    return shares;
}

/* A warning is the cause of a fall if most readings have it after the step, and not before. */
static const char *cause_of_fall(const struct analysis *analysis, size_t step)
{
    struct disturbances before = disturbances_of(analysis, step);
    struct disturbances after = disturbances_of(analysis, step + 1);
    if (after.throttled - before.throttled > 0.5)
        return "The cgroup's CPU quota began to hold it back.";
    if (after.stolen - before.stolen > 0.5)
        return "The hypervisor began to take CPU time away, as it does when CPU credits run out.";
    if (after.preempted - before.preempted > 0.5)
        return "Other work on this machine began to take CPU time.";
    return "Spent burst credits, heat or a neighbour can do that.";
}

/* Is a rate beyond what was usual until the step, in the step's direction? The end of a spell of
 * high speed is a fall, but only back to the usual. */
static bool is_unusual(const struct analysis *analysis, const struct change_point *step,
                       double rate)
{
    double usual = stats_median(analysis->points, step->index);
    return step->after < step->before ? rate <= usual * (1 - LEAST_CHANGE)
                                      : usual <= rate * (1 - LEAST_CHANGE);
}

/* Does the rate stay unusual for nearly all of the remaining time, and end so? */
static bool is_lasting(const struct analysis *analysis, size_t index)
{
    const struct change_point *steps = analysis->steps.items, *step = &steps[index];
    size_t usual_points = 0;
    for (size_t i = index; i < analysis->steps.count; i++)
        if (!is_unusual(analysis, step, steps[i].after))
            usual_points += level_start(analysis, i + 2) - steps[i].index;
    return is_unusual(analysis, step, step->after) &&
           is_unusual(analysis, step, steps[analysis->steps.count - 1].after) &&
           (double)usual_points <= MOST_RELAPSE * (double)(analysis->count - step->index);
}

/* Takes over the message. */
static void add_finding(const struct analysis *analysis, const char *code, char *message)
{
    digest_add_finding(analysis->document, code, analysis->result, "sustained_rate",
                       quantity_exact(0), "%s %s", analysis->readings->label, message);
    free(message);
}

/* "fell by 60% at 31:12, from 3.00 k/s to 1.20 k/s"; the caller frees it. */
static char *describe_step(const struct analysis *analysis, const struct change_point *step)
{
    const char *unit = analysis->readings->unit;
    return alloc_printf(
        "%s %sby %.0f%% %s %s, from %s to %s", step->after < step->before ? "fell" : "rose",
        step->gradual ? "gradually " : "", fabs(change_percent(step)),
        step->gradual ? "around" : "at", chart_duration(time_before(analysis, step->index)).s,
        format_value(step->before, unit).s, format_value(step->after, unit).s);
}

static void report_lasting(const struct analysis *analysis, size_t index)
{
    const struct change_point *step = &analysis->steps.items[index];
    bool fell = step->after < step->before;
    char *message = describe_step(analysis, step);
    alloc_append(&message, ", ", "and stayed %s.", fell ? "down" : "up");
    if (fell)
        alloc_append(&message, " ", "%s", cause_of_fall(analysis, index));
    add_finding(analysis, fell ? "step_down" : "step_up", message);
}

/* A busy host moves a figure back and forth all day, which makes one finding and not dozens. */
static void report_passing(const struct analysis *analysis, size_t deepest, size_t falls)
{
    const struct change_point *step = &analysis->steps.items[deepest];
    double lasted = time_before(analysis, level_start(analysis, deepest + 2)) -
                    time_before(analysis, step->index);
    char *message = describe_step(analysis, step);
    alloc_append(&message, ", ", "for %s.", chart_duration(lasted).s);
    if (falls > 1)
        alloc_append(&message, " ", "That was the deepest of %zu falls that did not last.", falls);
    alloc_append(&message, " ", "%s", cause_of_fall(analysis, deepest));
    add_finding(analysis, "dip", message);
}

/* Are the last few points all well below nearly all of the first half? That may be a step with too
 * little evidence yet, so it must not be denied. */
static bool report_low_end(const struct analysis *analysis)
{
    const double *last = analysis->points + analysis->count - SHORTEST_LEVEL;
    size_t half = analysis->count / 2;
    if (stats_quantile(last, SHORTEST_LEVEL, 1) >
        (1 - LEAST_CHANGE) * stats_quantile(analysis->points, half, 0.1))
        return false;
    double kept = stats_median(last, SHORTEST_LEVEL) / stats_median(analysis->points, half);
    add_finding(analysis, "ended_low",
                alloc_printf("ended %.0f%% lower than in the first half. A longer run would tell "
                             "whether that is a step or noise.",
                             100 * (1 - kept)));
    return true;
}

static void report_no_step(const struct analysis *analysis)
{
    if (analysis->count < ENOUGH_POINTS) {
        add_finding(
            analysis, "too_short",
            alloc_printf("had only %zu of the %d readings that it takes to rule out a step.",
                         analysis->count, ENOUGH_POINTS));
        return;
    }
    struct quantity range =
        quantity_between(stats_median(analysis->points, analysis->count),
                         stats_quantile(analysis->points, analysis->count, 0.05),
                         stats_quantile(analysis->points, analysis->count, 0.95));
    add_finding(analysis, "no_step",
                alloc_printf("showed no step down; it was %s for 90%% of the time.",
                             quantity_format_range(range, analysis->readings->unit).s));
}

static void report_steps(const struct analysis *analysis)
{
    const struct change_point *steps = analysis->steps.items;
    size_t lasting = 0, falls = 0, deepest = 0;
    for (size_t i = 0; i < analysis->steps.count; i++) {
        if (is_lasting(analysis, i)) {
            report_lasting(analysis, i);
            lasting++;
        } else if (steps[i].after < steps[i].before &&
                   is_unusual(analysis, &steps[i], steps[i].after) &&
                   (!falls++ || steps[i].after < steps[deepest].after)) {
            deepest = i;
        }
    }
    if (falls)
        report_passing(analysis, deepest, falls);
    else if (!lasting && (analysis->count < 2 * SHORTEST_LEVEL || !report_low_end(analysis)))
        report_no_step(analysis);
}

void long_run_conclude(struct document *document, struct result *result,
                       const struct long_run_readings *readings)
{
    struct analysis analysis = {document, result, readings};
    join_readings(&analysis);
    size_t least = analysis.count / 6;
    least = least < SHORTEST_LEVEL ? SHORTEST_LEVEL : least;
    least = least > LONG_ENOUGH_LEVEL ? LONG_ENOUGH_LEVEL : least;
    analysis.steps = change_points_find(analysis.points, analysis.count, least, LEAST_CHANGE);
    fields_set_count(result->params, "readings", readings->count);
    add_level(&analysis, "sustained_rate", analysis.steps.count, true);
    add_level(&analysis, "initial_rate", 0, false);
    add_series(&analysis);
    char *label = alloc_printf("%s, long run", readings->label);
    digest_add_key_number(document, label, result, "sustained_rate");
    free(label);
    report_steps(&analysis);
    free(analysis.steps.items);
    free(analysis.points);
}
