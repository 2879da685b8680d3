/* Works out one counter from the readings of its events, or says why it has no value. */
#include "counters/figure.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

/* Intel gives its shares in 255ths, and differences of such shares fall this far below 0. */
#define ROUNDING_BELOW_ZERO 0.02
/* A kind of core that lacks a counter is left out if it had no more than this share of the time. */
#define NEGLIGIBLE_TIME 0.01

/* One event of one group, summed over the samples in which that group had its turn. */
struct sum {
    struct reading reading;
    double samples, ops;
};

PRINTF_LIKE(1) static struct counter_figure no_figure(const char *format, ...)
{
    struct counter_figure figure = {.value = NAN, .per_op = NAN};
    va_list args;
    va_start(args, format);
    vsnprintf(figure.reason, sizeof(figure.reason), format, args);
    va_end(args);
    return figure;
}

static struct sum sum_of(struct evidence evidence, const struct event_group *group,
                         const struct event *event)
{
    struct sum sum = {0};
    unsigned index = group->first_reading + (unsigned)event_list_find(&group->events, event);
    for (size_t i = 0; i < evidence.count; i++) {
        if (!evidence.samples[i].readings[index].taken)
            continue;
        reading_add(&sum.reading, evidence.samples[i].readings[index]);
        sum.samples++;
        sum.ops += (double)evidence.samples[i].ops;
    }
    return sum;
}

static const struct event_group *group_with(const struct counter_plan *plan,
                                            const struct event_list *events)
{
    for (size_t g = 0; g < plan->group_count; g++) {
        unsigned held = 0;
        for (unsigned i = 0; i < events->count; i++)
            held += event_list_find(&plan->groups[g].events, events->items[i]) >= 0;
        if (held == events->count)
            return &plan->groups[g];
    }
    return NULL;
}

static const struct event_group *group_of(const struct counter_plan *plan,
                                          const struct event *event, const struct event *beside)
{
    struct event_list events = {{(struct event *)event, (struct event *)beside}, beside ? 2 : 1};
    return group_with(plan, &events);
}

/* A rare event's 0 is believed only from a PMU that has counted everything else. */
static bool zero_is_false(const struct core *core, const struct event *event)
{
    if (event->traits & EVENT_ALWAYS)
        return true;
    if (!(event->traits & (EVENT_RARE | EVENT_UNKNOWN)))
        return event->silent;
    for (unsigned i = 0; i < core->event_count; i++)
        if (event_is_held_at_zero(&core->events[i]))
            return true;
    return false;
}

static struct counter_figure figure_in_group(struct evidence evidence,
                                             const struct event_group *group,
                                             const struct event *event)
{
    if (event->problem || !group)
        return no_figure("%s", event->problem ? event->problem : "the PMU has no room for it");
    struct sum sum = sum_of(evidence, group, event);
    struct reading reading = sum.reading;
    if (reading.error) {
        char *reason = event_explain(reading.error);
        struct counter_figure figure =
            no_figure("%s", group->kind == GROUP_SIMULATED ? "callgrind wrote no counts" : reason);
        free(reason);
        return figure;
    }
    if (!reading.taken)
        return no_figure("there were too few samples to give its events a turn on the PMU");
    bool on_core = group->core != NO_CORE;
    if (reading.running_ns == 0 && reading.enabled_ns > 0)
        return no_figure("its events never ran: the PMU was busy; run longer, or use --repeat");
    if (reading.running_ns == 0 && on_core)
        return no_figure("nothing ran on a CPU while it was counted");
    if (reading.count == 0 && on_core && zero_is_false(&evidence.plan->cores[group->core], event))
        return (struct counter_figure){NAN, NAN, .held_at_zero = true, .reason = HELD_AT_ZERO};

    double running = reading.enabled_ns > 0 ? reading.running_ns / reading.enabled_ns : 1;
    double count = reading.count / running;
    return (struct counter_figure){
        .value = count / sum.samples,
        .per_op = sum.ops > 0 ? count / sum.ops : NAN,
        .running = running >= FULL_TIME ? 1 : running,
        .covered = sum.samples / (double)evidence.count,
        .scope = event->scope,
    };
}

