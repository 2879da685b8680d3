/* Arithmetic on figures that keeps their uncertainty. A quantity is a value, the range in which the
 * true value may lie, and the results that it was made from. Make every derived figure this way, so
 * that it inherits its inputs' intervals and warnings, and test every claim with quantity_above. */
#ifndef MB_RESULT_QUANTITY_H
#define MB_RESULT_QUANTITY_H

#include "base/units.h"
#include "result/result.h"

#define QUANTITY_MAX_INPUTS 16

/* Passed by value. It borrows from its inputs, so use it before they are freed. */
struct quantity {
    double value, low, high; /* all NaN when an input is missing; an end may be infinite */
    /* Every input had a 95% interval or was exact. If not, the range is only that of the few
     * samples that there were: it still limits claims, but is not saved as an interval. */
    bool has_interval;
    bool wide;                     /* an input's interval was wide enough to warn of */
    const struct number *modelled; /* an input that was estimated or simulated, or NULL */
    const struct result *inputs[QUANTITY_MAX_INPUTS];
    unsigned input_count;
};

/* A metric of a result. The result may be NULL, and the metric absent or unavailable. */
struct quantity quantity_of(const struct result *result, const char *metric);
/* Any number that belongs to the result, such as a counter or a phase's time. */
struct quantity quantity_of_number(const struct result *result, const struct number *number);
struct quantity quantity_exact(double value);
/* A value whose 95% interval the caller has worked out. */
struct quantity quantity_between(double value, double low, double high);
/* Makes `quantity` depend on another result too, and so inherit its warnings. */
void quantity_add_input(struct quantity *quantity, const struct result *result);

/* Each range covers every combination of the two inputs' ranges. */
struct quantity quantity_sum(struct quantity a, struct quantity b);
struct quantity quantity_difference(struct quantity a, struct quantity b);
struct quantity quantity_product(struct quantity a, struct quantity b);
struct quantity quantity_ratio(struct quantity a, struct quantity b);
struct quantity quantity_scaled(struct quantity quantity, double factor);
/* Cuts the value and the range to what is possible. */
struct quantity quantity_clamped(struct quantity quantity, double least, double most);

/* Does the claim hold across the whole range? Both are false when the range includes the limit, or
 * an input is missing. To compare two figures, ask about their ratio or their difference. */
bool quantity_above(struct quantity quantity, double limit);
bool quantity_below(struct quantity quantity, double limit);
/* The first input's warning that other work took CPU time from it (result_disturbance), or NULL. */
const struct warning *quantity_disturbance(struct quantity quantity);

/* Saves it in `numbers`, which are the metrics of `result` or of one of its phases, with its
 * interval, and gives `result` the warnings of its inputs. */
struct number *quantity_store(struct result *result, struct numbers *numbers,
                              const struct metric *metric, struct quantity quantity);

/* "3.7× (3.6 to 3.8)"; only "3.7×" if both ends round to that. */
struct label quantity_format_ratio(struct quantity ratio);
/* "3 to 6 MiB" in a metric's unit; only the value if both ends print alike. */
struct label quantity_format_range(struct quantity quantity, const char *unit);

/* Copies the warnings of `from`, except wide_interval, which describes one figure of that result.
 */
void result_inherit_warnings(struct result *heir, const struct result *from);
/* Is its interval wider than ±10%? */
bool number_is_wide(const struct number *number);
/* Adds the warning wide_interval if so. */
void result_warn_if_wide(struct result *result, const struct number *number);

#endif
