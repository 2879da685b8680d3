#include "result/quantity.h"

#include <math.h>
#include <string.h>

#include "base/stats.h"
#include "base/text.h"

#define WIDE_SPREAD 0.10

bool number_is_wide(const struct number *number)
{
    return number_spread(number) > WIDE_SPREAD;
}

struct quantity quantity_between(double value, double low, double high)
{
    if (isnan(value) || isnan(low) || isnan(high))
        return (struct quantity){NAN, NAN, NAN};
    return (struct quantity){value, fmin(low, value), fmax(high, value), .has_interval = true};
}

struct quantity quantity_exact(double value)
{
    return quantity_between(value, value, value);
}

void quantity_add_input(struct quantity *quantity, const struct result *result)
{
    for (unsigned i = 0; i < quantity->input_count; i++)
        if (quantity->inputs[i] == result)
            return;
    /* Only warnings are taken from an input, so one without any needs no room in the list. */
    if (result && result->warning_count && quantity->input_count < QUANTITY_MAX_INPUTS)
        quantity->inputs[quantity->input_count++] = result;
}

struct quantity quantity_of_number(const struct result *result, const struct number *number)
{
    if (!number_available(number))
        return quantity_exact(NAN);
    struct quantity quantity = quantity_exact(number->value);
    bool samples_are_like_value =
        number->aggregate != AGGREGATE_SUM && number->aggregate != AGGREGATE_MAX;
    if (number->has_interval)
        quantity = quantity_between(number->value, number->ci95[0], number->ci95[1]);
    else if (number->sample_count && samples_are_like_value)
        quantity = quantity_between(number->value,
                                    stats_quantile(number->samples, number->sample_count, 0),
                                    stats_quantile(number->samples, number->sample_count,
                                                   number->aggregate == AGGREGATE_P10 ? 0.5 : 1));
    quantity.has_interval = number->has_interval;
    quantity.wide = number->main && number_is_wide(number);
    if (number->source == SOURCE_ESTIMATED || number->source == SOURCE_SIMULATED)
        quantity.modelled = number;
    quantity_add_input(&quantity, result);
    return quantity;
}

struct quantity quantity_of(const struct result *result, const char *metric)
{
    return quantity_of_number(result, result ? numbers_find(&result->metrics, metric) : NULL);
}

static struct quantity made_from(const struct quantity *a, const struct quantity *b, double value,
                                 double low, double high)
{
    struct quantity made = quantity_between(value, low, high);
    made.has_interval &= a->has_interval && b->has_interval;
    made.wide = a->wide || b->wide;
    made.modelled = a->modelled ? a->modelled : b->modelled;
    for (unsigned i = 0; i < a->input_count; i++)
        quantity_add_input(&made, a->inputs[i]);
    for (unsigned i = 0; i < b->input_count; i++)
        quantity_add_input(&made, b->inputs[i]);
    return made;
}

struct quantity quantity_sum(struct quantity a, struct quantity b)
{
    return made_from(&a, &b, a.value + b.value, a.low + b.low, a.high + b.high);
}

struct quantity quantity_difference(struct quantity a, struct quantity b)
{
    return made_from(&a, &b, a.value - b.value, a.low - b.high, a.high - b.low);
}

struct quantity quantity_product(struct quantity a, struct quantity b)
{
    double p = a.low * b.low, q = a.low * b.high, r = a.high * b.low, s = a.high * b.high;
    return made_from(&a, &b, a.value * b.value, fmin(fmin(p, q), fmin(r, s)),
                     fmax(fmax(p, q), fmax(r, s)));
}

struct quantity quantity_ratio(struct quantity a, struct quantity b)
{
    struct quantity inverse = b;
    bool crosses_zero = b.low < 0 && b.high >= 0;
    inverse.value = 1 / b.value;
    inverse.low = crosses_zero ? -INFINITY : 1 / b.high;
    inverse.high = crosses_zero ? INFINITY : 1 / b.low;
    struct quantity range = quantity_product(a, inverse);
    return made_from(&a, &b, b.value == 0 ? NAN : a.value / b.value, range.low, range.high);
}

