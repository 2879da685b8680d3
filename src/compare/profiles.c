/* Compares times and not shares, because one slower function lowers the share of every other.
 * A count of samples has a variance of at most its mean, so a time T that was estimated from
 * samples of w each has a variance of at most w × T. */
#include "compare/profiles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "compare/student.h"
#include "compare/verdict.h"
#include "result/stacks.h"

/* A change below this share of the whole time is not worth a line. */
#define LEAST_SHARE 0.01

enum side {
    BASE,
    NEW,
    SIDES
};

struct profile_pair {
    const struct result *results[SIDES];
    struct stacks stacks[SIDES];
    double scales[SIDES], total_ns[SIDES];
    double period_ns, wait_sample_ns, kernel_sample_ns; /* the larger of the two sides' */
};

struct tally {
    const char *name;
    double ns[SIDES], variance;
};

/* The name under which a stack is counted, or NULL to leave it out. */
typedef const char *stack_key(const struct timed_stack *stack);

static bool is_wait(const char *cause)
{
    return strstr(cause, "_wait") || !strcmp(cause, "sleep");
}

static bool is_in_kernel(const char *cause)
{
    return !strcmp(cause, "system_calls") || !strcmp(cause, "page_faults");
}

static bool is_lack_of_cpu(const char *cause)
{
    return !strcmp(cause, "cpu_queue") || !strcmp(cause, "throttled") || !strcmp(cause, "steal");
}

static const char *cause_of(const struct timed_stack *stack)
{
    return stack->cause;
}

/* The innermost frame that is neither inlined nor the kernel's. Inlined functions are counted with
 * their caller, so that a change in the compiler's inlining moves less time between names. */
static size_t running_frame(const struct timed_stack *stack)
{
    for (size_t i = stack->depth; i-- > 0;)
        if (!stack->frames[i]->inlined && strcmp(stack->frames[i]->module, "[kernel]") != 0)
            return i;
    return stack->depth - 1;
}

/* A thread that has no CPU is held up wherever it happens to be, so no function is to blame. */
static const char *function_of(const struct timed_stack *stack)
{
    return is_lack_of_cpu(stack->cause) ? NULL : stack->frames[running_frame(stack)]->function;
}

static const char *library_caller_of(const struct timed_stack *stack)
{
    size_t running = running_frame(stack), i = running;
    while (i > 0 && strstr(basename(stack->frames[i]->module), ".so"))
        i--;
    return i == running || i == 0 ? "" : stack->frames[i]->function;
}

static double sample_ns(const struct profile_pair *pair, const char *cause, stack_key *key)
{
    if (is_wait(cause))
        return fmax(pair->period_ns, pair->wait_sample_ns);
    return key == function_of && is_in_kernel(cause) ? fmax(pair->period_ns, pair->kernel_sample_ns)
                                                     : pair->period_ns;
}

static double difference_ns(const struct tally *tally)
{
    return tally->ns[NEW] - tally->ns[BASE];
}

static int largest_change_first(const void *a, const void *b)
{
    const struct tally *x = a, *y = b;
    double left = fabs(difference_ns(x)), right = fabs(difference_ns(y));
    return left != right ? (left < right) - (left > right) : strcmp(x->name, y->name);
}

/* With `function`, only the stacks that count for that one. */
static struct tally *tally_by(const struct profile_pair *pair, stack_key *key, const char *function,
                              size_t *count)
{
    struct string_table names = {0};
    struct tally *tallies = NULL;
    *count = 0;
    for (enum side side = BASE; side < SIDES; side++)
        for (size_t i = 0; i < pair->stacks[side].count; i++) {
            const struct timed_stack *stack = &pair->stacks[side].items[i];
            const char *name = key(stack), *within = function_of(stack);
            if (!name || (function && (!within || strcmp(within, function) != 0)))
                continue;
            size_t index = string_table_add(&names, name);
            while (*count <= index)
                APPEND(tallies, *count, (struct tally){name});
            double ns = (double)stack->ns * pair->scales[side];
            tallies[index].ns[side] += ns;
            tallies[index].variance += ns * sample_ns(pair, stack->cause, key);
        }
    string_table_free(&names);
    if (*count)
        qsort(tallies, *count, sizeof *tallies, largest_change_first);
    return tallies;
}

/* The part of a function's time that moved furthest in the same direction as the whole. */
static const char *most_changed(const struct profile_pair *pair, stack_key *key,
                                const struct tally *function)
{
    size_t count;
    struct tally *parts = tally_by(pair, key, function->name, &count);
    const char *name = "";
    for (size_t i = count; i-- > 0;)
        if (difference_ns(&parts[i]) * difference_ns(function) > 0)
            name = parts[i].name;
    free(parts);
    return name;
}

