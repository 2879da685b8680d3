/* Makes the plan: what may be counted here, by which means, and in which groups. */
#include "counters/plan.h"

#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/file.h"

const char *const counter_policy_names[] = {"auto", "off", "require", "simulated", NULL};

const struct metric software_metrics[SOFTWARE_COUNT] = {
    {"task_clock_ns", "ns", BETTER_LOWER, AGGREGATE_SUM},
    {"page_faults", "count", BETTER_LOWER, AGGREGATE_SUM},
    {"context_switches", "count", BETTER_LOWER, AGGREGATE_SUM},
    {"cpu_migrations", "count", BETTER_LOWER, AGGREGATE_SUM},
};

#define SIMULATED(name)                                                                            \
    {                                                                                              \
        name, "count", BETTER_LOWER, AGGREGATE_SUM, SOURCE_SIMULATED,                              \
            "callgrind's cache simulator"                                                          \
    }
const struct metric simulated_metrics[SIMULATED_COUNT] = {
    SIMULATED("simulated_instructions"),
    SIMULATED("simulated_l1d_misses"),
    SIMULATED("simulated_llc_misses"),
};

static const struct event software_events[SOFTWARE_COUNT] = {
    {"task-clock", PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_TASK_CLOCK}},
    {"page-faults", PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_PAGE_FAULTS}},
    {"context-switches", PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_CONTEXT_SWITCHES}, EVENT_KERNEL_ONLY},
    {"cpu-migrations", PERF_TYPE_SOFTWARE, {PERF_COUNT_SW_CPU_MIGRATIONS}, EVENT_KERNEL_ONLY},
};

struct counter_plan *plan_empty(enum counter_policy policy)
{
    struct counter_plan *plan = alloc_zeroed(1, sizeof(*plan));
    plan->policy = policy;
    /* Groups point into the cores, so those never move. */
    plan->cores = alloc_zeroed(MAX_CORE_KINDS, sizeof(*plan->cores));
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        plan->software[i] = software_events[i];
    return plan;
}

struct core *plan_add_core(struct counter_plan *plan, const struct family *family, const char *pmu,
                           uint32_t type)
{
    struct core *core = &plan->cores[plan->core_count++];
    snprintf(core->pmu, sizeof(core->pmu), "%s", pmu);
    core->type = type;
    core->family = family;
    /* The NMI watchdog keeps one counter, and a group that needs it opens but never runs. */
    core->room = core->requested_room = family->general_counters - 1;
    for (const struct family_event *row; (row = family_event_at(family, core->event_count));)
        core->events[core->event_count++] = (struct event){
            .name = row->name,
            .type = row->traits & EVENT_GENERIC ? PERF_TYPE_HARDWARE : type,
            .config = {row->config},
            .traits = row->traits,
            .scope = plan->access.kernel_error ? SCOPE_USER : SCOPE_BOTH,
        };
    return core;
}

struct event_group *plan_add_group(struct counter_plan *plan, enum group_kind kind, int core)
{
    APPEND(plan->groups, plan->group_count,
           (struct event_group){kind, .core = core,
                                .turn = core == NO_CORE ? 0 : plan->cores[core].turns++});
    return &plan->groups[plan->group_count - 1];
}

struct event *plan_own_event(struct counter_plan *plan, struct event event)
{
    struct event *owned = alloc_zeroed(1, sizeof(*owned));
    *owned = event;
    APPEND(plan->owned, plan->owned_count, owned);
    return owned;
}

void plan_number_readings(struct counter_plan *plan)
{
    for (size_t i = 0; i < plan->group_count; i++) {
        plan->groups[i].first_reading = plan->reading_count;
        plan->reading_count += plan->groups[i].events.count;
    }
}

void core_compile(struct core *core)
{
    struct formula_scope scope = {core->family, core->conditions};
    for (unsigned i = 0; i < core->event_count; i++)
        if (!core->events[i].problem)
            scope.events |= UINT64_C(1) << i;
    for (int i = 0; i < CATALOG_SIZE; i++)
        formula_compile(scope, catalog[i].metric.name, &core->programs[i]);
}

