#include "result/number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"

const char *const source_names[] = {"measured",  "derived",     "estimated",
                                    "simulated", "unavailable", NULL};
const char *const better_names[] = {"neither", "lower", "higher", NULL};
const char *const aggregate_names[] = {"median", "p10", "sum", "max", "pooled", NULL};

static void replace_text(char **field, char *text)
{
    free(*field);
    *field = text;
}

static void number_release(struct number *number)
{
    free(number->name);
    free(number->unit);
    free(number->method);
    free(number->reason);
    free(number->scope);
    free(number->samples);
    free(number->processes);
}

struct number *numbers_find(const struct numbers *numbers, const char *name)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (!strcmp(numbers->items[i]->name, name))
            return numbers->items[i];
    return NULL;
}

double numbers_value(const struct numbers *numbers, const char *name)
{
    const struct number *number = numbers_find(numbers, name);
    return number_available(number) ? number->value : NAN;
}

struct number *numbers_append(struct numbers *numbers, const char *name)
{
    struct number *number = alloc_zeroed(1, sizeof *number);
    *number = (struct number){.name = alloc_string(name), .value = NAN, .running = NAN, .ops = NAN};
    APPEND(numbers->items, numbers->count, number);
    return number;
}

static struct number *find_or_append(struct numbers *numbers, const char *name)
{
    struct number *number = numbers_find(numbers, name);
    return number ? number : numbers_append(numbers, name);
}

static struct number *declare(struct numbers *numbers, const struct metric *metric)
{
    struct number *number = find_or_append(numbers, metric->name);
    replace_text(&number->unit, alloc_string(metric->unit ? metric->unit : ""));
    replace_text(&number->method, alloc_string(metric->method));
    replace_text(&number->reason, NULL);
    number->source = metric->source;
    number->better = metric->better;
    number->aggregate = metric->aggregate;
    number->main = metric->main;
    return number;
}

static void make_unavailable(struct number *number, char *reason)
{
    number->value = NAN;
    number->source = SOURCE_UNAVAILABLE;
    number->has_interval = false;
    number->sample_count = 0;
    replace_text(&number->reason, reason);
}

struct number *numbers_set(struct numbers *numbers, const struct metric *metric, double value)
{
    struct number *number = declare(numbers, metric);
    number->value = value;
    if (!isfinite(value) || metric->source == SOURCE_UNAVAILABLE)
        make_unavailable(number, alloc_string("there was nothing to work it out from"));
    /* An interval of the samples' median says nothing about a value that is not that median. */
    if (number->has_interval && (value < number->ci95[0] || value > number->ci95[1]))
        number->has_interval = false;
    return number;
}

struct number *numbers_unavailable(struct numbers *numbers, const struct metric *metric,
                                   const char *reason_format, ...)
{
    char *reason = ALLOC_FORMATTED(reason_format);
    struct number *number = declare(numbers, metric);
    make_unavailable(number, reason);
    return number;
}

struct number *numbers_sample(struct numbers *numbers, const struct metric *metric, double value)
{
    struct number *number = numbers_find(numbers, metric->name);
    if (!isfinite(value))
        return number ? number : numbers_set(numbers, metric, value);
    if (!number || !number->sample_count)
        number = numbers_set(numbers, metric, value);
    number_add_sample(number, value, 0);
    return number;
}

void number_add_sample(struct number *number, double value, unsigned process)
{
    size_t count = number->sample_count;
    APPEND(number->processes, count, process);
    APPEND(number->samples, number->sample_count, value);
}

struct number *numbers_copy(struct numbers *numbers, const struct number *from)
{
    struct number *number = find_or_append(numbers, from->name);
    if (number == from)
        return number;
    number_release(number);
    *number = *from;
    number->name = alloc_string(from->name);
    number->unit = alloc_string(from->unit);
    number->method = alloc_string(from->method);
    number->reason = alloc_string(from->reason);
    number->scope = alloc_string(from->scope);
    number->samples = NULL;
    number->processes = NULL;
    number->sample_count = 0;
    for (size_t i = 0; i < from->sample_count; i++)
        number_add_sample(number, from->samples[i], from->processes[i]);
    return number;
}

void numbers_remove(struct numbers *numbers, const char *name)
{
    struct number *number = numbers_find(numbers, name);
    if (!number)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->items[i] != number)
            numbers->items[kept++] = numbers->items[i];
    numbers->count = kept;
    number_release(number);
    free(number);
}

void number_summarise(struct number *number)
{
    const double *samples = number->samples;
    size_t count = number->sample_count;
    if (!count || !number_available(number))
        return;
    double quantile = number->aggregate == AGGREGATE_P10 ? 0.1 : 0.5;
    number->has_interval = false;
    switch (number->aggregate) {
    case AGGREGATE_MEDIAN:
    case AGGREGATE_P10:
        number->value = stats_quantile(samples, count, quantile);
        number->has_interval =
            stats_quantile_interval(samples, count, quantile, 0.95, number->ci95);
        break;
    case AGGREGATE_SUM:
        number->value = stats_sum(samples, count);
        break;
    case AGGREGATE_MAX:
        number->value = stats_quantile(samples, count, 1);
        break;
    case AGGREGATE_POOLED:
        break;
    }
}

void numbers_summarise(struct numbers *numbers)
{
    for (size_t i = 0; i < numbers->count; i++)
        number_summarise(numbers->items[i]);
}

void numbers_free(struct numbers *numbers)
{
    for (size_t i = 0; i < numbers->count; i++) {
        number_release(numbers->items[i]);
        free(numbers->items[i]);
    }
    free(numbers->items);
    *numbers = (struct numbers){0};
}

void number_set_estimated(struct number *number, const char *method_format, ...)
{
    if (!number_available(number))
        return;
    replace_text(&number->method, ALLOC_FORMATTED(method_format));
    number->source = SOURCE_ESTIMATED;
}

double number_spread(const struct number *number)
{
    if (!number_available(number) || !number->has_interval || number->value == 0)
        return NAN;
    return (number->ci95[1] - number->ci95[0]) / 2 / fabs(number->value);
}