static void add_changes(struct profile_changes *changes, const struct profile_pair *pair,
                        stack_key *key, double threshold)
{
    size_t count;
    struct tally *tallies = tally_by(pair, key, NULL, &count);
    /* Half of the risk goes to the causes and half to the functions, shared evenly in each. */
    double errors = student_critical(FAMILY_RISK / 2 / fmax((double)count, 1), INFINITY);
    double least_ns = LEAST_SHARE * fmax(pair->total_ns[BASE], pair->total_ns[NEW]);
    for (size_t i = 0; i < count; i++) {
        const struct tally *tally = &tallies[i];
        double error_ns = errors * sqrt(tally->variance), size_ns = fabs(difference_ns(tally));
        if (!(size_ns > error_ns && size_ns >= least_ns &&
              size_ns > threshold * fmin(tally->ns[BASE], tally->ns[NEW])))
            continue;
        struct time_change change = {
            .cause = tally->name,
            .base_s = tally->ns[BASE] / NS_PER_S,
            .new_s = tally->ns[NEW] / NS_PER_S,
            .error_s = error_ns / NS_PER_S,
            .base_share = 100 * tally->ns[BASE] / fmax(pair->total_ns[BASE], 1),
            .new_share = 100 * tally->ns[NEW] / fmax(pair->total_ns[NEW], 1)};
        if (key == function_of) {
            const char *caller = most_changed(pair, library_caller_of, tally);
            change.function = tally->name;
            change.cause = most_changed(pair, cause_of, tally);
            change.caller = *caller ? caller : NULL;
        }
        APPEND(changes->items, changes->count, change);
    }
    free(tallies);
}

static const json_t *sampling_of(const struct result *result)
{
    return json_object_get(result->extra, "sampling");
}

/* Where the kernel may not be sampled, its time is spread over the few samples that hint at it.
 * Each stack has at least one of them, so the smallest stack bounds their weight. */
static double inferred_sample_ns(const struct result *result, const struct stacks *stacks,
                                 const char *cause)
{
    double least = INFINITY;
    for (size_t i = 0; i < stacks->count; i++)
        if (!strcmp(stacks->items[i].cause, cause))
            least = fmin(least, (double)stacks->items[i].ns);
    return isinf(least) || fields_have(sampling_of(result), "scope", "user+kernel") ? 0 : least;
}

static const char *obstacle_to(const struct result *base, const struct result *new)
{
    if (!(fields_real(sampling_of(base), "period_ns", 0) > 0 &&
          fields_real(sampling_of(new), "period_ns", 0) > 0))
        return "a result does not say how it was sampled, so its sampling error is unknown";
    if (!fields_have(sampling_of(new), "scope", fields_text(sampling_of(base), "scope", "")))
        return "the two were sampled with different privileges; profile both as the same user";
    if (!json_object_get(base->check, "exit_status") != !json_object_get(new->check, "exit_status"))
        return "one is of a whole command, and the other of a target that was watched for a time";
    return NULL;
}

/* A command does a fixed amount of work. A target does more the longer it is watched. */
static double scale_of_base(const struct result *base, const struct result *new)
{
    double ratio = numbers_value(&new->metrics, "time_s") / numbers_value(&base->metrics, "time_s");
    bool is_target = !json_object_get(new->check, "exit_status");
    return is_target && ratio > 1e-9 && ratio < 1e9 ? ratio : 1;
}

struct profile_changes profiles_compare(const struct result *base, const struct result *new,
                                        double threshold)
{
    struct profile_changes changes = {new->name, obstacle_to(base, new), 1};
    if (changes.obstacle)
        return changes;
    changes.base_scale = scale_of_base(base, new);
    struct profile_pair pair = {
        {base, new}, {stacks_read(base), stacks_read(new)}, {changes.base_scale, 1}};
    for (enum side side = BASE; side < SIDES; side++) {
        const struct result *result = pair.results[side];
        const struct stacks *stacks = &pair.stacks[side];
        double scale = pair.scales[side];
        double kernel_ns = fmax(inferred_sample_ns(result, stacks, "system_calls"),
                                inferred_sample_ns(result, stacks, "page_faults"));
        pair.total_ns[side] = scale * (double)stacks->total_ns;
        pair.period_ns =
            fmax(pair.period_ns, scale * fields_real(sampling_of(result), "period_ns", 0));
        pair.wait_sample_ns = fmax(pair.wait_sample_ns,
                                   scale * fields_real(sampling_of(result), "wait_period_ns", 0));
        pair.kernel_sample_ns = fmax(pair.kernel_sample_ns, scale * kernel_ns);
    }
    add_changes(&changes, &pair, cause_of, threshold);
    add_changes(&changes, &pair, function_of, threshold);
    stacks_free(&pair.stacks[BASE]);
    stacks_free(&pair.stacks[NEW]);
    return changes;
}
