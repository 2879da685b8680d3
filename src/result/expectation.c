/* Reading expectations, checking them, and keeping them with a result. */
#include "result/expectation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

/* A plain number is in the figure's own unit. The figure's name tells what a suffix means. */
static int parse_limit(const char *figure, const char *text, double *limit, struct error *err)
{
    if (parse_real(text, limit, err) == 0)
        return 0;
    if (text_ends_with(figure, "_ns")) {
        if (parse_seconds(text, limit, err) < 0)
            return -1;
        *limit *= 1e9;
        return 0;
    }
    if (text_ends_with(figure, "_s") && !text_ends_with(figure, "_per_s"))
        return parse_seconds(text, limit, err);

    uint64_t whole;
    bool is_size = text_ends_with(figure, "bytes");
    if ((is_size ? parse_size(text, &whole, err) : parse_count(text, &whole, err)) < 0)
        return -1;
    *limit = (double)whole;
    return 0;
}

int expectation_parse(const char *text, struct expectation *expectation, struct error *err)
{
    char *copy = alloc_string(text);
    char *sign = copy + strcspn(copy, "<>");
    *expectation = (struct expectation){.below = *sign == '<', .or_equal = *sign && sign[1] == '='};
    char *limit = text_trim(sign + (*sign != '\0') + expectation->or_equal);
    *sign = '\0';
    char *figure = text_trim(copy), *only = strstr(limit, " in ");
    if (only) {
        *only = '\0';
        snprintf(expectation->only, sizeof expectation->only, "%s",
                 text_trim(only + strlen(" in ")));
        limit = text_trim(limit);
    }

    int status = -1;
    if (!*figure || !*limit || strlen(figure) >= sizeof expectation->figure || strchr(figure, ' '))
        error_record(err, ERR_INPUT,
                     "write a metric, one of < <= > >=, and a number, as in 'latency_ns<120'");
    else
        status = parse_limit(figure, limit, &expectation->limit, err);
    if (status == 0)
        memcpy(expectation->figure, figure, strlen(figure) + 1);
    free(copy);
    return status < 0 ? error_prefix(err, "--expect '%s'", text) : 0;
}

int parse_threshold(const char *text, double *threshold, struct error *err)
{
    if (parse_share(text, threshold, err) < 0)
        return error_prefix(err, "--threshold");
    /* Whoever types 5 means 5%, and would get a gate that nothing can fail. */
    if (*threshold >= 1 && !strchr(text, '%'))
        return error_set(err, ERR_INPUT, "--threshold: '%s' is ambiguous; write %g%% or %g%%", text,
                         *threshold, 100 * *threshold);
    if (*threshold <= 0)
        return error_set(err, ERR_INPUT,
                         "--threshold: no measurement can show a change of exactly '%s'; give one "
                         "above zero, such as 1%%",
                         text);
    return 0;
}

const struct number *result_number(const struct result *result, const char *name)
{
    const struct number *metric = numbers_find(&result->metrics, name);
    return metric ? metric : numbers_find(&result->counters, name);
}

static bool is_meant(const struct expectation *expectation, const struct result *result)
{
    const char *only = expectation->only;
    return !*only || strcmp(result->name, only) == 0 || fields_have(result->params, "job", only) ||
           fields_have(result->params, "test", only);
}

static struct expectation_outcome outcome_of(const struct expectation *expectation,
                                             const char *text, const struct result *result)
{
    struct expectation_outcome outcome = {result->name, text,
                                          result_number(result, expectation->figure)};
    outcome.failed_check = !result_ok(result);
    outcome.applies = is_meant(expectation, result) &&
                      (outcome.number || (outcome.failed_check && result->metrics.count == 0));
    if (number_available(outcome.number) && !outcome.failed_check) {
        double value = outcome.number->value;
        outcome.met = value == expectation->limit
                          ? expectation->or_equal
                          : (value < expectation->limit) == expectation->below;
    }
    return outcome;
}

