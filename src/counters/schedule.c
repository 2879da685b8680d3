/* Packs a core's events into groups, keeping those of one formula together, and tries each group.
 * The kernel accepts a group that will never run, and a hypervisor may offer fewer counters than
 * the CPU has, so only a trial tells. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "counters/plan.h"
#include "counters/trial.h"

#define NEVER_RUNS "the PMU never ran the event; stop other profilers, which hold its counters"

static unsigned count_with(const struct event_list *list, unsigned trait)
{
    unsigned count = 0;
    for (unsigned i = 0; i < list->count; i++)
        count += (list->items[i]->traits & trait) != 0;
    return count;
}

static unsigned general_counters(const struct event_list *list)
{
    return list->count - count_with(list, EVENT_FIXED);
}

static struct event *slots_event(struct core *core)
{
    for (unsigned i = 0; i < core->event_count; i++)
        if ((core->events[i].traits & EVENT_SLOTS) && !core->events[i].problem)
            return &core->events[i];
    return NULL;
}

/* Adds events to a group if all of them fit. */
static bool absorb(struct core *core, struct event_list *group, const struct event_list *events,
                   bool requested)
{
    struct event_list joined = {0};
    struct event *slots = slots_event(core);
    unsigned led = EVENT_TOPDOWN | EVENT_SLOTS;
    if (slots && count_with(group, led) + count_with(events, led))
        event_list_add(&joined, slots);
    for (unsigned i = 0; i < group->count + events->count; i++)
        if (!event_list_add(&joined,
                            i < group->count ? group->items[i] : events->items[i - group->count]))
            return false;
    if (general_counters(&joined) > (requested ? core->requested_room : core->room) ||
        count_with(&joined, EVENT_LOW) > LOW_COUNTERS)
        return false;
    *group = joined;
    return true;
}

static bool holds_all(const struct event_list *group, const struct event_list *events)
{
    for (unsigned i = 0; i < events->count; i++)
        if (event_list_find(group, events->items[i]) < 0)
            return false;
    return true;
}

/* The user's events get groups of their own: which counters each may use is not known, and one that
 * does not fit must not take the built-in ones with it. */
static bool place(struct counter_plan *plan, int index, const struct event_list *events,
                  bool requested)
{
    struct core *core = &plan->cores[index];
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].core == index && holds_all(&plan->groups[i].events, events))
            return true;
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].core == index && plan->groups[i].requested == requested &&
            absorb(core, &plan->groups[i].events, events, requested))
            return true;
    struct event_list alone = {0};
    if (!absorb(core, &alone, events, requested))
        return false;
    struct event_group *group = plan_add_group(plan, GROUP_PERF, index);
    group->events = alone;
    group->requested = requested;
    return true;
}

/* A formula that fits no group is spread over several, each with cycles to relate them by. */
static void place_formula(struct counter_plan *plan, int index, const struct program *program)
{
    struct core *core = &plan->cores[index];
    struct event_list events = core_events_of(core, program);
    if (!events.count || place(plan, index, &events, false))
        return;
    for (unsigned i = 0; i < events.count; i++) {
        struct event_list pair = {{core_cycles(core)}, 1};
        event_list_add(&pair, events.items[i]);
        if (!place(plan, index, &pair, false))
            place(plan, index, &(struct event_list){{events.items[i]}, 1}, false);
    }
}

static void pack(struct counter_plan *plan, int index)
{
    struct core *core = &plan->cores[index];
    for (int i = 0; i < CATALOG_SIZE; i++)
        place_formula(plan, index, &core->programs[i]);
    for (size_t i = 0; i < plan->request_count; i++) {
        struct event *event = plan->requests[i].on_core[index];
        if (event && !event->problem)
            place(plan, index, &(struct event_list){{event}, 1}, true);
    }
}

static bool blame_events_that_do_not_open(const struct event_list *events)
{
    bool blamed = false;
    for (unsigned i = 0; i < events->count; i++) {
        /* A share of the slots never opens without its leader. */
        int error = events->items[i]->traits & EVENT_TOPDOWN ? 0 : event_try(events->items[i]);
        if (error) {
            events->items[i]->problem = event_explain(error);
            blamed = true;
        }
    }
    return blamed;
}

/* Changes what the next packing starts from, so that it does not make this group again. */
static void learn_from_failure(struct core *core, const struct event_group *group, int error)
{
    const struct event_list *events = &group->events;
    if (error != TRIAL_NEVER_RAN && blame_events_that_do_not_open(events))
        return;
    if (general_counters(events) > 1) {
        *(group->requested ? &core->requested_room : &core->room) = general_counters(events) - 1;
        return;
    }
    /* The likeliest culprits go first, and cycles last. */
    unsigned culprit = events->count - 1;
    for (unsigned i = 0; i < events->count; i++)
        if ((events->items[i]->traits & EVENT_TOPDOWN) || events->items[culprit] == core->events)
            culprit = i;
    events->items[culprit]->problem =
        error == TRIAL_NEVER_RAN ? alloc_string(NEVER_RUNS) : event_explain(error);
}

static bool groups_pass_trial(struct counter_plan *plan, int index)
{
    struct core *core = &plan->cores[index];
    for (size_t i = 0; i < plan->group_count; i++) {
        const struct event_group *group = &plan->groups[i];
        int error = group->core == index ? trial_run(&group->events, core->pmu) : 0;
        if (error) {
            learn_from_failure(core, group, error);
            return false;
        }
    }
    if (core->events[0].silent)
        core->problem = alloc_string("the hypervisor holds the counters at 0; enable its vPMU or "
                                     "use bare metal");
    return !core->problem;
}

static void give_up(struct counter_plan *plan, int index)
{
    struct core *core = &plan->cores[index];
    memset(core->programs, 0, sizeof(core->programs));
    for (size_t i = 0; i < plan->request_count; i++) {
        struct event *event = plan->requests[i].on_core[index];
        if (event) {
            free(event->problem);
            event->problem = alloc_string(core->problem);
        }
    }
}

void plan_schedule_core(struct counter_plan *plan, int index)
{
    struct core *core = &plan->cores[index];
    size_t groups_before = plan->group_count;
    /* Each failure rules out an event or takes away a counter, so this ends. */
    while (!core->problem) {
        core_compile(core);
        pack(plan, index);
        if (groups_pass_trial(plan, index))
            return;
        plan->group_count = groups_before;
        core->turns = 0;
        if (!core->problem)
            core->problem = alloc_string(core->events[0].problem);
    }
    give_up(plan, index);
}
