/* The open counters of one thread. Counts are differences between reads: a reset would leave the
 * times, and the counts of children that have ended, as they were. */
#include "counters/set.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "counters/simulator.h"
#include "counters/totals.h"

/* Time on no kind of core, up to this share, is only the gap between switching one group and the
 * next. */
#define SWITCHING_GAP 0.02

struct member {
    struct open_group open;
    struct raw_reading last, change;
    bool wanted, active;
    bool absent; /* the set is of one CPU, which is another kind of core */
    int error;
};

struct counter_set {
    const struct counter_plan *plan;
    bool on_one_cpu;
    struct member members[]; /* one for each group of the plan */
};

static bool is_counting(const struct member *member)
{
    return member->active && !member->error && !member->absent;
}

enum subject {
    SUBJECT_SELF,
    SUBJECT_SLEEPER, /* the calling thread too, which must be spared the software events */
    SUBJECT_CHILD,
    SUBJECT_STRANGER
};

static bool is_wanted(const struct counter_plan *plan, enum group_kind kind, enum subject subject)
{
    if (subject == SUBJECT_SLEEPER && plan->usage_has_migrations)
        return kind != GROUP_SOFTWARE;
    if (subject == SUBJECT_SLEEPER)
        subject = SUBJECT_SELF;
    if (kind == GROUP_USAGE && !plan->access.kernel_error)
        return false;
    if (kind == GROUP_SOFTWARE)
        return !plan->access.kernel_error || subject != SUBJECT_SELF;
    return kind == GROUP_PERF || subject == SUBJECT_SELF;
}

/* A guest's kernel reprograms the PMU at each context switch, and each access traps to the
 * hypervisor. That can take longer than a fast I/O, so it is done only for a user who asks. */
static bool spares_sleepers(const struct counter_plan *plan)
{
    bool asked = plan->policy == COUNTERS_REQUIRE;
    for (int i = 0; i < CATALOG_SIZE; i++)
        asked |= plan->asked_for[i];
    for (size_t i = 0; i < plan->request_count; i++)
        asked |= plan->requests[i].software < 0 && !plan->requests[i].elsewhere;
    return plan->in_guest && !asked;
}

static int open_member(struct member *member, const struct event_group *group, enum subject subject,
                       struct event_target target)
{
    member->wanted = true;
    member->active = subject == SUBJECT_CHILD;
    if (group->kind == GROUP_SIMULATED)
        simulator_join();
    if (member->absent || (group->kind != GROUP_PERF && group->kind != GROUP_SOFTWARE))
        return 0;
    member->error = group_open(&member->open, &group->events, target);
    if (!member->error && group->core == NO_CORE && subject != SUBJECT_CHILD)
        group_enable(&member->open);
    return member->error;
}

/* The kernel gives the PMU to groups in the order of their opening, so those whose turn comes
 * before `first_turn` wait for a second round. Returns the last errno. */
static int open_set(const struct counter_plan *plan, enum subject subject,
                    struct event_target target, unsigned first_turn, struct counter_set **set)
{
    *set = alloc_isolated(1, sizeof(**set) + plan->group_count * sizeof(struct member));
    (*set)->plan = plan;
    (*set)->on_one_cpu = target.kind != ON_THREAD;
    int last_error = 0;
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < plan->group_count; i++) {
            const struct event_group *group = &plan->groups[i];
            bool waits =
                group->core != NO_CORE && group->turn < first_turn % plan->cores[group->core].turns;
            if (waits != round || !is_wanted(plan, group->kind, subject))
                continue;
            struct member *member = &(*set)->members[i];
            member->absent = (*set)->on_one_cpu && group->core != NO_CORE &&
                             !core_has_cpu(&plan->cores[group->core], target.cpu);
            if (subject == SUBJECT_SLEEPER && group->core != NO_CORE && spares_sleepers(plan)) {
                *member = (struct member){.wanted = true, .error = EVENT_SPARED};
                continue;
            }
            int error = open_member(member, group, subject, target);
            last_error = error ? error : last_error;
        }
    }
    return last_error;
}

static int insist_if_required(int error, struct counter_set **set, struct error *err)
{
    if (!error || (*set)->plan->policy != COUNTERS_REQUIRE)
        return 0;
    char *reason = event_explain(error);
    error_record(err, ERR_MACHINE, "--counters require: %s", reason);
    free(reason);
    counter_set_close(*set);
    *set = NULL;
    return -1;
}