static int parse_for(const char *text, const struct document *document,
                     struct expectation *expectation, struct error *err)
{
    if (expectation_parse(text, expectation, err) < 0)
        return -1;
    struct suggestion suggestion = {.typed = expectation->figure};
    bool is_any_meant = !*expectation->only;
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        if (outcome_of(expectation, text, result).applies)
            return 0;
        if (!is_meant(expectation, result))
            continue;
        is_any_meant = true;
        for (size_t m = 0; m < result->metrics.count; m++)
            suggestion_offer(&suggestion, result->metrics.items[m]->name);
    }
    if (!is_any_meant)
        return error_set(err, ERR_INPUT, "--expect '%s': no result, job or test is named %s", text,
                         expectation->only);
    return error_set(err, ERR_INPUT, "--expect '%s': no result has a metric or counter %s; %s%s",
                     text, expectation->figure,
                     suggestion.best ? "the nearest is " : "--json shows their names",
                     suggestion.best ? suggestion.best : "");
}

static int check_one(const char *text, const struct document *document,
                     struct expectation_outcomes *outcomes, struct error *err)
{
    struct expectation expectation;
    if (parse_for(text, document, &expectation, err) < 0)
        return -1;
    for (size_t i = 0; i < document->result_count; i++) {
        struct expectation_outcome outcome = outcome_of(&expectation, text, document->results[i]);
        if (outcome.applies)
            APPEND(outcomes->items, outcomes->count, outcome);
    }
    return 0;
}

int expectation_store(const char *text, struct document *document, struct error *err)
{
    struct expectation expectation;
    if (parse_for(text, document, &expectation, err) < 0)
        return -1;
    for (size_t i = 0; i < document->result_count; i++) {
        struct result *result = document->results[i];
        struct expectation_outcome outcome = outcome_of(&expectation, text, result);
        if (!outcome.applies)
            continue;
        json_t *record = json_object();
        fields_set_text(record, "expect", text);
        fields_set_real(record, "value", outcome.number ? outcome.number->value : NAN);
        fields_set_bool(record, "ok", outcome.met);
        if (!json_is_array(json_object_get(result->extra, "expectations")))
            json_object_set_new(result->extra, "expectations", json_array());
        json_array_append_new(json_object_get(result->extra, "expectations"), record);
    }
    return 0;
}

void expectations_check_stored(const struct document *document,
                               struct expectation_outcomes *outcomes)
{
    for (size_t i = 0; i < document->result_count; i++) {
        const struct result *result = document->results[i];
        const json_t *records = json_object_get(result->extra, "expectations");
        for (size_t r = 0; r < json_array_size(records); r++) {
            const char *text = fields_text(json_array_get(records, r), "expect", "");
            struct expectation expectation;
            struct error unreadable;
            struct expectation_outcome outcome = {result->name, text};
            if (expectation_parse(text, &expectation, &unreadable) == 0)
                outcome = outcome_of(&expectation, text, result);
            APPEND(outcomes->items, outcomes->count, outcome);
        }
    }
}

int expectations_check_all(const struct document *document, char *const texts[], size_t count,
                           struct expectation_outcomes *outcomes, struct error *err)
{
    expectations_check_stored(document, outcomes);
    for (size_t i = 0; i < count; i++)
        if (check_one(texts[i], document, outcomes, err) < 0)
            return -1;
    return 0;
}

char *expectation_describe(const struct expectation_outcome *outcome)
{
    const struct number *number = outcome->number;
    if (outcome->failed_check)
        return alloc_printf("expected %s, but the benchmark failed", outcome->text);
    if (!number_available(number))
        return alloc_printf("expected %s, but it has no value: %s", outcome->text,
                            number && number->reason ? number->reason : "the result lacks it");
    return alloc_printf("expected %s, %s it is %s", outcome->text, outcome->met ? "and" : "but",
                        format_value(number->value, number->unit).s);
}

size_t expectation_failure_count(const struct expectation_outcomes *outcomes)
{
    size_t count = 0;
    for (size_t i = 0; i < outcomes->count; i++)
        count += !outcomes->items[i].met;
    return count;
}

void expectation_outcomes_free(struct expectation_outcomes *outcomes)
{
    free(outcomes->items);
    *outcomes = (struct expectation_outcomes){0};
}
