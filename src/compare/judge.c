/* Matching two sides: what differs, what is missing, what can be compared, which counters moved. */
#include "compare/judge.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compare/obstacle.h"
#include "result/imported.h"
#include "result/merge.h"
#include "result/stacks.h"

/* A counter has moved if it changed by this share, and a count by this many. */
#define MOVED_SHARE 0.1
#define MOVED_COUNT 20

/* A figure that both sides have. Its interval waits until the number of comparisons is known. */
struct match {
    const struct number **earlier;
    size_t count;
    const struct result *base, *new;
};

struct court {
    const struct sides *sides;
    const struct criteria *criteria;
    struct judgement *judgement;
    struct result_index *base; /* one for each base run */
    struct match *matches;     /* one for each comparison */
    size_t match_count, common_count;
};

static void compare_machines(struct court *court)
{
    const struct document *base = court->sides->base[0], *new = court->sides->new;
    json_t *base_facts = facts_of_machine(base), *new_facts = facts_of_machine(new);
    differences_find(&court->judgement->differences, NULL, base_facts, new_facts);
    json_decref(base_facts);
    json_decref(new_facts);

    char *base_kind = facts_machine_kind(base), *new_kind = facts_machine_kind(new);
    court->judgement->machines_differ = strcmp(base_kind, new_kind) != 0;
    free(base_kind);
    free(new_kind);
}

static void compare_params(struct court *court, const struct result *base, const struct result *new)
{
    struct differences *list = &court->judgement->differences;
    if (strcmp(base->name, new->name) != 0)
        differences_add(list, new->name, "name", base->name, new->name);
    json_t *base_facts = facts_of_params(base), *new_facts = facts_of_params(new);
    differences_find(list, new->name, base_facts, new_facts);
    json_decref(base_facts);
    json_decref(new_facts);
}

static bool differ_by_share(double a, double b)
{
    return fabs(a - b) > MOVED_SHARE * fmin(fabs(a), fabs(b));
}

static bool has_moved(const struct number *base, const struct number *new)
{
    if (!number_available(base) || !number_available(new) || base->source != new->source ||
        !differ_by_share(base->value, new->value))
        return false;
    if (strcmp(new->unit, "count") == 0 && fabs(new->value - base->value) < MOVED_COUNT)
        return false;
    /* A run that did more work counts more of everything. */
    if (base->ops > 0 && new->ops > 0 &&
        !differ_by_share(base->value / base->ops, new->value / new->ops))
        return false;
    return !base->has_interval || !new->has_interval || base->ci95[1] < new->ci95[0] ||
           new->ci95[1] < base->ci95[0];
}

static void compare_counters(struct judgement *judgement, const struct result *base,
                             const struct result *new)
{
    for (size_t i = 0; i < new->counters.count; i++) {
        const struct number *counter = new->counters.items[i];
        struct moved_counter moved = {new->name, numbers_find(&base->counters, counter->name),
                                      counter};
        if (has_moved(moved.base, moved.new))
            APPEND(judgement->moved, judgement->moved_count, moved);
    }
}

/* The figure in the latest base run, and in each earlier one that did the same work
 * undisturbed. */
static struct match gather(const struct court *court, const struct result *latest, const char *name)
{
    struct match match = {0};
    APPEND(match.earlier, match.count, result_number(latest, name));
    for (size_t run = 0; run < court->sides->base_count; run++) {
        const struct result *result = result_index_find(&court->base[run], latest->name);
        if (!result || result == latest || !result_ok(result) ||
            merge_lasting_disturbance(result) ||
            result->workload_version != latest->workload_version)
            continue;
        const struct number *number = result_number(result, name);
        if (number_available(number))
            APPEND(match.earlier, match.count, number);
    }
    return match;
}

/* Lists each gated figure of one side that the other lacks, and returns how many it has. */
static size_t check_figures(struct court *court, const char *name, const struct result *has,
                            const struct result *other, const char *other_side)
{
    size_t count, gated = 0;
    struct figure *figures = gated_figures(has, court->criteria, &count);
    for (size_t i = 0; i < count; i++) {
        const char *metric = figures[i].number->name;
        gated += figures[i].gated;
        if (figures[i].gated && !number_available(result_number(other, metric)))
            judgement_add_gap(court->judgement, name, GAP_NO_METRIC, "the %s result has no %s",
                              other_side, metric);
    }
    free(figures);
    return gated;
}

