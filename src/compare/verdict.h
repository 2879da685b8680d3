/* From a change and its interval to a verdict. */
#ifndef MB_COMPARE_VERDICT_H
#define MB_COMPARE_VERDICT_H

#include <stdbool.h>

#include "result/number.h"

#define DEFAULT_THRESHOLD 0.05
/* The chance that any interval of a whole comparison misses its true value. */
#define FAMILY_RISK 0.05
/* How closely a simulated count repeats. No interval is narrower. */
#define REPEATABILITY 0.001

enum verdict {
    VERDICT_REGRESSION,
    VERDICT_INCONCLUSIVE,
    VERDICT_IMPROVEMENT,
    VERDICT_UNCHANGED,
    VERDICT_COUNT
};
extern const char *const verdict_names[VERDICT_COUNT];

/* The logarithm of new over base, so that twice and half are equally far from no change. An end
 * that the data do not bound is infinite. */
struct change {
    double centre, low, high;
};

struct change change_unbounded(double centre);
bool change_is_bounded(struct change change);
/* Does the interval hold both better and worse, with ends more than ten times apart? */
bool change_is_too_noisy(struct change change);

/* A regression or an improvement is beyond the threshold, with its whole interval beyond half of
 * it. Unchanged has its whole interval within the threshold. */
enum verdict verdict_of(struct change change, enum better better, double threshold);
/* Is the whole interval on one side of the threshold, so that more data would add nothing? */
bool change_is_settled(struct change change, double threshold);
/* The half-width at which an interval around this centre would give a verdict. */
double change_width_needed(struct change change, double threshold);

#endif