struct quantity quantity_scaled(struct quantity quantity, double factor)
{
    return quantity_product(quantity, quantity_exact(factor));
}

struct quantity quantity_clamped(struct quantity quantity, double least, double most)
{
    if (isnan(quantity.value))
        return quantity;
    quantity.value = fmin(fmax(quantity.value, least), most);
    quantity.low = fmin(fmax(quantity.low, least), most);
    quantity.high = fmin(fmax(quantity.high, least), most);
    return quantity;
}

bool quantity_above(struct quantity quantity, double limit)
{
    return quantity.low > limit;
}

bool quantity_below(struct quantity quantity, double limit)
{
    return quantity.high < limit;
}

const struct warning *quantity_disturbance(struct quantity quantity)
{
    const struct warning *warning = NULL;
    for (unsigned i = 0; !warning && i < quantity.input_count; i++)
        warning = result_disturbance(quantity.inputs[i]);
    return warning;
}

void result_inherit_warnings(struct result *heir, const struct result *from)
{
    for (size_t i = 0; heir != from && i < from->warning_count; i++)
        if (strcmp(from->warnings[i].code, "wide_interval") != 0)
            result_warn(heir, from->warnings[i].code, "%s", from->warnings[i].message);
}

void result_warn_if_wide(struct result *result, const struct number *number)
{
    if (number_is_wide(number))
        result_warn(result, "wide_interval",
                    "%s is uncertain by ±%.0f%%; measure for longer, or on a quieter machine",
                    number->name, 100 * number_spread(number));
}

struct number *quantity_store(struct result *result, struct numbers *numbers,
                              const struct metric *metric, struct quantity quantity)
{
    struct number *number = numbers_set(numbers, metric, quantity.value);
    if (!number_available(number))
        return number;
    number->has_interval =
        quantity.has_interval && isfinite(quantity.low) && isfinite(quantity.high);
    number->ci95[0] = quantity.low;
    number->ci95[1] = quantity.high;
    if (quantity.modelled && quantity.modelled->source == SOURCE_SIMULATED)
        number->source = SOURCE_SIMULATED;
    else if (quantity.modelled && number->source != SOURCE_ESTIMATED)
        number_set_estimated(number, "worked out from %s, which is an estimate",
                             quantity.modelled->name);
    for (unsigned i = 0; i < quantity.input_count; i++)
        result_inherit_warnings(result, quantity.inputs[i]);
    if (number->main || quantity.wide)
        result_warn_if_wide(result, number);
    return number;
}

struct label quantity_format_ratio(struct quantity ratio)
{
    int decimals = ratio.value < 0.95 ? 2 : ratio.value < 9.95 ? 1 : 0;
    struct label low = label_printf("%.*f", decimals, ratio.low);
    struct label high = label_printf("%.*f", decimals, ratio.high);
    if (!strcmp(low.s, high.s))
        return label_printf("%.*f×", decimals, ratio.value);
    if (!isfinite(ratio.low) || !isfinite(ratio.high))
        return label_printf("%.*f× (too noisy to tell)", decimals, ratio.value);
    return label_printf("%.*f× (%s to %s)", decimals, ratio.value, low.s, high.s);
}

struct label quantity_format_range(struct quantity quantity, const char *unit)
{
    struct label low = format_value(quantity.low, unit), high = format_value(quantity.high, unit);
    if (!strcmp(low.s, high.s))
        return low;
    char *low_unit = strchr(low.s, ' ');
    const char *high_unit = strchr(high.s, ' ');
    if (low_unit && high_unit && !strcmp(low_unit, high_unit))
        *low_unit = '\0';
    return label_printf("%s to %s", low.s, high.s);
}
