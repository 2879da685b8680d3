/* Rebuilds the plan that perf must have had, so that saved counts meet the very code that live ones
 * do. The hard part is the groups, which perf does not print. */
#include "import/perf_run.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "compare/student.h"
#include "counters/totals.h"

#define NS_PER_MS 1e6

/* A row, and the event of the plan that it counts. */
struct entry {
    const struct perf_row *row;
    struct event *event;
};

struct entries {
    struct entry *items;
    size_t count;
};

static bool has_count(const struct perf_row *row)
{
    return !isnan(row->count.value) && row->count.running > 0;
}

static char *row_problem(const struct perf_row *row)
{
    if (has_count(row))
        return NULL;
    return alloc_printf("perf says <not %s>", row->line.unsupported ? "supported" : "counted");
}

static enum scope scope_of(const struct perf_row *row)
{
    unsigned modes = row->name.modes;
    return !(modes & MODES_USER) ? SCOPE_KERNEL : modes & MODES_KERNEL ? SCOPE_BOTH : SCOPE_USER;
}

/* The first row with a count speaks for an event. A row in another mode is another event. */
static bool adopt(struct event *event, const struct perf_row *row)
{
    if (!event->problem)
        return event->scope == scope_of(row) && has_count(row);
    free(event->problem);
    event->scope = scope_of(row);
    event->problem = event->scope == SCOPE_USER && (event->traits & EVENT_KERNEL_ONLY)
                         ? alloc_string("perf counted user mode alone, where it reads a false 0")
                         : row_problem(row);
    return !event->problem;
}

static struct event *software_event(struct counter_plan *plan, const struct perf_row *row)
{
    for (int i = 0; i < SOFTWARE_COUNT && !row->name.pmu[0]; i++)
        if (strcmp(row->name.event, plan->software[i].name) == 0)
            return &plan->software[i];
    return NULL;
}

/* Gives a row to the event that it counts, if that is the core's or one of the kernel's four. */
static void sort_row(struct counter_plan *plan, const struct perf_row *row, struct entries *on_core,
                     struct entries *others)
{
    struct event *software = software_event(plan, row);
    int index = perf_event_find(plan->cores->family, row->name);
    if (software && software->problem && adopt(software, row))
        APPEND(others->items, others->count, (struct entry){row, software});
    else if (index >= 0 && adopt(&plan->cores->events[index], row))
        APPEND(on_core->items, on_core->count, (struct entry){row, &plan->cores->events[index]});
}

/* Every event but the kernel's four is also reported under perf's name, as perf printed it. */
static void add_request(struct counter_plan *plan, const struct perf_row *row,
                        struct entries *others)
{
    const struct perf_line *line = &row->line;
    for (size_t i = 0; i < plan->request_count; i++)
        if (strcmp(plan->requests[i].name, line->name) == 0)
            return;
    if (catalog_index(line->name) >= 0 || software_event(plan, row))
        return;
    struct event *event =
        plan_own_event(plan, (struct event){.scope = scope_of(row), .problem = row_problem(row)});
    APPEND(others->items, others->count, (struct entry){row, event});
    const char *unit = strcmp(line->unit, "msec") == 0 ? "ns" : *line->unit ? line->unit : "count";
    APPEND(plan->requests, plan->request_count,
           (struct request){alloc_string(line->name), unit, .elsewhere = event, .software = -1});
}

static unsigned ratios_within(const struct core *core, const struct entry *entries, size_t count)
{
    uint64_t present = 0;
    unsigned ratios = 0;
    for (size_t i = 0; i < count; i++)
        present |= UINT64_C(1) << (entries[i].event - core->events);
    for (const struct program *p = core->programs; p < core->programs + CATALOG_SIZE; p++) {
        bool whole = p->event_count > 1;
        for (unsigned i = 0; i < p->event_count; i++)
            whole &= present >> p->events[i] & 1;
        ratios += whole;
    }
    return ratios;
}

