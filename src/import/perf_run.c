/* Rebuilds the plan that perf must have had, so that saved counts meet the very code that live ones
 * do. The hard part is the groups, which perf does not print. */
#include "import/perf_run.h"

#include <linux/perf_event.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "counters/event_names.h"
#include "counters/totals.h"

#define NS_PER_MS 1e6

/* A row, and the event of the plan that it counts. */
struct entry {
    const struct perf_line *row;
    struct event *event;
};

struct entries {
    struct entry *items;
    size_t count;
};

/* The places that all x86 cores give these terms. Arm has only the first, 16 bits wide. */
static bool config_of_terms(char *terms, bool x86, uint64_t *config)
{
    static const struct {
        const char *name;
        unsigned shift;
    } fields[] = {{"event", 0}, {"config", 0}, {"umask", 8}, {"edge", 18},
                  {"any", 21},  {"inv", 23},   {"cmask", 24}};
    *config = 0;
    for (char *term; (term = strsep(&terms, ","));) {
        const char *name = strsep(&term, "=");
        uint64_t value = term ? strtoull(term, NULL, 0) : 1;
        size_t i = 0;
        while (i < COUNT_OF(fields) && strcmp(name, fields[i].name) != 0)
            i++;
        if (i == COUNT_OF(fields))
            return false;
        *config |= i == 0 && x86 ? (value & 0xff) | value >> 8 << 32 : value << fields[i].shift;
    }
    return true;
}

/* The index in the family's table, or -1. Takes pmu/ and / off the name. */
static int find_event(const struct family *family, char *name)
{
    char *slash = strchr(name, '/');
    if (slash) {
        *slash = '\0';
        bool ours = strcmp(name, "cpu") == 0 || text_starts_with(name, "armv") ||
                    (text_starts_with(name, "cpu_") &&
                     strcmp(name, family->hybrid_pmu ? family->hybrid_pmu : "cpu_core") == 0);
        if (!ours)
            return -1;
        name = slash + 1;
        name[strcspn(name, "/:")] = '\0';
    }
    const struct family_event *named = family_event_named(family, name), *event;
    uint64_t config = 0;
    bool raw = !named && (event_parse_raw(name, &config) ||
                          (slash && config_of_terms(name, family->vendor, &config)));
    for (int i = 0; (event = family_event_at(family, (size_t)i)); i++)
        if (event == named || (raw && event->config == config && !(event->traits & EVENT_GENERIC)))
            return i;
    return -1;
}

/* Hybrid CPUs put the mode inside the slashes, as in cpu_core/cycles:u/. */
static enum scope cut_scope(char *name)
{
    enum scope scope = SCOPE_BOTH;
    if (!event_cut_scope(name, &scope) && text_ends_with(name, "/")) {
        name[strlen(name) - 1] = '\0';
        event_cut_scope(name, &scope);
    }
    return scope;
}

bool perf_event_is_known(const struct family *family, const char *name)
{
    char *bare = alloc_string(name);
    cut_scope(bare);
    bool known = kernel_event_named(bare) || find_event(family, bare) >= 0;
    free(bare);
    return known;
}

static char *row_problem(const struct perf_line *row)
{
    if (!isnan(row->value) && row->running > 0)
        return NULL;
    return alloc_printf("perf says <not %s>", row->unsupported ? "supported" : "counted");
}

/* The first row with a count speaks for an event. A row in another mode is another event. */
static bool adopt(struct event *event, const struct perf_line *row, enum scope scope)
{
    if (!event->problem)
        return event->scope == scope && !isnan(row->value) && row->running > 0;
    free(event->problem);
    event->scope = scope;
    event->problem = scope == SCOPE_USER && (event->traits & EVENT_KERNEL_ONLY)
                         ? alloc_string("perf counted user mode alone, where it reads a false 0")
                         : row_problem(row);
    return !event->problem;
}

