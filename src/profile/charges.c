#include "profile/charges.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "profile/rings.h"

struct charging {
    struct charges *charges;
    struct profile *profile;
    const struct result *result;
};

enum cause cause_of_wait(enum wait_kind kind)
{
    static const enum cause causes[WAIT_KIND_COUNT] = {
        [WAIT_LOCK] = CAUSE_LOCK_WAIT, [WAIT_STORAGE] = CAUSE_STORAGE_WAIT,
        [WAIT_PIPE] = CAUSE_PEER_WAIT, [WAIT_SOCKET] = CAUSE_PEER_WAIT,
        [WAIT_TIMER] = CAUSE_SLEEP,    [WAIT_TIMED_CONDITION] = CAUSE_SLEEP};
    return causes[kind];
}

static void add(struct charges *charges, struct charge charge, enum cause cause, double ns)
{
    charge.cause = cause;
    charge.ns = ns;
    charge.firm &= cause != CAUSE_UNKNOWN;
    if (ns > 0)
        APPEND(charges->items, charges->count, charge);
}

/* A charge with its place filled in. */
static struct charge charge_at(struct profile *profile, const struct place_time *tally,
                               struct call_stack *stack)
{
    struct charge charge = {tally, .firm = true};
    const struct location *location = NULL;
    call_tree_user_stack(&profile->tree, tally->place.node, stack);
    if (!stack->count)
        return charge;
    if (tally->place.activity == DOING_USER) {
        charge.finding = hot_code_finding(profile->hot, tally->place.detail);
        if (charge.finding->cause != HOT_UNKNOWN && charge.finding->cause != HOT_COMPUTE &&
            symbols_locate(profile->symbols, charge.finding->stalled)->module ==
                symbols_locate(profile->symbols, stack->frames[0])->module)
            stack->frames[0] = charge.finding->stalled;
    }
    charge.own = symbols_own_frame(profile->symbols, stack->frames, stack->count, &location);
    charge.module = location ? location->module : NULL;
    return charge;
}

static enum cause cause_of_call(struct profile *profile, const struct place_time *tally,
                                const struct call_stack *stack)
{
    const char *call = profile->tree.names.items[tally->place.detail];
    bool may_be_lock = !*call || strstr(call, "futex") || strstr(call, "lock_") ||
                       strstr(call, "mutex") || strcmp(call, "sched_yield") == 0;
    if (tally->place.wait == WAIT_STORAGE)
        return CAUSE_STORAGE_WAIT;
    return may_be_lock && stack_is_in_lock(profile->symbols, stack) ? CAUSE_LOCK_WAIT
                                                                    : CAUSE_SYSTEM_CALLS;
}

static enum cause cause_of_running(struct profile *profile, struct charge *charge,
                                   const struct call_stack *stack)
{
    static const enum cause of_hot_code[] = {[HOT_COMPUTE] = CAUSE_COMPUTE,
                                             [HOT_MEMORY_LATENCY] = CAUSE_MEMORY_LATENCY,
                                             [HOT_MEMORY_BANDWIDTH] = CAUSE_MEMORY_BANDWIDTH,
                                             [HOT_FALSE_SHARING] = CAUSE_FALSE_SHARING,
                                             [HOT_TRUE_SHARING] = CAUSE_TRUE_SHARING};
    if (charge->finding) {
        charge->firm = charge->finding->firm;
        return of_hot_code[charge->finding->cause];
    }
    switch (charge->tally->place.activity) {
    case DOING_CALL:
        return cause_of_call(profile, charge->tally, stack);
    case DOING_FAULT:
        return charge->tally->place.wait == WAIT_STORAGE ? CAUSE_STORAGE_WAIT : CAUSE_PAGE_FAULTS;
    default:
        return CAUSE_UNKNOWN;
    }
}

static void charge_tally(const struct charging *c, const struct place_time *tally)
{
    struct charges *charges = c->charges;
    struct call_stack stack;
    struct charge charge = charge_at(c->profile, tally, &stack);
    if (tally->place.activity == DOING_WAIT) {
        double held_ns = tally->ns * c->profile->sheet.held_up[tally->place.rank];
        charge.firm = tally->place.rank <= RANK_MAIN_ASLEEP;
        add(charges, charge, cause_of_wait(tally->place.wait), held_ns);
        add(charges, charge, CAUSE_IDLE, tally->ns - held_ns);
        return;
    }
    add(charges, charge, CAUSE_THROTTLED, tally->queue_ns * charges->throttled_part);
    add(charges, charge, CAUSE_CPU_QUEUE, tally->queue_ns * (1 - charges->throttled_part));
    add(charges, charge, CAUSE_STEAL, tally->steal_ns * charges->steal_part);
    charge.on_cpu = true;
    enum cause cause = cause_of_running(c->profile, &charge, &stack);
    add(charges, charge, cause, tally->ns + tally->steal_ns * (1 - charges->steal_part));
}

