/* Finds what stands in the way of a verdict: unlike sides, a disturbed run, or cache misses that a
 * count of instructions does not see. */
#include "compare/obstacle.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/units.h"
#include "result/merge.h"

/* Roughly how many instructions a miss is worth. This can only withhold a verdict, never give one.
 */
static const struct miss {
    const char *counter;
    double cost;
} misses[] = {{"simulated_l1d_misses", 10}, {"simulated_llc_misses", 100}};

const struct warning *disturbance_of(const struct result *result, const struct number *number)
{
    bool is_immune = number->source == SOURCE_SIMULATED || strcmp(number->unit, "bytes") == 0 ||
                     strcmp(number->name, "instructions") == 0;
    return is_immune ? NULL : merge_lasting_disturbance(result);
}

/* A disturbance can also flatter a run, as when it keeps threads from contending for a lock. So it
 * withholds a verdict in either direction. */
static char *disturbed_side(const struct number *number, const struct result *base,
                            const struct result *new)
{
    const struct warning *before = disturbance_of(base, number), *now = disturbance_of(new, number);
    if (!before && !now)
        return NULL;
    return alloc_printf("%s disturbed (%s); measure again when the machine is quiet",
                        !before ? "the new run was"
                        : !now  ? "the base run was"
                                : "both runs were",
                        (now ? now : before)->code);
}

static char *unseen_misses(const struct comparison *comparison, const struct result *base,
                           const struct result *new)
{
    double base_cost = comparison->base, added_cost = 0, most = 0;
    const struct number *was = NULL, *is = NULL;
    for (size_t i = 0; i < COUNT_OF(misses); i++) {
        const struct number *before = result_number(base, misses[i].counter);
        const struct number *now = result_number(new, misses[i].counter);
        if (!number_available(before) || !number_available(now))
            continue;
        double added = misses[i].cost * (now->value - before->value);
        base_cost += misses[i].cost * before->value;
        added_cost += added;
        if (fabs(added) > most) {
            most = fabs(added);
            was = before;
            is = now;
        }
    }
    if (!is || fabs(log1p(added_cost / base_cost)) <= log1p(comparison->threshold))
        return NULL;
    added_cost += comparison->figure.number->value - comparison->base;
    double change = log1p(added_cost / base_cost);
    if (verdict_of((struct change){change, change, change}, BETTER_LOWER, comparison->threshold) ==
        comparison->verdict)
        return NULL;
    return alloc_printf("%s went from %s to %s, which can outweigh the instructions; compare real "
                        "times, without --counters simulated",
                        is->name, format_value(was->value, was->unit).s,
                        format_value(is->value, is->unit).s);
}

char *obstacle_to_verdict(const struct comparison *comparison, const struct result *base,
                          const struct result *new, const struct criteria *criteria,
                          bool machines_differ)
{
    const struct number *number = comparison->figure.number;
    if (machines_differ && !criteria->across_machines)
        return alloc_string(
            "the machines differ; measure both sides on one kind, or pass --across-machines");
    if (base->workload_version != new->workload_version)
        return alloc_string(
            "the probe's work changed between these versions of mb; measure the base again");
    if (strcmp(result_number(base, number->name)->unit, number->unit) != 0)
        return alloc_string("the two sides give it in different units; measure the base again");
    /* Whoever names the instructions with --metric asks about them alone. */
    if (criteria->metric_count == 0 && strcmp(number->name, SIMULATED_INSTRUCTIONS) == 0)
        return unseen_misses(comparison, base, new);
    return disturbed_side(number, base, new);
}