/* How likely a group is to end before entry `at`. Events of one group ran for the same time; groups
 * are made for formulas, so none is of one event; and perf prints a metric on its group's first
 * line. */
static unsigned boundary_score(const struct core *core, const struct entry *entries, size_t count,
                               size_t at)
{
    const struct perf_row *before = entries[at - 1].row, *after = entries[at].row;
    size_t rest = count - at < GROUP_EVENTS ? count - at : GROUP_EVENTS;
    bool times_differ = before->count.running != after->count.running ||
                        before->count.run_ns != after->count.run_ns;
    unsigned left = ratios_within(core, entries, at),
             right = ratios_within(core, entries + at, rest);
    return 1000U * times_differ + 100U * (left && right) + 2 * (left + right) +
           after->line.has_metric;
}

/* An event that comes again is in a new group, which starts somewhere after its last row. */
static size_t group_length(const struct core *core, const struct entry *entries, size_t count)
{
    for (size_t again = 1; again < count; again++) {
        size_t first = 0, best = again;
        while (first < again && entries[first].event != entries[again].event)
            first++;
        for (size_t at = again; at > first; at--)
            if (boundary_score(core, entries, count, at) >
                boundary_score(core, entries, count, best))
                best = at;
        if (first < again || again == GROUP_EVENTS)
            return best;
    }
    return count;
}

static void add_groups(struct counter_plan *plan, struct entries on_core, struct entries others)
{
    for (size_t at = 0; at < on_core.count;) {
        size_t length = group_length(plan->cores, on_core.items + at, on_core.count - at);
        struct event_group *group = plan_add_group(plan, GROUP_PERF, 0);
        while (length--)
            event_list_add(&group->events, on_core.items[at++].event);
    }
    for (size_t i = 0; i < others.count; i++)
        event_list_add(&plan_add_group(plan, GROUP_PERF, NO_CORE)->events, others.items[i].event);
    plan_number_readings(plan);
}

/* perf prints counts that it has scaled, so that is undone here and done again by the figures. The
 * counts of the event `raised`, or of all events if `all`, are raised by their standard error. */
static void fill_readings(struct reading *readings, struct entries entries,
                          const struct event *raised, bool all)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct perf_row *row = entries.items[i].row;
        double count = row->count.value;
        if (all || entries.items[i].event == raised)
            count += row->count.error;
        count *= strcmp(row->line.unit, "msec") == 0 ? NS_PER_MS : 1;
        readings[i] =
            (struct reading){count * row->count.running, 1, row->count.running, .taken = true};
    }
}

void perf_run_set_interval(const struct perf_run *run, struct number *number, double error)
{
    double repeats = run->repeats > 1 ? run->repeats : PERF_ASSUMED_REPEATS;
    double half = student_critical(0.05, repeats - 1) * error;
    number->aggregate =
        number->aggregate == AGGREGATE_MEDIAN ? AGGREGATE_POOLED : number->aggregate;
    number->has_interval = true;
    number->ci95[0] = fmax(0, number->value - half);
    number->ci95[1] = number->value + half;
}

/* A figure's error is the sum of what each of its events' errors does to it, since perf does not
 * say how they are correlated. */
static void add_intervals(const struct perf_run *run, struct counter_totals *totals,
                          struct entries on_core, struct entries others, struct numbers *counters)
{
    const struct core *core = totals->plan->cores;
    double *errors = alloc_zeroed(counters->count, sizeof(*errors));
    for (unsigned event = 0; event <= core->event_count; event++) {
        struct numbers raised = {0};
        fill_readings(totals->readings, on_core, core->events + event, false);
        fill_readings(totals->readings + on_core.count, others, NULL, event == core->event_count);
        counter_totals_report(totals, (struct counter_basis){.per_sample = true}, &raised);
        for (size_t i = 0; i < counters->count; i++)
            errors[i] += fmax(0, fabs(raised.items[i]->value - counters->items[i]->value));
        numbers_free(&raised);
    }
    for (size_t i = 0; i < counters->count; i++)
        if (errors[i] > 0)
            perf_run_set_interval(run, counters->items[i], errors[i]);
    free(errors);
}

