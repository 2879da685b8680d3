/* Adds up perf's counts over CPUs, intervals, kinds of core and privilege levels. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "import/perf_run.h"

/* perf rounds each share of the time to 0.01%, and reads its counters one after another. */
#define SHARE_TOLERANCE 0.02
#define WHOLE_SHARE 0.999

/* An interval in which the command slept is <not counted>, and adds nothing. */
void perf_count_add(struct perf_count *sum, struct perf_count more)
{
    if (isnan(more.value))
        return;
    if (isnan(sum->value)) {
        *sum = more;
        return;
    }
    sum->value += more.value;
    sum->unscaled += more.unscaled;
    sum->error += more.error;
    sum->run_ns += more.run_ns;
    sum->running = fmin(sum->running, more.running);
}

static bool same_event(const struct perf_row *a, const struct perf_row *b)
{
    return strcasecmp(a->name.event, b->name.event) == 0;
}

static bool names_pmu(const struct perf_row *const *rows, size_t count, const struct perf_row *row)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(rows[i]->name.pmu, row->name.pmu) == 0)
            return true;
    return false;
}

unsigned perf_run_core_kinds(const struct perf_run *run)
{
    const struct perf_row *kinds[PERF_RUN_ROWS];
    unsigned count = 0;
    for (size_t i = 0; i < run->row_count; i++)
        if (run->rows[i].name.on_core && !names_pmu(kinds, count, &run->rows[i]))
            kinds[count++] = &run->rows[i];
    return count;
}

/* A task runs on one kind of core at a time, but perf scales each kind's count as if the task had
 * run there throughout. So the counts as they were read are added, and scaled only for the time in
 * which no kind counted. Counts of whole CPUs are right as perf prints them. */
static struct perf_count sum_of_kinds(const struct perf_row *const *parts, size_t count,
                                      enum perf_target target)
{
    struct perf_count sum = {NAN};
    double shares = 0, least_enabled = INFINITY, most_enabled = 0;
    for (size_t i = 0; i < count; i++) {
        struct perf_count part = parts[i]->interval;
        if (parts[i]->line.unsupported)
            return (struct perf_count){NAN};
        if (isnan(part.value))
            continue;
        perf_count_add(&sum, part);
        double share = part.value > 0 ? part.unscaled / part.value : part.running;
        shares += share;
        if (share > SHARE_TOLERANCE) {
            least_enabled = fmin(least_enabled, part.run_ns / share);
            most_enabled = fmax(most_enabled, part.run_ns / share);
        }
    }
    /* Without a heading: a task's events were all enabled for one time, and share it out. */
    bool like_task =
        shares <= 1 + SHARE_TOLERANCE && most_enabled <= least_enabled * (1 + SHARE_TOLERANCE);
    if (sum.value > 0 && shares > 0 &&
        (target == PERF_TARGET_UNKNOWN ? like_task : target == PERF_TARGET_TASK)) {
        sum.running = shares >= WHOLE_SHARE ? 1 : shares;
        sum.error *= sum.unscaled / sum.running / sum.value;
        sum.value = round(sum.unscaled / sum.running);
    }
    return sum;
}

void perf_run_end_interval(struct perf_run *run)
{
    unsigned kinds = perf_run_core_kinds(run);
    bool taken[PERF_RUN_ROWS] = {0};
    const struct perf_row *parts[PERF_RUN_ROWS];
    for (size_t i = 0; i < run->row_count; i++) {
        struct perf_row *row = &run->rows[i];
        size_t count = 0;
        /* A raw code means different things on different kinds of x86 core. */
        bool comparable = row->name.on_core && !taken[i] &&
                          (strncmp(row->name.pmu, "cpu_", 4) != 0 || row->name.generic ||
                           strpbrk(row->name.event, ".-"));
        for (size_t j = i; comparable && j < run->row_count && count < kinds; j++) {
            const struct perf_row *other = &run->rows[j];
            if (!taken[j] && other->name.on_core && same_event(row, other) &&
                other->name.modes == row->name.modes && !names_pmu(parts, count, other)) {
                parts[count++] = other;
                taken[j] = true;
            }
        }
        if (count > 0 && count == kinds)
            perf_count_add(&row->all_kinds,
                           kinds > 1 ? sum_of_kinds(parts, count, run->target) : row->interval);
        perf_count_add(&row->count, row->interval);
        row->interval = (struct perf_count){NAN};
    }
}

void perf_run_join_modes(struct perf_run *run)
{
    size_t kept = 0;
    for (size_t i = 0; i < run->row_count; i++) {
        struct perf_row row = run->rows[i];
        for (size_t j = i + 1; j < run->row_count && row.name.modes && !isnan(row.count.value);
             j++) {
            struct perf_row *other = &run->rows[j];
            unsigned shared = row.name.modes & other->name.modes;
            if (!other->name.modes || other->name.modes == row.name.modes ||
                isnan(other->count.value) || !same_event(&row, other) ||
                strcmp(row.name.pmu, other->name.pmu) != 0 || (shared && shared != row.name.modes))
                continue;
            /* A count of more modes replaces this one. A clock runs in every mode anyway. */
            if (shared || strstr(row.name.event, "-clock"))
                row.count = other->count;
            else
                perf_count_add(&row.count, other->count);
            row.name.modes |= other->name.modes;
            other->name.modes = 0;
        }
        if (row.name.modes)
            run->rows[kept++] = row;
    }
    run->row_count = kept;
}