int counter_set_open(const struct counter_plan *plan, struct counter_set **set, struct error *err)
{
    return insist_if_required(open_set(plan, SUBJECT_SELF, (struct event_target){0}, 0, set), set,
                              err);
}

int counter_set_open_sleeper(const struct counter_plan *plan, struct counter_set **set,
                             struct error *err)
{
    return insist_if_required(open_set(plan, SUBJECT_SLEEPER, (struct event_target){0}, 0, set),
                              set, err);
}

int counter_set_open_child(const struct counter_plan *plan, pid_t child, unsigned run,
                           struct counter_set **set, struct error *err)
{
    struct event_target target = {.thread = child, .children = true, .on_exec = true};
    return insist_if_required(open_set(plan, SUBJECT_CHILD, target, run, set), set, err);
}

int counter_set_attach(const struct counter_plan *plan, struct event_target target,
                       struct counter_set **set)
{
    int error = open_set(plan, SUBJECT_STRANGER, target, 0, set);
    if (error) {
        counter_set_close(*set);
        *set = NULL;
    }
    return error;
}

json_t *counter_plan_requested(const struct counter_plan *plan)
{
    json_t *names = json_array();
    for (int i = 0; i < CATALOG_SIZE; i++)
        if (plan->asked_for[i])
            json_array_append_new(names, json_text(catalog[i].metric.name));
    for (size_t i = 0; i < plan->request_count; i++)
        json_array_append_new(names, json_text(plan->requests[i].name));
    return names;
}

size_t counter_set_descriptors(const struct counter_plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->group_count; i++)
        if (is_wanted(plan, plan->groups[i].kind, SUBJECT_STRANGER))
            count += plan->groups[i].events.count;
    return count;
}

void counter_set_close(struct counter_set *set)
{
    for (size_t i = 0; set && i < set->plan->group_count; i++) {
        group_close(&set->members[i].open);
        if (set->plan->groups[i].kind == GROUP_SIMULATED && set->members[i].wanted)
            simulator_leave();
    }
    free(set);
}

static void usage_counts(const struct rusage *usage, uint64_t *counts)
{
    counts[SOFTWARE_TASK_CLOCK] =
        (uint64_t)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * NS_PER_S +
        (uint64_t)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) * 1000;
    counts[SOFTWARE_PAGE_FAULTS] = (uint64_t)(usage->ru_minflt + usage->ru_majflt);
    counts[SOFTWARE_SWITCHES] = (uint64_t)(usage->ru_nvcsw + usage->ru_nivcsw);
}

static int read_own_usage(const struct event_group *group, struct raw_reading *reading)
{
    if (group->events.count > SOFTWARE_MIGRATIONS &&
        !file_keyed_u64(&reading->counts[SOFTWARE_MIGRATIONS], MIGRATIONS_KEY, SCHEDULER_FILE))
        return ENOENT;
    struct rusage usage;
    struct timespec time;
    if (getrusage(RUSAGE_THREAD, &usage) < 0 || clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) < 0)
        return errno;
    usage_counts(&usage, reading->counts);
    /* A running thread's times in getrusage are as of the last timer tick. */
    reading->counts[SOFTWARE_TASK_CLOCK] =
        (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
    return 0;
}

void counter_totals_add_usage(struct counter_totals *totals, const struct rusage *usage)
{
    if (!totals->plan->access.kernel_error)
        return;
    uint64_t counts[SOFTWARE_COUNT];
    usage_counts(usage, counts);
    for (size_t g = 0; g < totals->plan->group_count; g++) {
        const struct event_group *group = &totals->plan->groups[g];
        for (unsigned i = 0; group->kind == GROUP_USAGE && i < SOFTWARE_MIGRATIONS; i++)
            reading_add(&totals->readings[group->first_reading + i],
                        (struct reading){(double)counts[i], .taken = true});
    }
}

void counter_totals_set_task_clock(struct counter_totals *totals, double busy_ns)
{
    for (size_t g = 0; g < totals->plan->group_count; g++) {
        const struct event_group *group = &totals->plan->groups[g];
        if (group->kind == GROUP_SOFTWARE)
            totals->readings[group->first_reading + SOFTWARE_TASK_CLOCK] =
                (struct reading){busy_ns, .taken = true};
    }
}

/* Hardware groups come last in a plan, so they start last and stop first, and count the least of
 * the others' system calls. */
