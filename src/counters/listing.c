/* Describes a plan: its counters with their formulas, its events, and what it has to do without. */
#include "counters/counters.h"

#include <glob.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/file.h"
#include "counters/event_names.h"
#include "counters/memory_traffic.h"
#include "counters/plan.h"

static json_t *add_row(json_t *listing, const char *list, const char *name)
{
    json_t *row = json_object();
    fields_set_text(row, "name", name);
    json_array_append_new(json_object_get(listing, list), row);
    return row;
}

static json_t *add_core_row(json_t *listing, const char *list, const char *name,
                            const struct counter_plan *plan, const struct core *core)
{
    json_t *row = add_row(listing, list, name);
    if (plan->core_count > 1)
        fields_set_text(row, "pmu", core->pmu);
    return row;
}

static const char *formula_text(const struct core *core, int index)
{
    const struct formula *row;
    for (size_t i = 0; (row = family_formula_at(core->family, i)); i++)
        if ((core->programs[index].rows >> i & 1) && catalog_index(row->name) == index)
            return row->text;
    return "";
}

static void add_metric(json_t *listing, const struct counter_plan *plan, const struct core *core,
                       int index)
{
    const struct program *program = &core->programs[index];
    struct event_list events = core_events_of(core, program);
    const char *name = catalog[index].metric.name;
    char *reason = events.count ? NULL : core_why_not(core, index);
    for (unsigned i = 0; i < events.count && !reason; i++)
        if (event_is_held_at_zero(events.items[i]))
            reason = alloc_string(HELD_AT_ZERO);
    json_t *row = add_core_row(listing, reason ? "unavailable" : "metrics", name, plan, core);
    if (reason) {
        fields_set_text(row, "reason", reason);
        free(reason);
        return;
    }
    json_t *names = json_array();
    for (unsigned i = 0; i < events.count; i++)
        json_array_append_new(names, json_text(events.items[i]->name));
    fields_set_text(row, "unit", catalog[index].metric.unit);
    fields_set_text(row, "description", catalog[index].description);
    fields_set_text(row, "formula", formula_text(core, index));
    json_object_set_new(row, "events", names);
    if (program->caveat)
        fields_set_text(row, "caveat", program->caveat);
}

static void add_core(json_t *listing, const struct counter_plan *plan, const struct core *core)
{
    uint64_t used = 0;
    for (int i = 0; i < CATALOG_SIZE; i++) {
        if (plan_names_counter(plan, i))
            add_metric(listing, plan, core, i);
        used |= core->programs[i].step_count ? core->programs[i].rows : 0;
    }
    const struct formula *term;
    for (size_t i = 0; (term = family_formula_at(core->family, i)); i++)
        if ((used >> i & 1) && catalog_index(term->name) < 0)
            fields_set_text(add_core_row(listing, "terms", term->name, plan, core), "formula",
                            term->text);
    for (const struct event *e = core->events; e < core->events + core->event_count; e++) {
        if (core->problem || e->problem || event_is_held_at_zero(e))
            continue;
        json_t *row = add_core_row(listing, "events", e->name, plan, core);
        fields_set_textf(row, "config", "0x%" PRIx64, e->config[0]);
        fields_set_text(row, "type", e->traits & EVENT_GENERIC ? "hardware" : "raw");
    }
}

static json_t *describe(const struct counter_plan *plan)
{
    json_t *listing = json_pack("{ss ss ss s[] s[] s[] s[]}", "schema", "mb-events/1", "cpu",
                                plan->cores->family->name, "title", plan->cores->family->title,
                                "events", "metrics", "terms", "unavailable");
    for (unsigned i = 0; i < plan->core_count; i++)
        add_core(listing, plan, &plan->cores[i]);
    return listing;
}

