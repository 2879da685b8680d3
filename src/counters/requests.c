/* Reads the list of --events, trying each way in which an event can be named. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "counters/event_names.h"
#include "counters/plan.h"

#define MAX_NAME 255

/* One name on its way to becoming a request. */
struct lookup {
    struct counter_plan *plan;
    struct request *request;
    char *name; /* without its :u or :k */
    enum scope scope;
    bool scope_given;
};

static struct event *own(const struct lookup *lookup, struct event event)
{
    event.name = lookup->request->name;
    if (event.scope == SCOPE_BOTH)
        event.scope = lookup->scope;
    if (event.scope == SCOPE_USER && (event.traits & EVENT_KERNEL_ONLY) && !event.problem)
        event.problem = lookup->scope_given
                            ? alloc_string("it happens in the kernel, so user mode would read 0")
                            : event_explain(lookup->plan->access.kernel_error);
    return plan_own_event(lookup->plan, event);
}

/* An event of the core's table is that very event, so that it shares its group and its trial. */
static void put_on_core(const struct lookup *lookup, unsigned index, struct event event)
{
    struct core *core = &lookup->plan->cores[index];
    for (struct event *known = core->events; known < core->events + core->event_count; known++) {
        if (known->type != event.type ||
            memcmp(known->config, event.config, sizeof(event.config)) != 0)
            continue;
        if (known->scope == lookup->scope && event.scope == SCOPE_BOTH) {
            lookup->request->on_core[index] = known;
            return;
        }
        event.traits = known->traits & (EVENT_LOW | EVENT_TOPDOWN | EVENT_RARE);
        event.problem = alloc_string(known->problem);
        break;
    }
    event.traits |= EVENT_UNKNOWN;
    lookup->request->on_core[index] = own(lookup, event);
}

/* `pmu_named`: the user chose the PMU, and with it the kind of core. */
static void put_anywhere(const struct lookup *lookup, struct event event, bool pmu_named)
{
    const struct counter_plan *plan = lookup->plan;
    bool generic = event.type == PERF_TYPE_HARDWARE || event.type == PERF_TYPE_HW_CACHE;
    bool every_core = generic || (event.type == PERF_TYPE_RAW && !pmu_named), placed = false;
    for (unsigned i = 0; i < plan->core_count && !event.problem; i++) {
        struct event own_kind = event;
        if (!every_core && event.type != plan->cores[i].type)
            continue;
        if (!generic)
            own_kind.type = plan->cores[i].type;
        else if (plan->core_count > 1)
            own_kind.config[0] |= (uint64_t)plan->cores[i].type << HYBRID_TYPE_SHIFT;
        put_on_core(lookup, i, own_kind);
        placed = true;
    }
    if (!placed)
        lookup->request->elsewhere = own(lookup, event);
}

static void put_kernel_event(const struct lookup *lookup, const struct kernel_event *known)
{
    if (known->unit)
        lookup->request->unit = known->unit;
    for (int i = 0; i < SOFTWARE_COUNT && !lookup->scope_given; i++)
        if (strcmp(known->name, lookup->plan->software[i].name) == 0)
            lookup->request->software = i;
    if (lookup->request->software < 0)
        put_anywhere(lookup,
                     (struct event){.type = known->type, {known->config}, .traits = known->traits},
                     false);
}

/* Also in libpfm4's spelling, [pmu::]EVENT:UMASK: it gives wrong configs for some of these. */
static bool put_table_event(const struct lookup *lookup, const char *name, const char *pmu)
{
    const char *prefix_end = strstr(name, "::");
    char *dotted = alloc_string(prefix_end ? prefix_end + 2 : name), *colon = strchr(dotted, ':');
    bool found = false;
    if (colon)
        *colon = '.';
    for (unsigned i = 0; i < lookup->plan->core_count; i++) {
        const struct core *core = &lookup->plan->cores[i];
        const struct family_event *row = family_event_named(core->family, dotted);
        if (!row || (row->traits & EVENT_GENERIC) || (pmu && strcmp(pmu, core->pmu) != 0))
            continue;
        put_on_core(lookup, i, (struct event){.type = core->type, {row->config}});
        found = true;
    }
    free(dotted);
    return found;
}

static int put_sysfs_event(const struct lookup *lookup, struct error *err)
{
    char *pmu = lookup->name, *terms = strchr(pmu, '/'), *end = strchr(terms + 1, '/');
    if (terms == pmu || !end || end[1] || end == terms + 1)
        return error_set(err, ERR_INPUT, "write it as PMU/TERMS/, such as cpu/event=0x76/u");
    *terms++ = *end = '\0';
    struct event event = {0};
    if (put_table_event(lookup, terms, pmu))
        return 0;
    /* Without a PMU there are no formats to read, and nothing to count whatever the terms are. */
    if (strcmp(pmu, lookup->plan->cores[0].pmu) == 0 && lookup->plan->cores[0].problem)
        event.type = lookup->plan->cores[0].type;
    else if (event_from_sysfs(pmu, terms, &event, err) < 0)
        return -1;
    put_anywhere(lookup, event, true);
    return 0;
}

