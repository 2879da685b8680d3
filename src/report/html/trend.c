#include "report/html/trend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compare/obstacle.h"
#include "compare/verdict.h"

/* One or two runs that stand out are a spike, and not yet a change. */
#define LEAST_RUNS_AT_A_LEVEL 3

/* A run that is nothing but a sweep has a history too: that of each point. */
static char *by_figure_or_point(const struct entry *entry)
{
    if (!entry->run->has_plain_result && !entry->key_number && answer_of(entry->result))
        return alloc_string(entry->result->name);
    return by_figure(entry);
}

static char *by_machine(const struct entry *entry)
{
    return alloc_printf("%zu", entry->run->machine->index);
}

/* A warning that most runs have describes the machine, and explains no single point. */
static void find_warnings(struct trend_line *line)
{
    json_t *counts = json_object();
    for (size_t i = 0; i < line->count; i++) {
        const struct result *result = line->points[i].entry.result;
        for (size_t w = 0; w < result->warning_count; w++)
            fields_set_count(counts, result->warnings[w].code,
                             fields_count(counts, result->warnings[w].code, 0) + 1);
    }
    for (struct trend_point *point = line->points; point < line->points + line->count; point++) {
        const struct result *result = point->entry.result;
        if (!point->number)
            continue;
        point->warning = disturbance_of(result, point->number);
        point->disturbed = point->warning != NULL;
        for (size_t w = 0; w < result->warning_count && !point->warning; w++)
            if (2 * fields_count(counts, result->warnings[w].code, 0) <= line->count)
                point->warning = &result->warnings[w];
    }
    json_decref(counts);
}

/* Disturbed runs are passed over, unless there is little else. */
static void find_changes(struct trend_line *line)
{
    size_t disturbed = 0;
    for (size_t i = 0; i < line->count; i++)
        disturbed += line->points[i].disturbed;
    double *values = alloc_zeroed(line->count, sizeof *values);
    for (size_t i = 0; i < line->count; i++) {
        const struct trend_point *point = &line->points[i];
        bool counts = point->number && (!point->disturbed || 2 * disturbed > line->count);
        values[i] = counts ? point->number->value : NAN;
    }
    line->changes = change_points_find(values, line->count, LEAST_RUNS_AT_A_LEVEL,
                                       DEFAULT_THRESHOLD / (1 + DEFAULT_THRESHOLD));
    free(values);
}

/* The run whose work a machine's line follows. A survey fits its work to the machine, as with the
 * widest vectors, so another machine's newest run may have another name for the same figure. */
static const struct entry *model_for(struct entries own, const struct entry *newest)
{
    const struct entry *last = &own.items[own.count - 1];
    bool is_alike = last->result->workload_version == newest->result->workload_version &&
                    strcmp(figure_of(last)->name, figure_of(newest)->name) == 0 &&
                    strcmp(figure_of(last)->unit, figure_of(newest)->unit) == 0;
    return is_alike ? last : newest;
}

static struct trend trend_of(struct entries runs)
{
    struct groups machines = groups_by(runs, by_machine);
    struct trend trend = {runs.items[runs.count - 1],
                          alloc_zeroed(machines.count, sizeof *trend.lines), machines.count};
    for (size_t i = 0; i < machines.count; i++) {
        struct entries own = machines.items[i];
        struct trend_line *line = &trend.lines[i];
        *line = (struct trend_line){own.items->run->machine,
                                    alloc_zeroed(own.count, sizeof *line->points), own.count};
        const struct entry *model = model_for(own, &trend.newest);
        for (size_t j = 0; j < own.count; j++)
            line->points[j] =
                (struct trend_point){own.items[j], figure_beside(&own.items[j], model)};
        find_warnings(line);
        find_changes(line);
        trend.change_count += line->changes.count;
    }
    groups_free(&machines);
    return trend;
}

struct trends trends_find(const struct collection *collection)
{
    struct entries figures = entries_by_key_number(collection->history);
    struct groups groups = groups_by(figures, by_figure_or_point);
    struct trends trends = {alloc_zeroed(groups.count + 1, sizeof *trends.items), groups.count};
    for (size_t i = 0; i < groups.count; i++)
        trends.items[i] = trend_of(groups.items[i]);
    groups_free(&groups);
    free(figures.items);
    return trends;
}

void trends_free(struct trends *trends)
{
    for (struct trend *trend = trends->items; trend < trends->items + trends->count; trend++) {
        for (size_t i = 0; i < trend->line_count; i++) {
            free(trend->lines[i].points);
            free(trend->lines[i].changes.items);
        }
        free(trend->lines);
    }
    free(trends->items);
    *trends = (struct trends){0};
}