struct event_list core_events_of(const struct core *core, const struct program *program)
{
    struct event_list list = {0};
    for (unsigned i = 0; i < program->event_count; i++)
        event_list_add(&list, (struct event *)&core->events[program->events[i]]);
    return list;
}

char *core_why_not(const struct core *core, int index)
{
    const struct program *program = &core->programs[index];
    if (core->problem || program->lacking)
        return alloc_string(core->problem ? core->problem : program->lacking);
    if (program->missing_event >= 0)
        return alloc_string(core->events[program->missing_event].problem);
    return alloc_printf("%s has no events for it", core->family->title);
}

bool plan_names_counter(const struct counter_plan *plan, int index)
{
    if (catalog[index].in_contract || plan->asked_for[index])
        return true;
    for (const struct core *core = plan->cores; core < plan->cores + plan->core_count; core++) {
        const struct program *program = &core->programs[index];
        if (program->step_count)
            return true;
        if (!core->problem && !plan->from_file && (program->lacking || program->missing_event >= 0))
            return true;
    }
    return false;
}

bool core_has_cpu(const struct core *core, unsigned cpu)
{
    for (size_t i = 0; i < core->cpus.count; i++)
        if (core->cpus.ids[i] == cpu)
            return true;
    return core->cpus.count == 0;
}

struct event *core_cycles(const struct core *core)
{
    return core_events_of(core, &core->programs[catalog_index("cycles")]).items[0];
}

static void add_whole_group(struct counter_plan *plan, enum group_kind kind, struct event *events,
                            size_t count)
{
    struct event_list list = {0};
    for (size_t i = 0; i < count; i++)
        if (!events[i].problem)
            event_list_add(&list, &events[i]);
    if (list.count)
        plan_add_group(plan, kind, NO_CORE)->events = list;
}

/* In user mode alone, switches and migrations read 0 and faults inside system calls are missed.
 * getrusage has the true figures for all of them but migrations. */
static void add_software(struct counter_plan *plan)
{
    struct perf_access access = plan->access;
    for (int i = 0; i < SOFTWARE_COUNT && access.kernel_error; i++) {
        struct event *event = &plan->software[i];
        event->scope = SCOPE_USER;
        if (access.error || (event->traits & EVENT_KERNEL_ONLY))
            event->problem = event_explain(access.error ? access.error : access.kernel_error);
    }
    add_whole_group(plan, GROUP_SOFTWARE, plan->software, SOFTWARE_COUNT);
    plan->usage_has_migrations =
        !access.kernel_error && file_keyed_u64(&(uint64_t){0}, MIGRATIONS_KEY, SCHEDULER_FILE);
    if (access.kernel_error || plan->usage_has_migrations)
        add_whole_group(plan, GROUP_USAGE, plan->usage,
                        SOFTWARE_MIGRATIONS + plan->usage_has_migrations);
}

static void add_requests_elsewhere(struct counter_plan *plan)
{
    for (size_t i = 0; i < plan->request_count; i++) {
        struct event *event = plan->requests[i].elsewhere;
        if (!event || event->problem)
            continue;
        int error = plan->access.error ? plan->access.error : event_try(event);
        if (!error)
            event_list_add(&plan_add_group(plan, GROUP_PERF, NO_CORE)->events, event);
        else /* PMUs such as msr cannot leave the kernel out, and call that invalid. */
            event->problem = event_explain(plan->access.kernel_error && !plan->access.error
                                               ? plan->access.kernel_error
                                               : error);
    }
}

static const char *request_problem(const struct counter_plan *plan, const struct request *request)
{
    if (request->software == SOFTWARE_MIGRATIONS)
        return plan->software[SOFTWARE_MIGRATIONS].problem;
    for (unsigned i = 0; i < plan->core_count; i++)
        if (request->on_core[i] && request->on_core[i]->problem)
            return request->on_core[i]->problem;
    return request->elsewhere ? request->elsewhere->problem : NULL;
}

