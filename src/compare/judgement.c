/* Keeping and counting what a comparison found. */
#include "compare/judgement.h"

#include <stdlib.h>

#include "base/alloc.h"

const char *const gap_names[] = {
    [GAP_MISSING] = "missing",     [GAP_ADDED] = "added",         [GAP_INTERRUPTED] = "interrupted",
    [GAP_FAILED] = "failed_check", [GAP_NO_METRIC] = "no_metric",
};

void judgement_add_gap(struct judgement *judgement, const char *name, enum gap_kind kind,
                       const char *format, ...)
{
    struct gap gap = {name, kind, ALLOC_FORMATTED(format)};
    APPEND(judgement->gaps, judgement->gap_count, gap);
}

void judgement_free(struct judgement *judgement)
{
    for (size_t i = 0; i < judgement->comparison_count; i++)
        free(judgement->comparisons[i].advice);
    for (size_t i = 0; i < judgement->gap_count; i++)
        free(judgement->gaps[i].message);
    for (size_t i = 0; i < judgement->profile_count; i++)
        free(judgement->profiles[i].items);
    free(judgement->profiles);
    differences_free(&judgement->differences);
    expectation_outcomes_free(&judgement->expectations);
    free(judgement->comparisons);
    free(judgement->warnings);
    free(judgement->gaps);
    free(judgement->moved);
    *judgement = (struct judgement){0};
}

size_t judgement_count(const struct judgement *judgement, enum verdict verdict)
{
    size_t count = 0;
    for (size_t i = 0; i < judgement->comparison_count; i++) {
        const struct comparison *comparison = &judgement->comparisons[i];
        count += comparison->figure.gated && comparison->verdict == verdict;
    }
    return count;
}

size_t judgement_fault_count(const struct judgement *judgement)
{
    size_t count = 0;
    for (size_t i = 0; i < judgement->gap_count; i++)
        count += judgement->gaps[i].kind != GAP_ADDED;
    return count;
}

bool judgement_is_empty(const struct judgement *judgement)
{
    for (size_t i = 0; i < judgement->comparison_count; i++)
        if (judgement->comparisons[i].figure.gated)
            return false;
    return judgement->expectations.count == 0;
}

bool judgement_is_undecided(const struct judgement *judgement)
{
    size_t gated = 0;
    for (size_t i = 0; i < judgement->comparison_count; i++)
        gated += judgement->comparisons[i].figure.gated;
    return gated > 0 && judgement_count(judgement, VERDICT_INCONCLUSIVE) == gated;
}

bool judgement_passes(const struct judgement *judgement, bool strict)
{
    if (judgement_is_empty(judgement) || judgement_count(judgement, VERDICT_REGRESSION) > 0 ||
        expectation_failure_count(&judgement->expectations) > 0)
        return false;
    return !strict ||
           judgement_count(judgement, VERDICT_INCONCLUSIVE) + judgement_fault_count(judgement) == 0;
}
