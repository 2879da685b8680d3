/* The figures to gate on: those that the user names, else a simulated instruction count, else those
 * that the probe marks as main, else those that the result format documents as its answer. */
#include "compare/gated.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "result/expectation.h"

/* For results of other programs, which may say neither "main" nor "better". */
static const struct answer {
    const char *metric;
    enum better better;
} answers[] = {
    {"latency_ns", BETTER_LOWER},     {"latency_p50_ns", BETTER_LOWER},
    {"latency_p99_ns", BETTER_LOWER}, {"time_s", BETTER_LOWER},
    {"bytes_per_s", BETTER_HIGHER},   {"iops", BETTER_HIGHER},
    {"ops_per_s", BETTER_HIGHER},     {"rows_per_s", BETTER_HIGHER},
};

static enum better answer_direction(const struct number *number)
{
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (strcmp(answers[i].metric, number->name) == 0)
            return answers[i].better;
    return BETTER_NEITHER;
}

static enum better direction(const struct number *number)
{
    return number->better != BETTER_NEITHER ? number->better : answer_direction(number);
}

/* One slow operation sets a maximum, so it says little about a change. */
static bool can_gate(const struct number *number)
{
    return direction(number) != BETTER_NEITHER && number->aggregate != AGGREGATE_MAX &&
           !strstr(number->name, "_max") && !text_starts_with(number->name, "max_");
}

static bool is_main(const struct number *number)
{
    return number->main && can_gate(number);
}

static bool is_answer(const struct number *number)
{
    return answer_direction(number) != BETTER_NEITHER && can_gate(number);
}

typedef bool rule(const struct number *number);

static rule *first_rule_that_applies(const struct numbers *metrics)
{
    static rule *const rules[] = {is_main, is_answer};
    for (size_t r = 0; r < COUNT_OF(rules); r++)
        for (size_t i = 0; i < metrics->count; i++)
            if (rules[r](metrics->items[i]))
                return rules[r];
    return can_gate;
}

static bool is_named(const struct number *number, const struct criteria *criteria)
{
    for (size_t i = 0; i < criteria->metric_count; i++)
        if (strcmp(criteria->metrics[i], number->name) == 0)
            return true;
    return false;
}

struct figure *gated_figures(const struct result *result, const struct criteria *criteria,
                             size_t *count)
{
    /* Times under a simulator are the simulator's, so its count takes their place. */
    const struct number *simulated = result_number(result, SIMULATED_INSTRUCTIONS);
    bool by_rule = criteria->metric_count == 0 && !number_available(simulated);
    rule *gates = first_rule_that_applies(&result->metrics);

    const struct numbers *lists[] = {&result->metrics, &result->counters};
    struct figure *figures = NULL;
    *count = 0;
    for (size_t l = 0; l < COUNT_OF(lists); l++) {
        for (size_t i = 0; i < lists[l]->count; i++) {
            const struct number *number = lists[l]->items[i];
            bool is_metric = lists[l] == &result->metrics;
            struct figure figure = {number, direction(number), is_named(number, criteria)};
            if (criteria->metric_count == 0)
                figure.gated = by_rule ? is_metric && gates(number) : number == simulated;
            if (figure.gated && figure.better == BETTER_NEITHER)
                figure.better = BETTER_LOWER;
            if (number_available(number) && figure.better != BETTER_NEITHER &&
                (figure.gated || is_metric))
                APPEND(figures, *count, figure);
        }
    }
    return figures;
}

double gated_threshold(const struct result *result, const struct criteria *criteria)
{
    double own = fields_real(result->extra, "threshold", 0);
    return own > 0 ? own : criteria->threshold;
}
