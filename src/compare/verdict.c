/* The one rule that turns a change into a verdict, for saved results and live commands alike. */
#include "compare/verdict.h"

#include <math.h>

const char *const verdict_names[VERDICT_COUNT] = {
    [VERDICT_REGRESSION] = "regression",
    [VERDICT_INCONCLUSIVE] = "inconclusive",
    [VERDICT_IMPROVEMENT] = "improvement",
    [VERDICT_UNCHANGED] = "unchanged",
};

struct change change_unbounded(double centre)
{
    return (struct change){centre, -INFINITY, INFINITY};
}

bool change_is_bounded(struct change change)
{
    return isfinite(change.low) && isfinite(change.high);
}

bool change_is_too_noisy(struct change change)
{
    return change.low < 0 && change.high > 0 && change.high - change.low > log(10);
}

static bool is_within(struct change change, double limit)
{
    return change.low >= -limit && change.high <= limit;
}

enum verdict verdict_of(struct change change, enum better better, double threshold)
{
    double limit = log1p(threshold);
    bool rose = change.centre > limit && change.low > limit / 2;
    bool fell = change.centre < -limit && change.high < -limit / 2;
    if (rose || fell)
        return rose == (better == BETTER_HIGHER) ? VERDICT_IMPROVEMENT : VERDICT_REGRESSION;
    return is_within(change, limit) ? VERDICT_UNCHANGED : VERDICT_INCONCLUSIVE;
}

bool change_is_settled(struct change change, double threshold)
{
    double limit = log1p(threshold);
    return change.low > limit || change.high < -limit || is_within(change, limit);
}

double change_width_needed(struct change change, double threshold)
{
    double limit = log1p(threshold), size = fabs(change.centre);
    return size > limit ? size - limit / 2 : limit - size;
}