/* Applies the family's formulas to `chosen`, which it frees, and lists the rows of `listed`. */
static void report_rows(struct perf_run chosen, const struct perf_run *listed,
                        const struct family *family, struct numbers *counters)
{
    struct counter_plan *plan = plan_empty(COUNTERS_AUTO);
    struct core *core = plan_add_core(plan, family, "cpu", PERF_TYPE_RAW);
    struct entries on_core = {0}, others = {0};
    bool has_errors = false;
    plan->from_file = true;
    for (unsigned i = 0; i < core->event_count; i++)
        core->events[i].problem = alloc_printf("the file has no %s", core->events[i].name);
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        plan->software[i].problem = alloc_string("the file does not have it");
    perf_run_join_modes(&chosen);
    for (size_t i = 0; i < chosen.row_count; i++)
        if (chosen.rows[i].name.modes & (MODES_USER | MODES_KERNEL))
            sort_row(plan, &chosen.rows[i], &on_core, &others);
    for (size_t i = 0; i < listed->row_count; i++) {
        add_request(plan, &listed->rows[i], &others);
        has_errors |= listed->rows[i].count.error > 0;
    }
    core_compile(core);
    add_groups(plan, on_core, others);

    struct counter_totals *totals = counter_totals_new(plan);
    fill_readings(totals->readings, on_core, NULL, false);
    fill_readings(totals->readings + on_core.count, others, NULL, false);
    counter_totals_report(totals, (struct counter_basis){.per_sample = true}, counters);
    if (has_errors)
        add_intervals(listed, totals, on_core, others, counters);
    counter_totals_free(totals);
    counter_plan_free(plan);
    free(on_core.items);
    free(others.items);
    free(chosen.rows);
}

/* The PMU of the kind of core that the family's formulas are for. */
static const char *own_pmu(const struct perf_run *run, const struct family *family)
{
    for (size_t i = 0; i < run->row_count; i++)
        if (run->rows[i].name.on_core && !text_starts_with(run->rows[i].name.pmu, "cpu_"))
            return run->rows[i].name.pmu;
    return family->hybrid_pmu ? family->hybrid_pmu : "cpu_core";
}

/* Counts add up over the kinds of core. Shares of pipeline slots do not, as the kinds differ in
 * width, so those stay the shares of the family's own kind. */
void perf_run_report(const struct perf_run *run, const struct family *family, struct result *result)
{
    struct perf_run own = {0}, all = {0};
    const char *pmu = own_pmu(run, family);
    bool has_other_kinds = false;
    for (size_t i = 0; i < run->row_count; i++) {
        struct perf_row row = run->rows[i];
        if (!row.name.on_core || strcmp(row.name.pmu, pmu) == 0)
            APPEND(own.rows, own.row_count, row);
        else
            has_other_kinds = true;
        if (row.name.on_core) {
            row.count = row.all_kinds;
            row.name.pmu[0] = '\0';
        }
        if (!row.name.pmu[0] && (row.name.on_core || row.name.generic) && has_count(&row))
            APPEND(all.rows, all.row_count, row);
    }
    struct numbers *counters = &result->counters, sums = {0};
    report_rows(own, run, family, counters);
    if (has_other_kinds)
        report_rows(all, run, family, &sums);
    else
        free(all.rows);
    for (int i = 0; has_other_kinds && i < CATALOG_SIZE; i++) {
        const struct number *sum = numbers_find(&sums, catalog[i].metric.name);
        struct number *part = numbers_find(counters, catalog[i].metric.name);
        if (number_available(sum) && !metric_is_share(&catalog[i].metric))
            numbers_copy(counters, sum);
        else if (number_available(part))
            number_set_estimated(part, "it covers only one kind of core, %s", pmu);
    }
    numbers_free(&sums);
}