static void compare_figures(struct court *court, const struct result *base,
                            const struct result *new, size_t first_warning)
{
    struct judgement *judgement = court->judgement;
    size_t count = check_figures(court, new->name, base, new, "new");
    count += check_figures(court, new->name, new, base, "base");
    if (count == 0)
        judgement_add_gap(judgement, new->name, GAP_NO_METRIC, "it has no metric to gate on");

    struct figure *figures = gated_figures(new, court->criteria, &count);
    for (size_t i = 0; i < count; i++) {
        const struct number *number = figures[i].number;
        if (!number_available(result_number(base, number->name)))
            continue;
        struct match match = gather(court, base, number->name);
        match.base = base;
        match.new = new;
        APPEND(court->matches, court->match_count, match);
        struct comparison comparison = {.name = new->name,
                                        .figure = figures[i],
                                        .imported = result_imported_from(new) != NULL,
                                        .threshold = gated_threshold(new, court->criteria),
                                        .first_warning = first_warning,
                                        .warning_count = judgement->warning_count - first_warning};
        APPEND(judgement->comparisons, judgement->comparison_count, comparison);
    }
    free(figures);
}

/* Lists what is wrong with one side's result, and tells whether its figures can be used. */
static bool is_sound(struct judgement *judgement, const struct result *result, const char *side)
{
    const struct warning *skip = result_warning(result, SKIPPED_WARNING);
    if (!result_ok(result))
        judgement_add_gap(judgement, result->name, GAP_FAILED, "the %s result failed its check: %s",
                          side, result_failure(result));
    else if (skip)
        judgement_add_gap(judgement, result->name, GAP_NO_METRIC, "the %s run skipped it: %s", side,
                          skip->message);
    else if (result->partial)
        judgement_add_gap(judgement, result->name, GAP_INTERRUPTED, "the %s result was interrupted",
                          side);
    return result_ok(result) && !skip;
}

/* A comparison has an interval of its own, which says more than a side's wide_interval. A skip is
 * listed as a gap. */
static void list_warnings(struct judgement *judgement, const char *name,
                          const struct result *result, const char *side)
{
    for (size_t i = 0; i < result->warning_count; i++) {
        struct side_warning inherited = {name, side, &result->warnings[i]};
        if (strcmp(inherited.warning->code, "wide_interval") != 0 &&
            strcmp(inherited.warning->code, SKIPPED_WARNING) != 0)
            APPEND(judgement->warnings, judgement->warning_count, inherited);
    }
}

/* Two commands that print one result each are compared whatever they call it. So are two profiles,
 * which are named after their commands, as ./old and ./new. */
static bool sole_results_pair(const struct sides *sides)
{
    const struct document *base = sides->base[0], *new = sides->new;
    if (base->result_count != 1 || new->result_count != 1)
        return false;
    return sides->pairs > 0 || (sides->base_count == 1 && result_has_stacks(base->results[0]) &&
                                result_has_stacks(new->results[0]));
}

/* The latest base result of this name that passed its check undisturbed; else the latest that
 * passed it; else the latest. */
static const struct result *find_base(const struct court *court, const char *name)
{
    if (sole_results_pair(court->sides))
        return court->sides->base[0]->results[0];
    const struct result *best = NULL;
    for (size_t run = 0; run < court->sides->base_count; run++) {
        const struct result *result = result_index_find(&court->base[run], name);
        bool ok = result && result_ok(result);
        if (ok && !merge_lasting_disturbance(result))
            return result;
        if (!best || (ok && !result_ok(best)))
            best = result;
    }
    return best;
}

static void compare_result(struct court *court, const struct result *new)
{
    struct judgement *judgement = court->judgement;
    const struct result *base = find_base(court, new->name);
    size_t first_warning = judgement->warning_count;
    if (base)
        list_warnings(judgement, new->name, base, "base");
    list_warnings(judgement, new->name, new, "new");
    bool sound = is_sound(judgement, new, "new");
    if (!base && !result_is_refinement(new))
        judgement_add_gap(judgement, new->name, GAP_ADDED, "added: the base has no such benchmark");
    if (!base)
        return;
    court->common_count++;
    if (!is_sound(judgement, base, "base") || !sound)
        return;
    compare_params(court, base, new);
    compare_figures(court, base, new, first_warning);
    compare_counters(judgement, base, new);
    if (result_has_stacks(base) && result_has_stacks(new))
        APPEND(judgement->profiles, judgement->profile_count,
               profiles_compare(base, new, judgement->threshold));
}