struct counter_figure figure_of_event(struct evidence evidence, const struct event *event)
{
    return figure_in_group(evidence, group_of(evidence.plan, event, NULL), event);
}

struct counter_figure figure_of_software(struct evidence evidence, enum software which)
{
    const struct counter_plan *plan = evidence.plan;
    struct counter_figure usage = figure_of_event(evidence, &plan->usage[which]);
    if (!usage.reason[0])
        return usage;
    struct counter_figure figure = figure_of_event(evidence, &plan->software[which]);
    if (which == SOFTWARE_TASK_CLOCK)
        figure.scope = SCOPE_BOTH; /* the clock runs in the kernel, whatever was asked */
    return figure;
}

/* For a formula that no group holds whole: the event as it would have counted in the first group's
 * samples, going by the cycles of both. */
static struct counter_figure figure_apart(struct evidence evidence, const struct core *core,
                                          const struct event *event)
{
    const struct event *cycles = core_cycles(core);
    const struct event_group *group = cycles ? group_of(evidence.plan, event, cycles) : NULL;
    if (!group)
        return figure_of_event(evidence, event);
    struct counter_figure figure = figure_in_group(evidence, group, event);
    struct counter_figure own = figure_in_group(evidence, group, cycles);
    struct counter_figure first = figure_of_event(evidence, cycles);
    if (figure.reason[0] || own.reason[0] || first.reason[0])
        return figure.reason[0] ? figure : own.reason[0] ? own : first;
    figure.value *= first.value / own.value;
    figure.per_op *= first.per_op / own.per_op;
    return figure;
}

static struct counter_figure figure_without_program(const struct core *core, int index)
{
    char *reason = core_why_not(core, index);
    struct counter_figure figure = no_figure("%s", reason);
    free(reason);
    return figure;
}

static struct counter_figure figure_on_core(struct evidence evidence, const struct core *core,
                                            int index)
{
    const struct program *program = &core->programs[index];
    if (!program->step_count)
        return figure_without_program(core, index);
    struct event_list events = core_events_of(core, program);
    const struct event_group *home = group_with(evidence.plan, &events);
    struct counter_figure whole = {.running = 1, .covered = 1, .derived = program->step_count > 1};
    double values[PROGRAM_EVENTS], per_op[PROGRAM_EVENTS];
    for (unsigned i = 0; i < events.count; i++) {
        struct counter_figure part = home ? figure_in_group(evidence, home, events.items[i])
                                          : figure_apart(evidence, core, events.items[i]);
        /* Fills are still a lower bound without the far ones, a rare event whose 0 is in doubt. */
        if (i > 0 && metric_is_count(&catalog[index].metric) &&
            (events.items[i]->traits & EVENT_RARE) && part.held_at_zero) {
            values[i] = per_op[i] = 0;
            whole.caveat = WITHOUT_FAR_FILLS;
            continue;
        }
        if (part.reason[0])
            return part;
        values[i] = part.value;
        per_op[i] = part.per_op;
        whole.running = fmin(whole.running, part.running);
        whole.covered = fmin(whole.covered, part.covered);
        if (i > 0 && part.scope != whole.scope)
            return no_figure("its events were counted in different modes, user and kernel");
        whole.scope = part.scope;
    }
    whole.value = program_run(program, values);
    whole.per_op = program_run(program, per_op);
    whole.caveat = whole.caveat ? whole.caveat : program->caveat;
    whole.split = !home && !(evidence.plan->from_file && whole.running == 1);
    if (!isfinite(whole.value))
        return no_figure("an event that its formula divides by counted 0");
    if (!metric_is_share(&catalog[index].metric))
        return whole;
    if (whole.value > 1 + 1e-9 || whole.value < -ROUNDING_BELOW_ZERO)
        return no_figure("it works out at %.1f%%, which cannot be: " EVENTS_DISAGREE,
                         100 * whole.value);
    whole.value = 100 * fmin(fmax(whole.value, 0), 1);
    return whole;
}