/* The time to touch a new page and to give it back, which differs tenfold between machines. */
static double measure_fault_ns(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), pages = 256;
    double least_ns = INFINITY;
    for (int round = 0; round < 3; round++) {
        volatile char *memory =
            mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return 0;
        uint64_t start_ns = clock_ns();
        for (size_t i = 0; i < pages; i++)
            memory[i * page] = 1;
        least_ns = fmin(least_ns, (double)(clock_ns() - start_ns) / (double)pages);
        munmap((void *)memory, pages * page);
    }
    return least_ns;
}

static double samples_of(const struct timesheet *sheet, enum activity activity)
{
    double samples = 0;
    for (size_t i = 0; i < sheet->tally_count; i++)
        if (sheet->tallies[i].place.activity == activity)
            samples += (double)sheet->tallies[i].samples;
    return samples;
}

/* Shares time among the places at which an activity was sampled. With too few of those, it has no
 * place, and is charged to the first thread's name. */
static void spread(const struct charging *c, enum activity activity, enum cause cause, double ns,
                   bool firm)
{
    static const struct place_time nowhere = {.place.activity = DOING_UNSEEN};
    const struct timesheet *sheet = &c->profile->sheet;
    double samples = samples_of(sheet, activity);
    if (samples == 0 || activity == DOING_UNSEEN)
        add(c->charges, (struct charge){&nowhere, .on_cpu = true, .firm = firm, .estimated = true},
            cause, ns);
    for (size_t i = 0; i < sheet->tally_count && ns > 0; i++) {
        const struct place_time *tally = &sheet->tallies[i];
        if (tally->place.activity != activity || !tally->samples)
            continue;
        struct call_stack stack;
        struct charge charge = charge_at(c->profile, tally, &stack);
        charge.on_cpu = charge.estimated = true;
        charge.firm = firm;
        charge.finding = NULL;
        add(c->charges, charge,
            activity == DOING_CALL ? cause_of_call(c->profile, tally, &stack) : cause,
            ns * (double)tally->samples / samples);
    }
}

/* Where the kernel may not be sampled, its time is what the samples leave of the CPU time. The
 * count of page faults says how much of it they can explain. A few samples still land just after a
 * system call, and those say where the rest went. */
static void charge_hidden_time(const struct charging *c)
{
    const struct timesheet *sheet = &c->profile->sheet;
    double sys_ns = numbers_value(&c->result->metrics, "sys_s") * NS_PER_S;
    double kernel_ns = fmin(sheet->hidden_ns, sheet->sight == SIGHT_PROC ? sys_ns : 1.25 * sys_ns);
    double faults = numbers_value(&c->result->counters, "page_faults");
    double call_samples = samples_of(sheet, DOING_CALL);
    if (isnan(faults))
        faults = samples_of(sheet, DOING_FAULT) * FAULTS_PER_SAMPLE;
    if (isnan(sys_ns) && sheet->sight == SIGHT_PROC)
        kernel_ns = 0;
    c->charges->kernel_part = kernel_ns / fmax(sheet->hidden_ns, 1);
    c->charges->fault_ns = measure_fault_ns();
    /* Faults on memory that no cache holds, or that the host must find, cost several times more. */
    double least_ns = faults * c->charges->fault_ns;
    bool few_calls = call_samples * (double)sheet->period_ns < 0.01 * kernel_ns;
    bool only_faults = few_calls && least_ns >= kernel_ns / 5;
    double faults_ns = only_faults ? kernel_ns : fmin(1.25 * least_ns, kernel_ns);
    /* A huge page is one fault, but takes as long to clear as all of its small pages. */
    double bytes = numbers_value(&c->result->metrics, "max_rss_bytes");
    bool may_be_huge = few_calls && sheet->of_command && bytes / 2 >= kernel_ns - faults_ns;
    spread(c, DOING_FAULT, CAUSE_PAGE_FAULTS, faults_ns, least_ns >= faults_ns / 2);
    spread(c, call_samples >= 3 || sheet->sight == SIGHT_PROC ? DOING_CALL : DOING_USER,
           may_be_huge ? CAUSE_UNKNOWN : CAUSE_SYSTEM_CALLS, kernel_ns - faults_ns,
           call_samples >= 3 && !may_be_huge);
    spread(c, DOING_UNSEEN, CAUSE_UNKNOWN, sheet->hidden_ns - kernel_ns, false);
}