static void add_request(struct counter_plan *plan, const struct perf_line *row, struct event *event)
{
    for (size_t i = 0; i < plan->request_count; i++)
        if (strcmp(plan->requests[i].name, row->name) == 0)
            return;
    if (catalog_index(row->name) >= 0)
        return;
    const char *unit = strcmp(row->unit, "msec") == 0 ? "ns" : *row->unit ? row->unit : "count";
    APPEND(plan->requests, plan->request_count,
           (struct request){alloc_string(row->name), unit, .elsewhere = event, .software = -1});
}

/* Sorts a row among the core's events or the others. All but the kernel's four are also reported
 * under perf's name. */
static void sort_row(struct counter_plan *plan, const struct perf_line *row,
                     struct entries *on_core, struct entries *others)
{
    char name[sizeof(row->name)];
    memcpy(name, row->name, sizeof(name));
    enum scope scope = cut_scope(name);
    const struct kernel_event *known = kernel_event_named(name);
    for (int i = 0; known && i < SOFTWARE_COUNT; i++) {
        if (strcmp(known->name, plan->software[i].name) != 0)
            continue;
        if (plan->software[i].problem && adopt(&plan->software[i], row, scope))
            APPEND(others->items, others->count, (struct entry){row, &plan->software[i]});
        return;
    }
    int index = find_event(plan->cores->family, name);
    if (index >= 0 && adopt(&plan->cores->events[index], row, scope))
        APPEND(on_core->items, on_core->count, (struct entry){row, &plan->cores->events[index]});
    struct event *event =
        plan_own_event(plan, (struct event){.scope = scope, .problem = row_problem(row)});
    APPEND(others->items, others->count, (struct entry){row, event});
    add_request(plan, row, event);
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
    const struct perf_line *before = entries[at - 1].row, *after = entries[at].row;
    size_t rest = count - at < GROUP_EVENTS ? count - at : GROUP_EVENTS;
    bool times_differ = before->running != after->running || before->run_ns != after->run_ns;
    unsigned left = ratios_within(core, entries, at),
             right = ratios_within(core, entries + at, rest);
    return 1000U * times_differ + 100U * (left && right) + 2 * (left + right) + after->has_metric;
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
        struct group *group = plan_add_group(plan, GROUP_PERF, 0);
        while (length--)
            event_list_add(&group->events, on_core.items[at++].event);
    }
    for (size_t i = 0; i < others.count; i++)
        event_list_add(&plan_add_group(plan, GROUP_PERF, NO_CORE)->events, others.items[i].event);
    plan_number_readings(plan);
}

/* perf prints counts that it has scaled, so that is undone here and done again by the figures. */
static void fill_readings(struct reading *readings, struct entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct perf_line *row = entries.items[i].row;
        double count = row->value * (strcmp(row->unit, "msec") == 0 ? NS_PER_MS : 1);
        readings[i] = (struct reading){count * row->running, 1, row->running, .taken = true};
    }
}

void perf_run_report(const struct perf_run *run, const struct family *family, struct result *result)
{
    struct counter_plan *plan = plan_empty(COUNTERS_AUTO);
    struct core *core = plan_add_core(plan, family, "cpu", PERF_TYPE_RAW);
    struct entries on_core = {0}, others = {0};
    plan->from_file = true;
    for (unsigned i = 0; i < core->event_count; i++)
        core->events[i].problem = alloc_printf("the file has no %s", core->events[i].name);
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        plan->software[i].problem = alloc_string("the file does not have it");
    for (size_t i = 0; i < run->row_count; i++)
        sort_row(plan, &run->rows[i], &on_core, &others);
    core_compile(core);
    add_groups(plan, on_core, others);

    struct counter_totals *totals = counter_totals_new(plan);
    fill_readings(totals->readings, on_core);
    fill_readings(totals->readings + on_core.count, others);
    counter_totals_report(totals, (struct counter_basis){.per_sample = true}, &result->counters);
    counter_totals_free(totals);
    counter_plan_free(plan);
    free(on_core.items);
    free(others.items);
}