/* The mean time of a sample on that kind of core. */
static double time_on_core(struct evidence evidence, int core)
{
    double time = 0, samples = 0;
    for (size_t g = 0; g < evidence.plan->group_count; g++) {
        const struct event_group *group = &evidence.plan->groups[g];
        if (group->core != core)
            continue;
        struct sum sum = sum_of(evidence, group, group->events.items[0]);
        time += sum.reading.enabled_ns;
        samples += sum.samples;
    }
    return samples > 0 ? time / samples : NAN;
}

/* Counts add up over the kinds of core; ratios are weighted. */
static struct counter_figure combine(struct evidence evidence, const struct counter_figure *parts,
                                     const double *weights, const bool *present)
{
    double times[MAX_CORE_KINDS] = {0}, all_time = 0, all_weight = 0;
    for (unsigned i = 0; i < evidence.plan->core_count; i++)
        all_time += times[i] = time_on_core(evidence, (int)i);
    struct counter_figure whole = {.running = 1, .covered = 1};
    for (unsigned i = 0; i < evidence.plan->core_count; i++) {
        if (!present[i] || (times[i] == 0 && all_time > 0))
            continue;
        if (parts[i].reason[0] && !(times[i] < NEGLIGIBLE_TIME * all_time))
            return parts[i];
        if (parts[i].reason[0]) {
            whole.caveat = "it leaves out under 1% of the time, spent on another kind of core";
            continue;
        }
        double weight = weights ? weights[i] : 1;
        whole.value += weight * parts[i].value;
        whole.per_op += parts[i].per_op;
        whole.running = fmin(whole.running, parts[i].running);
        whole.covered = fmin(whole.covered, parts[i].covered);
        whole.scope = parts[i].scope;
        whole.derived |= parts[i].derived;
        whole.split |= parts[i].split;
        whole.caveat = whole.caveat ? whole.caveat : parts[i].caveat;
        all_weight += weight;
    }
    if (!(all_weight > 0))
        return no_figure("nothing ran on the kind of core that counts it");
    whole.value /= weights ? all_weight : 1;
    return whole;
}

struct counter_figure figure_of_catalog(struct evidence evidence, int index)
{
    const struct counter_plan *plan = evidence.plan;
    if (plan->core_count == 1)
        return figure_on_core(evidence, plan->cores, index);
    struct counter_figure parts[MAX_CORE_KINDS] = {0};
    double cycles[MAX_CORE_KINDS] = {0};
    bool present[MAX_CORE_KINDS] = {0};
    for (unsigned i = 0; i < plan->core_count; i++) {
        parts[i] = figure_on_core(evidence, &plan->cores[i], index);
        cycles[i] = figure_on_core(evidence, &plan->cores[i], catalog_index("cycles")).value;
        present[i] = true;
    }
    return combine(evidence, parts, metric_is_count(&catalog[index].metric) ? NULL : cycles,
                   present);
}

struct counter_figure figure_of_request(struct evidence evidence, const struct request *request)
{
    if (request->software >= 0)
        return figure_of_software(evidence, request->software);
    if (request->elsewhere || evidence.plan->core_count == 1)
        return figure_of_event(evidence,
                               request->elsewhere ? request->elsewhere : request->on_core[0]);
    struct counter_figure parts[MAX_CORE_KINDS] = {0};
    bool present[MAX_CORE_KINDS] = {0};
    for (unsigned i = 0; i < evidence.plan->core_count; i++)
        if ((present[i] = request->on_core[i]))
            parts[i] = figure_of_event(evidence, request->on_core[i]);
    return combine(evidence, parts, NULL, present);
}