static void list_missing(struct court *court)
{
    const struct sides *sides = court->sides;
    struct result_index index = result_index_of(sides->new);
    for (size_t i = 0; i < sides->base[0]->result_count && !sole_results_pair(sides); i++) {
        const struct result *base = sides->base[0]->results[i];
        if (!result_index_find(&index, base->name) && !result_is_refinement(base))
            judgement_add_gap(court->judgement, base->name, GAP_MISSING,
                              "missing from the new results");
    }
    result_index_free(&index);
    if (sides->base_count == 1 && sides->base[0]->interrupted)
        judgement_add_gap(court->judgement, sides->base_label, GAP_INTERRUPTED,
                          "the base run was interrupted");
    if (sides->new->interrupted)
        judgement_add_gap(court->judgement, sides->new_label, GAP_INTERRUPTED,
                          "the new run was interrupted");
}

/* Bonferroni's correction: it holds however the comparisons depend on each other. */
static void give_verdicts(struct court *court)
{
    struct judgement *judgement = court->judgement;
    size_t gated = 0;
    for (size_t i = 0; i < court->match_count; i++)
        gated += judgement->comparisons[i].figure.gated;
    for (size_t i = 0; i < court->match_count; i++) {
        struct comparison *comparison = &judgement->comparisons[i];
        struct match *match = &court->matches[i];
        estimate(comparison, match->earlier, match->count, court->sides,
                 FAMILY_RISK / fmax(gated, 1));
        char *obstacle = obstacle_to_verdict(comparison, match->base, match->new, court->criteria,
                                             judgement->machines_differ);
        if (obstacle) {
            comparison->verdict = VERDICT_INCONCLUSIVE;
            free(comparison->advice);
            comparison->advice = obstacle;
        }
        free(match->earlier);
    }
    free(court->matches);
}

static const char *first_name(const struct document *document)
{
    return document->result_count > 0 ? document->results[0]->name : "none";
}

/* A mistyped --metric would otherwise gate on nothing. */
static int check_metrics_exist(const struct judgement *judgement, const struct criteria *criteria,
                               struct error *err)
{
    for (size_t m = 0; m < criteria->metric_count; m++) {
        bool found = false;
        for (size_t i = 0; i < judgement->comparison_count && !found; i++)
            found = !strcmp(judgement->comparisons[i].figure.number->name, criteria->metrics[m]);
        if (!found)
            return error_set(err, ERR_INPUT, "--metric %s: no benchmark has it on both sides",
                             criteria->metrics[m]);
    }
    return 0;
}

int judge(const struct sides *sides, const struct criteria *criteria, struct judgement *judgement,
          struct error *err)
{
    *judgement = (struct judgement){.new = sides->new,
                                    .threshold = criteria->threshold,
                                    .base_label = sides->base_label,
                                    .new_label = sides->new_label,
                                    .base_runs = sides->base_count,
                                    .pairs = sides->pairs};
    struct court court = {sides, criteria, judgement,
                          alloc_zeroed(sides->base_count, sizeof *court.base)};
    for (size_t run = 0; run < sides->base_count; run++)
        court.base[run] = result_index_of(sides->base[run]);

    compare_machines(&court);
    for (size_t i = 0; i < sides->new->result_count; i++)
        compare_result(&court, sides->new->results[i]);
    list_missing(&court);
    give_verdicts(&court);

    for (size_t run = 0; run < sides->base_count; run++)
        result_index_free(&court.base[run]);
    free(court.base);
    if (court.common_count == 0)
        return error_set(err, ERR_INPUT,
                         "%s and %s have no benchmark in common (the first of each: %s; %s); "
                         "results match by name, which --name on a suite's line can set",
                         sides->base_label, sides->new_label, first_name(sides->base[0]),
                         first_name(sides->new));
    if (check_metrics_exist(judgement, criteria, err) < 0)
        return -1;
    return expectations_check_all(sides->new, criteria->expectations, criteria->expectation_count,
                                  &judgement->expectations, err);
}

bool judge_is_settled(const struct judgement *judgement)
{
    for (size_t i = 0; i < judgement->comparison_count; i++) {
        const struct comparison *comparison = &judgement->comparisons[i];
        if (comparison->figure.gated &&
            !change_is_settled(comparison->change, comparison->threshold))
            return false;
    }
    return true;
}
