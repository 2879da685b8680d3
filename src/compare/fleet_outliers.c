/* Finds the hosts that stand out from their group. The group's centre and spread are medians, which
 * the outliers themselves cannot drag along. */
#include "compare/fleet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "compare/student.h"
#include "compare/verdict.h"

/* The median deviation of normal data, times this, is its standard deviation; and it is as exact as
 * a standard deviation from this share of the data. */
#define MEDIAN_DEVIATION_SCALE 1.4826
#define MEDIAN_DEVIATION_EFFICIENCY 0.37
/* What the noise within the hosts' own runs adds to the knowledge of a small group's spread. */
#define OWN_NOISE_FREEDOM 8

struct spread {
    double variance, freedom;
};

/* Sets the figure's median, and gives the spread of the hosts around it, in logarithms. */
static struct spread measure_spread(struct fleet_figure *figure)
{
    double *values = alloc_zeroed(figure->count, sizeof *values);
    for (size_t i = 0; i < figure->count; i++)
        values[i] = figure->readings[i].value;
    figure->median = stats_median(values, figure->count);
    for (size_t i = 0; i < figure->count; i++)
        values[i] = fabs(log(values[i]) - log(figure->median));
    struct spread spread = {pow(MEDIAN_DEVIATION_SCALE * stats_median(values, figure->count), 2),
                            fmax(1, MEDIAN_DEVIATION_EFFICIENCY * figure->count)};

    size_t known = 0;
    for (size_t i = 0; i < figure->count; i++)
        if (!isnan(figure->readings[i].variance))
            values[known++] = figure->readings[i].variance;
    if (known > 0) {
        spread.variance = fmax(spread.variance, stats_median(values, known));
        spread.freedom += OWN_NOISE_FREEDOM;
    }
    free(values);
    return spread;
}

static void search_figure(struct fleet *fleet, struct fleet_figure *figure, double risk)
{
    struct spread spread = measure_spread(figure);
    if (figure->count < FLEET_LEAST_HOSTS)
        return;
    double critical = student_critical(risk, spread.freedom);
    for (size_t i = 0; i < figure->count; i++) {
        const struct fleet_reading *reading = &figure->readings[i];
        double distance = log(reading->value) - log(figure->median);
        /* A host whose own run was noisy has to be that much further out. */
        double chance = critical * sqrt(fmax(spread.variance, reading->variance));
        if (fabs(distance) <= fmax(chance, log1p(figure->threshold)))
            continue;
        struct fleet_host *host = &fleet->hosts[reading->host];
        if (reading->disturbance) {
            fleet_host_add_problem(host, "%s %s stands out, but its run was disturbed (%s)",
                                   figure->name, figure->metric, reading->disturbance);
            continue;
        }
        struct fleet_finding finding = {
            figure, reading->value, exp(figure->better == BETTER_HIGHER ? -distance : distance)};
        APPEND(host->findings, host->finding_count, finding);
    }
}

/* Tells of each host that lacks a figure that most of its group have. Readings are in host order.
 */
static void find_missing(struct fleet *fleet, size_t group, const struct fleet_figure *figure)
{
    size_t hosts = fleet->groups[group].host_count, next = 0;
    if (figure->count == hosts || 2 * figure->count <= hosts)
        return;
    for (size_t i = 0; i < fleet->host_count; i++) {
        if (next < figure->count && figure->readings[next].host == i)
            next++;
        else if (fleet->hosts[i].group == group)
            fleet_host_add_problem(&fleet->hosts[i], "it has no %s for %s", figure->metric,
                                   figure->name);
    }
}

/* The value that more than half of the group have, or NULL. */
static const char *usual_value(json_t *tally, size_t hosts)
{
    size_t absent = hosts;
    const char *value;
    json_t *votes;
    json_object_foreach (tally, value, votes) {
        if (2 * (size_t)json_integer_value(votes) > hosts)
            return value;
        absent -= (size_t)json_integer_value(votes);
    }
    return 2 * absent > hosts ? FACT_ABSENT : NULL;
}

static void find_settings(const struct fleet_group *group, struct fleet_host *host)
{
    const char *key;
    json_t *tally;
    json_object_foreach (group->votes, key, tally) {
        const char *usual = usual_value(tally, group->host_count);
        const char *own = fields_text(host->facts, key, FACT_ABSENT);
        if (usual && strcmp(usual, own) != 0)
            differences_add(&host->settings, NULL, key, usual, own);
    }
}

static int worst_finding_first(const void *a, const void *b)
{
    const struct fleet_finding *x = a, *y = b;
    return (x->slowdown < y->slowdown) - (x->slowdown > y->slowdown);
}

static int worst_host_first(const void *a, const void *b)
{
    const struct fleet_host *const *x = a, *const *y = b;
    int order = worst_finding_first((*x)->findings, (*y)->findings);
    return order ? order : strcmp((*x)->file, (*y)->file);
}

int fleet_find_outliers(struct fleet *fleet, struct error *err)
{
    size_t readings = 0;
    for (size_t g = 0; g < fleet->group_count; g++)
        for (size_t f = 0; f < fleet->groups[g].figure_count; f++)
            readings += fleet->groups[g].figures[f].count;
    if (readings == 0)
        return error_set(err, ERR_INPUT, "none of the results has a figure to compare");

    for (size_t g = 0; g < fleet->group_count; g++) {
        for (size_t f = 0; f < fleet->groups[g].figure_count; f++) {
            search_figure(fleet, &fleet->groups[g].figures[f], FAMILY_RISK / readings);
            find_missing(fleet, g, &fleet->groups[g].figures[f]);
        }
    }
    for (size_t i = 0; i < fleet->host_count; i++) {
        struct fleet_host *host = &fleet->hosts[i];
        if (host->finding_count == 0)
            continue;
        qsort(host->findings, host->finding_count, sizeof *host->findings, worst_finding_first);
        find_settings(&fleet->groups[host->group], host);
        APPEND(fleet->outliers, fleet->outlier_count, host);
    }
    if (fleet->outlier_count > 0)
        qsort(fleet->outliers, fleet->outlier_count, sizeof(struct fleet_host *), worst_host_first);
    return 0;
}

bool fleet_host_passes(const struct fleet_host *host, bool strict)
{
    bool is_slow = host->finding_count > 0 && host->findings[0].slowdown > 1;
    return host->failed_expectations == 0 && !(strict && (is_slow || host->problem_count > 0));
}

bool fleet_passes(const struct fleet *fleet, bool strict)
{
    for (size_t i = 0; i < fleet->host_count; i++)
        if (!fleet_host_passes(&fleet->hosts[i], strict))
            return false;
    return true;
}