static bool runs_in_library_lock(struct profile *profile, const struct charge *charge)
{
    struct call_stack stack;
    if (!charge->finding || !charge->on_cpu)
        return false;
    call_tree_user_stack(&profile->tree, charge->tally->place.node, &stack);
    return !symbols_locate(profile->symbols, stack.frames[0])->frames[0].own &&
           stack_is_in_lock(profile->symbols, &stack);
}

/* Running in a lock's own code is a wait for it if threads fight over it, and plain work if not. */
static void charge_spinning(const struct charging *c)
{
    struct charges *charges = c->charges;
    struct charge **inside = NULL;
    size_t count = 0;
    double inside_ns = 0, contended_ns = 0;
    for (struct charge *at = charges->items; at < charges->items + charges->count; at++) {
        bool is_inside = runs_in_library_lock(c->profile, at);
        if (is_inside) {
            APPEND(inside, count, at);
            inside_ns += at->ns;
        }
        if (at->cause == CAUSE_LOCK_WAIT || (is_inside && at->cause == CAUSE_TRUE_SHARING))
            contended_ns += at->ns;
    }
    for (size_t i = 0; i < count && contended_ns >= inside_ns / 10; i++) {
        inside[i]->cause = CAUSE_LOCK_WAIT;
        inside[i]->firm = true;
    }
    free(inside);
}

static bool waits_for_memory(enum cause cause)
{
    return cause >= CAUSE_MEMORY_LATENCY && cause <= CAUSE_TRUE_SHARING && cause != CAUSE_COMPUTE;
}

/* The counters cover the whole run, so they overrule the samples only where the two are far apart.
 * Memory that the samples missed must also show as lines from DRAM, since the share of slots counts
 * waits for the caches too. */
static void overrule_by_counters(const struct charging *c)
{
    struct charges *charges = c->charges;
    double measured = numbers_value(&c->result->counters, "backend_bound_memory") / 100;
    double fills = numbers_value(&c->result->counters, "dram_fills");
    double cpu_ns = 0, user_ns = 0, memory_ns = 0;
    size_t count = charges->count;
    for (const struct charge *at = charges->items; at < charges->items + count; at++) {
        cpu_ns += at->on_cpu ? at->ns : 0;
        user_ns += at->on_cpu && at->finding ? at->ns : 0;
        memory_ns += waits_for_memory(at->cause) ? at->ns : 0;
    }
    if (isnan(measured) || user_ns <= 0.7 * cpu_ns)
        return;
    double estimated = memory_ns / user_ns;
    bool too_high = estimated > 0.3 && measured < estimated / 4;
    bool too_low = measured > 0.4 && estimated < measured / 2 && fills >= cpu_ns / 1000;
    for (size_t i = 0; i < count; i++) {
        struct charge charge = charges->items[i];
        bool is_memory = waits_for_memory(charge.cause);
        if (!charge.on_cpu || !charge.finding || charge.cause == CAUSE_LOCK_WAIT ||
            !(is_memory ? too_high : too_low))
            continue;
        double part =
            is_memory ? 1 - measured / estimated : (measured - estimated) / (1 - estimated);
        charges->items[i].ns *= 1 - part;
        charge.by_counters = charge.firm = true;
        add(charges, charge, is_memory ? CAUSE_COMPUTE : CAUSE_MEMORY_LATENCY, charge.ns * part);
    }
}

void charges_make(struct charges *charges, struct profile *profile, const struct result *result)
{
    const struct timesheet *sheet = &profile->sheet;
    const struct charging c = {charges, profile, result};
    double queue_ns = 1, steal_ns = 1;
    for (size_t i = 0; i < sheet->tally_count; i++) {
        queue_ns += sheet->tallies[i].queue_ns;
        steal_ns += sheet->tallies[i].steal_ns;
    }
    *charges = (struct charges){.throttled_part = fmin(profile->supply.throttled_ns / queue_ns, 1),
                                .steal_part = fmin((double)profile->supply.steal_ns / steal_ns, 1)};
    hot_code_judge(profile->hot);
    for (size_t i = 0; i < sheet->tally_count; i++)
        charge_tally(&c, &sheet->tallies[i]);
    if (sheet->sight != SIGHT_ALL)
        charge_hidden_time(&c);
    charge_spinning(&c);
    overrule_by_counters(&c);
    for (const struct charge *at = charges->items; at < charges->items + charges->count; at++) {
        charges->ns[at->cause] += at->ns;
        charges->accounted_ns += at->cause == CAUSE_IDLE ? 0 : at->ns;
        charges->cpu_ns += at->on_cpu ? at->ns : 0;
    }
}

void charges_free(struct charges *charges)
{
    free(charges->items);
}