static int refuse_unknown(const struct lookup *lookup, struct error *err)
{
    const struct family *family, *own_family = lookup->plan->cores[0].family;
    for (size_t i = 0; (family = family_at(i)); i++)
        if (family_event_named(family, lookup->name))
            return error_set(err, ERR_INPUT, "it is an event of %s, and this is %s; see mb events",
                             family->title, own_family->title);
    struct suggestion suggestion = {.typed = lookup->name};
    const struct family_event *row;
    for (const struct kernel_event *event = kernel_events; event->name; event++)
        suggestion_offer(&suggestion, event->name);
    for (size_t i = 0; (row = family_event_at(own_family, i)); i++)
        suggestion_offer(&suggestion, row->name);
    if (suggestion.best)
        return error_set(err, ERR_INPUT, "no such event; did you mean %s?", suggestion.best);
    struct error libpfm = *err;
    return error_set(err, ERR_INPUT, "no such event or tracepoint (libpfm4: %s); see mb events",
                     libpfm.message);
}

static int put_foreign_event(const struct lookup *lookup, struct error *err)
{
    const char *colon = strchr(lookup->name, ':');
    struct event event = {0}, tracepoint = {0};
    int error = colon && !strchr(colon + 1, ':') && !strchr(lookup->name, '.')
                    ? event_from_tracefs(lookup->name, &tracepoint)
                    : ENOENT;
    if (error && event_from_libpfm(lookup->name, &event, err) == 0) {
        put_anywhere(lookup, event, false);
        return 0;
    }
    if (error && err->kind == ERR_MACHINE)
        return -1;
    /* Tracepoints are in lower case, and libpfm4's names mostly are not. */
    if (error == ENOENT || (error && lookup->name[0] >= 'A' && lookup->name[0] <= 'Z'))
        return refuse_unknown(lookup, err);
    if (error)
        tracepoint.problem = alloc_string("tracefs, which names the tracepoints, needs root");
    put_anywhere(lookup, tracepoint, false);
    return 0;
}

static int resolve(struct lookup *lookup, struct error *err)
{
    lookup->scope_given = event_cut_scope(lookup->name, &lookup->scope);
    if (!lookup->scope_given)
        lookup->scope = lookup->plan->access.kernel_error ? SCOPE_USER : SCOPE_BOTH;
    const struct kernel_event *known = kernel_event_named(lookup->name);
    uint64_t config;
    if (strchr(lookup->name, '/'))
        return put_sysfs_event(lookup, err);
    if (known)
        put_kernel_event(lookup, known);
    else if (event_parse_raw(lookup->name, &config))
        put_anywhere(lookup, (struct event){.type = PERF_TYPE_RAW, {config}}, false);
    else if (!put_table_event(lookup, lookup->name, NULL))
        return put_foreign_event(lookup, err);
    return 0;
}

static bool is_already_reported(struct counter_plan *plan, const char *name)
{
    int index = catalog_index(name);
    if (index >= 0)
        return plan->asked_for[index] = true;
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        if (strcmp(name, software_metrics[i].name) == 0)
            return true;
    for (size_t i = 0; i < plan->request_count; i++)
        if (strcmp(name, plan->requests[i].name) == 0)
            return true;
    return false;
}

static int add_request(struct counter_plan *plan, char *name, struct error *err)
{
    if (!*name)
        return error_set(err, ERR_INPUT, "--events: a name is empty; write a list such as cs,r76");
    if (strpbrk(name, "{}*"))
        return error_set(err, ERR_INPUT, "--events: name each event, without { } or *");
    if (is_already_reported(plan, name))
        return 0;
    if (plan->request_count == MAX_REQUESTS || strlen(name) > MAX_NAME)
        return error_set(err, ERR_INPUT, "--events takes up to %d names of up to %d bytes",
                         MAX_REQUESTS, MAX_NAME);
    APPEND(plan->requests, plan->request_count,
           (struct request){alloc_string(name), "count", .software = -1});
    struct lookup lookup = {plan, &plan->requests[plan->request_count - 1], name};
    return resolve(&lookup, err) < 0 ? error_prefix(err, "--events %s", lookup.request->name) : 0;
}

int plan_add_requests(struct counter_plan *plan, const char *list, struct error *err)
{
    char *copy = alloc_string(list), *start = copy;
    int status = 0;
    bool between_slashes = false, ended = false;
    for (char *at = copy; !ended && status == 0; at++) {
        between_slashes ^= *at == '/';
        ended = *at == '\0';
        if (ended || (*at == ',' && !between_slashes)) {
            *at = '\0';
            status = add_request(plan, text_trim(start), err);
            start = at + 1;
        }
    }
    free(copy);
    return status;
}