static int check_required(const struct counter_plan *plan, struct error *err)
{
    for (const struct core *core = plan->cores; core < plan->cores + plan->core_count; core++) {
        if (core->problem)
            return error_set(err, ERR_MACHINE, "--counters require: %s", core->problem);
        for (int i = 0; i < CATALOG_SIZE; i++)
            if (plan->asked_for[i] && !core->programs[i].step_count)
                return error_set(err, ERR_MACHINE, "--counters require: this CPU cannot count %s",
                                 catalog[i].metric.name);
    }
    for (size_t i = 0; i < plan->request_count; i++) {
        const char *problem = request_problem(plan, &plan->requests[i]);
        if (problem)
            return error_set(err, ERR_MACHINE, "--counters require: %s: %s", plan->requests[i].name,
                             problem);
    }
    return 0;
}

static int plan_real_counters(struct counter_plan *plan, const char *events, struct error *err)
{
    plan->access = access_probe();
    add_software(plan);
    plan_discover_cores(plan);
    if (events && plan_add_requests(plan, events, err) < 0)
        return -1;
    add_requests_elsewhere(plan);
    for (unsigned i = 0; i < plan->core_count; i++)
        plan_schedule_core(plan, (int)i);
    return plan->policy == COUNTERS_REQUIRE ? check_required(plan, err) : 0;
}

int counter_plan_new(enum counter_policy policy, const char *events, struct counter_plan **plan,
                     struct error *err)
{
    *plan = NULL;
    if (events && (policy == COUNTERS_OFF || policy == COUNTERS_SIMULATED))
        return error_set(err, ERR_INPUT, "--events contradicts --counters %s; drop one of them",
                         counter_policy_names[policy]);
    struct counter_plan *made = plan_empty(policy);
    if (policy == COUNTERS_SIMULATED) {
        add_whole_group(made, GROUP_SIMULATED, made->simulated, SIMULATED_COUNT);
    } else if (policy != COUNTERS_OFF && plan_real_counters(made, events, err) < 0) {
        counter_plan_free(made);
        return -1;
    }
    plan_number_readings(made);
    *plan = made;
    return 0;
}

void counter_plan_free(struct counter_plan *plan)
{
    if (!plan)
        return;
    for (struct core *core = plan->cores; core < plan->cores + plan->core_count; core++) {
        for (unsigned i = 0; i < core->event_count; i++)
            free(core->events[i].problem);
        free(core->problem);
        free(core->cpus.ids);
    }
    for (int i = 0; i < SOFTWARE_COUNT; i++)
        free(plan->software[i].problem);
    for (size_t i = 0; i < plan->owned_count; i++) {
        free(plan->owned[i]->problem);
        free(plan->owned[i]);
    }
    for (size_t i = 0; i < plan->request_count; i++)
        free(plan->requests[i].name);
    free(plan->cores);
    free(plan->owned);
    free(plan->requests);
    free(plan->groups);
    free(plan);
}

enum counter_policy counter_plan_policy(const struct counter_plan *plan)
{
    return plan->policy;
}

const char *counter_plan_pmu_problem(const struct counter_plan *plan)
{
    return plan->cores->problem;
}

unsigned counter_plan_passes(const struct counter_plan *plan)
{
    unsigned passes = 1;
    for (unsigned i = 0; i < plan->core_count; i++)
        if (plan->cores[i].turns > passes)
            passes = plan->cores[i].turns;
    return passes;
}

static bool every_core_counts(const struct counter_plan *plan, const char *name)
{
    for (const struct core *core = plan->cores; core < plan->cores + plan->core_count; core++) {
        struct event_list events = core_events_of(core, &core->programs[catalog_index(name)]);
        if (!events.count)
            return false;
        for (unsigned i = 0; i < events.count; i++)
            if (event_is_held_at_zero(events.items[i]))
                return false;
    }
    return plan->core_count > 0;
}

bool counter_plan_has_cycles(const struct counter_plan *plan)
{
    return every_core_counts(plan, "cycles");
}

bool counter_plan_sees_memory_stalls(const struct counter_plan *plan)
{
    return plan->policy == COUNTERS_SIMULATED || every_core_counts(plan, "backend_bound_memory");
}