void counter_set_start(struct counter_set *set, unsigned pass)
{
    const struct counter_plan *plan = set->plan;
    for (size_t i = 0; i < plan->group_count; i++) {
        const struct event_group *group = &plan->groups[i];
        struct member *member = &set->members[i];
        member->active = member->wanted && (group->core == NO_CORE || pass == ALL_PASSES ||
                                            pass % plan->cores[group->core].turns == group->turn);
        if (!is_counting(member))
            continue;
        if (group->kind == GROUP_SIMULATED)
            simulator_start();
        else if (group->kind == GROUP_USAGE)
            member->error = read_own_usage(group, &member->last);
        else if (group->core == NO_CORE)
            member->error = group_read(&member->open, &member->last);
        else
            group_enable(&member->open);
    }
}

static int read_change(const struct event_group *group, struct member *member)
{
    struct raw_reading now = {0};
    if (group->kind == GROUP_SIMULATED)
        return simulator_stop(member->change.counts);
    int error =
        group->kind == GROUP_USAGE ? read_own_usage(group, &now) : group_read(&member->open, &now);
    member->change.enabled_ns = now.enabled_ns - member->last.enabled_ns;
    member->change.running_ns = now.running_ns - member->last.running_ns;
    for (unsigned i = 0; i < group->events.count; i++)
        member->change.counts[i] = now.counts[i] - member->last.counts[i];
    member->last = now;
    return error;
}

/* On a hybrid CPU, time on another kind of core looks like waiting for a turn, and scaling for it
 * would count that time twice. So each group's enabled time is cut to its own kind's part. */
static void divide_time_among_cores(struct counter_set *set)
{
    const struct counter_plan *plan = set->plan;
    double spent[MAX_CORE_KINDS] = {0}, longest[MAX_CORE_KINDS] = {0};
    double enabled = 0, all_longest = 0, all_spent = 0;
    for (size_t i = 0; i < plan->group_count; i++) {
        int core = plan->groups[i].core;
        if (core == NO_CORE || !set->members[i].active)
            continue;
        const struct raw_reading *change = &set->members[i].change;
        spent[core] += (double)change->running_ns;
        longest[core] = fmax(longest[core], (double)change->running_ns);
        enabled = fmax(enabled, (double)change->enabled_ns);
    }
    for (unsigned core = 0; core < plan->core_count; core++)
        all_longest += longest[core];
    /* Groups that fit side by side make the sum too long; the other kinds' time bounds it. */
    for (unsigned core = 0; core < plan->core_count; core++) {
        spent[core] = fmin(spent[core], fmax(longest[core], enabled - all_longest + longest[core]));
        all_spent += spent[core];
    }
    if (all_spent == 0)
        return;
    double stretch = all_spent < (1 - SWITCHING_GAP) * enabled ? enabled / all_spent : 1;
    for (size_t i = 0; i < plan->group_count; i++)
        if (plan->groups[i].core != NO_CORE)
            set->members[i].change.enabled_ns = (uint64_t)(spent[plan->groups[i].core] * stretch);
}

void counter_set_collect(struct counter_set *set, struct counter_totals *into)
{
    const struct counter_plan *plan = set->plan;
    for (size_t i = 0; i < plan->group_count; i++)
        if (is_counting(&set->members[i]))
            set->members[i].error = read_change(&plan->groups[i], &set->members[i]);
    if (plan->core_count > 1 && !set->on_one_cpu)
        divide_time_among_cores(set);

    for (size_t i = 0; i < plan->group_count; i++) {
        const struct event_group *group = &plan->groups[i];
        struct member *member = &set->members[i];
        for (unsigned e = 0; member->active && e < group->events.count; e++)
            reading_add(&into->readings[group->first_reading + e],
                        (struct reading){(double)member->change.counts[e],
                                         (double)member->change.enabled_ns,
                                         (double)member->change.running_ns, true, member->error});
    }
}

void counter_set_stop(struct counter_set *set, struct counter_totals *into)
{
    const struct counter_plan *plan = set->plan;
    for (size_t i = plan->group_count; i-- > 0;)
        if (is_counting(&set->members[i]) && plan->groups[i].core != NO_CORE)
            group_disable(&set->members[i].open);
    counter_set_collect(set, into);
    for (size_t i = 0; i < plan->group_count; i++)
        set->members[i].active = false;
}