int listing_of_family(const char *name, json_t **listing, struct error *err)
{
    const struct family *family;
    if (family_named(name, &family, err) < 0)
        return -1;
    struct counter_plan *plan = plan_empty(COUNTERS_AUTO);
    struct core *core = plan_add_core(plan, family, "cpu", PERF_TYPE_RAW);
    /* The formulas are those of a live run, which has no use for events of a whole core. */
    struct formula_scope scope = {family};
    for (unsigned i = 0; i < core->event_count; i++)
        scope.events |= (uint64_t) !(core->events[i].traits & EVENT_CORE_WIDE) << i;
    for (int i = 0; i < CATALOG_SIZE; i++)
        formula_compile(scope, catalog[i].metric.name, &core->programs[i]);
    *listing = describe(plan);
    json_object_set_new(*listing, "memory_controller_events", json_array());
    const struct family_event *event;
    for (size_t i = 0; (event = memory_traffic_event_at(family, i)); i++)
        fields_set_textf(add_row(*listing, "memory_controller_events", event->name), "config",
                         "0x%" PRIx64, event->config);
    counter_plan_free(plan);
    return 0;
}

static void add_software(json_t *listing, const struct counter_plan *plan)
{
    static const char *const descriptions[SOFTWARE_COUNT] = {
        "time on a CPU", "page faults, minor and major", "times that a thread left its CPU",
        "times that a thread moved to another CPU"};
    for (int i = 0; i < SOFTWARE_COUNT; i++) {
        const struct event *event = &plan->software[i];
        bool lacking = i == SOFTWARE_MIGRATIONS && event->problem;
        json_t *row =
            add_row(listing, lacking ? "unavailable" : "metrics", software_metrics[i].name);
        if (lacking) {
            fields_set_text(row, "reason", event->problem);
            continue;
        }
        fields_set_text(row, "unit", software_metrics[i].unit);
        fields_set_text(row, "description", descriptions[i]);
        fields_set_text(row, "formula", plan->access.kernel_error ? "getrusage" : event->name);
    }
    for (const struct kernel_event *known = kernel_events; known->name; known++) {
        struct event event = {.type = known->type, .config = {known->config}};
        event.scope = plan->access.kernel_error ? SCOPE_USER : SCOPE_BOTH;
        bool false_zero = event.scope == SCOPE_USER && (known->traits & EVENT_KERNEL_ONLY);
        if (false_zero || family_event_named(plan->cores->family, known->name) || event_try(&event))
            continue;
        json_t *row = add_row(listing, "events", known->name);
        fields_set_textf(row, "config", "0x%" PRIx64, known->config);
        fields_set_text(row, "type", known->type == PERF_TYPE_SOFTWARE ? "software" : "hardware");
    }
}

/* Files such as energy-pkg.unit describe an event, and PMUs with a cpumask count whole packages. */
static void add_sysfs(json_t *listing)
{
    glob_t files;
    json_object_set_new(listing, "sysfs", json_array());
    if (glob(PMU_FOLDER "/*/events/*", 0, NULL, &files) != 0)
        return;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        char *pmu = files.gl_pathv[i] + strlen(PMU_FOLDER "/"), *event = basename(pmu), cpus[16];
        pmu[strcspn(pmu, "/")] = '\0';
        if (strchr(event, '.') || file_line(cpus, sizeof(cpus), PMU_FOLDER "/%s/cpumask", pmu))
            continue;
        char *name = alloc_printf("%s/%s/", pmu, event);
        add_row(listing, "sysfs", name);
        free(name);
    }
    globfree(&files);
}

static void add_libpfm_name(void *listing, const char *name, const char *description)
{
    fields_set_text(add_row(listing, "libpfm", name), "description", description);
}

void plan_describe_machine(const struct counter_plan *plan, json_t *fields)
{
    fields_set_text(fields, "cpu", plan->cores->family->name);
    fields_set_text(fields, "title", plan->cores->family->title);
    fields_set_bool(fields, "pmu", !plan->cores->problem);
    fields_set_count(fields, "passes", counter_plan_passes(plan));
    fields_set_text(fields, "scope",
                    scope_names[plan->access.kernel_error ? SCOPE_USER : SCOPE_BOTH]);
}

int listing_of_machine(bool all, json_t **listing, struct error *err)
{
    struct counter_plan *plan;
    if (counter_plan_new(COUNTERS_AUTO, NULL, &plan, err) < 0)
        return -1;
    *listing = describe(plan);
    plan_describe_machine(plan, *listing);
    add_software(*listing, plan);
    add_sysfs(*listing);
    if (all) {
        json_object_set_new(*listing, "libpfm", json_array());
        event_list_libpfm(add_libpfm_name, *listing);
    }
    counter_plan_free(plan);
    return 0;
}
