/* A least-squares fit of levels proposes the steps. Then the weakest is dropped, again and again,
 * until each that is left passes a test that assumes nothing about the shape of the noise. */
#include "base/change_points.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"

#define FALSE_ALARM_RATE 0.002
/* Of the values at each level, this share must lie on its side of a cut between the two. */
#define LEAST_SEPARATION 0.75
/* Wandering by less than this share of a step casts no doubt on the step. */
#define HARMLESS_WANDER 0.125

struct search {
    const double *values;
    size_t count, least_length;
    double least_change;
};

/* Two neighbouring levels: values[0, at) and values[at, count). */
struct split {
    const double *values;
    size_t at, count;
    double before, after;
};

static struct split split_of(const double *values, size_t begin, size_t at, size_t end)
{
    return (struct split){values + begin, at - begin, end - begin,
                          stats_median(values + begin, at - begin),
                          stats_median(values + at, end - at)};
}

/* Differences between neighbours show the noise, and hardly any of the steps. */
static double noise_variance(const struct search *search)
{
    double *jumps = alloc_zeroed(search->count, sizeof *jumps);
    for (size_t i = 1; i < search->count; i++)
        jumps[i - 1] = fabs(search->values[i] - search->values[i - 1]);
    double noise = stats_median(jumps, search->count - 1);
    free(jumps);
    double least = search->least_change * fabs(stats_median(search->values, search->count)) / 8;
    return fmax(noise * noise, least * least);
}

/* The median of a value and its two neighbours, which removes a lone outlier and keeps an edge. */
static double smoothed(const struct search *search, size_t index)
{
    size_t middle = index == 0 ? 1 : index == search->count - 1 ? index - 1 : index;
    const double *three = search->values + middle - 1;
    return fmax(fmin(three[0], three[1]), fmin(fmax(three[0], three[1]), three[2]));
}

/* Optimal partitioning: the levels with the least squared error, at a price for each. Fills `edges`
 * with 0, the start of each further level, and the count. Returns the number of levels. */
static size_t propose(const struct search *search, size_t *edges)
{
    size_t count = search->count, least = search->least_length, levels = 0;
    double price = 2 * log((double)count) * noise_variance(search), origin = smoothed(search, 0);
    double *sums = alloc_zeroed(count + 1, sizeof *sums);
    double *gains = alloc_zeroed(count + 1, sizeof *gains);
    size_t *starts = alloc_zeroed(count + 1, sizeof *starts);
    for (size_t end = 1; end <= count; end++) {
        sums[end] = sums[end - 1] + smoothed(search, end - 1) - origin;
        gains[end] = -INFINITY;
        for (size_t start = 0; start + least <= end; start++) {
            double sum = sums[end] - sums[start];
            double gain = gains[start] + sum * sum / (double)(end - start) - price;
            if (gain > gains[end]) {
                gains[end] = gain;
                starts[end] = start;
            }
        }
    }
    for (size_t end = count; end; end = starts[end])
        levels++;
    for (size_t end = count, i = levels; end; end = starts[end])
        edges[i--] = end;
    free(sums);
    free(gains);
    free(starts);
    return levels;
}

/* 0 at the earlier level and 1 at the later one. */
static double position(const struct split *split, size_t index)
{
    return (split->values[index] - split->before) / (split->after - split->before);
}

/* The position, kept between the levels: a value that strays away from the other level casts no
 * doubt on the step, and no outlier counts for more than one value. */
static double progress(const struct split *split, size_t index)
{
    return fmin(fmax(position(split, index), 0), 1);
}

/* The split that leaves the values nearest to their levels. */
static size_t best_place(const struct split *split, size_t least_length)
{
    size_t best = split->at;
    double cost = 0, least_cost = INFINITY;
    for (size_t at = 1; at + least_length <= split->count; at++) {
        cost += progress(split, at - 1) - 0.5;
        if (at >= least_length && cost < least_cost) {
            least_cost = cost;
            best = at;
        }
    }
    return best;
}

/* How many neighbouring values are worth one independent value, from their lag-1 correlation. */
static double correlation_length(const struct split *split)
{
    double products = 0, squares = 0, previous = 0, lowest = 0, highest = 0;
    for (size_t i = 0; i < split->count; i++) {
        double residual = progress(split, i) - (i >= split->at);
        lowest = fmin(lowest, residual);
        highest = fmax(highest, residual);
        products += residual * previous;
        squares += residual * residual + HARMLESS_WANDER * HARMLESS_WANDER;
        previous = residual;
    }
    bool far_apart = highest - lowest < 0.5; /* no value comes near to one of the other level */
    double correlation = far_apart ? 0 : fmax(products / squares, 0);
    return (1 + correlation) / (1 - correlation);
}

static double log_choose(size_t n, size_t k)
{
    double sum = 0;
    for (size_t i = 1; i <= k; i++)
        sum += log((double)(n - k + i) / (double)i);
    return sum;
}

/* Minus the logarithm of the chance that values in a random order would be sorted this well around
 * the position `cut`, as in Fisher's exact test. 0 if the levels overlap too much. */
static double evidence_at(const struct split *split, double cut)
{
    size_t early = split->at, late = split->count - early, early_strays = 0, late_strays = 0;
    for (size_t i = 0; i < split->count; i++) {
        early_strays += i < early && position(split, i) >= cut;
        late_strays += i >= early && position(split, i) < cut;
    }
    if (fmax((double)early_strays / (double)early, (double)late_strays / (double)late) >
        1 - LEAST_SEPARATION)
        return 0;
    return log_choose(split->count, late - late_strays + early_strays) -
           log_choose(early, early_strays) - log_choose(late, late_strays);
}

/* The middle is a poor cut where the noise reaches further at one level than at the other. Then the
 * better one is that which leaves as many values on each side as its level has. */
static double evidence(const struct split *split)
{
    double share = ((double)split->at - 0.5) / (double)(split->count - 1);
    double cut = stats_quantile(split->values, split->count,
                                split->after > split->before ? share : 1 - share);
    return fmax(evidence_at(split, 0.5),
                evidence_at(split, (cut - split->before) / (split->after - split->before)));
}

/* A few values can never be in a very unlikely order, but they can be very far apart: is the gap
 * between the levels wider than the ranges of both together? */
static bool has_clear_gap(const struct split *split)
{
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (size_t i = 0; i < split->count; i++) {
        low[i >= split->at] = fmin(low[i >= split->at], position(split, i));
        high[i >= split->at] = fmax(high[i >= split->at], position(split, i));
    }
    return low[1] - high[0] > high[0] - low[0] + high[1] - low[1];
}

/* Moves edges[1] to its best place between its neighbours. Returns 1 or more if it is a step. */
static double place_and_judge(const struct search *search, size_t *edges)
{
    struct split split = split_of(search->values, edges[0], edges[1], edges[2]);
    if (split.before != split.after) {
        edges[1] = edges[0] + best_place(&split, search->least_length);
        split = split_of(search->values, edges[0], edges[1], edges[2]);
    }
    if (split.before == split.after)
        return 0;
    double change = fabs(split.after - split.before) / fmax(fabs(split.before), fabs(split.after));
    double needed = log((double)search->count / FALSE_ALARM_RATE) * correlation_length(&split);
    return fmin(change / search->least_change,
                fmax(evidence(&split) / needed, has_clear_gap(&split)));
}

/* Returns the number of levels that are left. */
static size_t drop_weak_steps(const struct search *search, size_t *edges, size_t levels)
{
    double *strengths = alloc_zeroed(levels + 1, sizeof *strengths); /* of the step at each edge */
    for (size_t i = 1; i < levels; i++)
        strengths[i] = place_and_judge(search, edges + i - 1);
    while (levels > 1) {
        size_t weakest = 1;
        for (size_t i = 2; i < levels; i++)
            weakest = strengths[i] < strengths[weakest] ? i : weakest;
        if (strengths[weakest] >= 1)
            break;
        size_t later = levels-- - weakest;
        memmove(edges + weakest, edges + weakest + 1, later * sizeof *edges);
        memmove(strengths + weakest, strengths + weakest + 1, later * sizeof *strengths);
        for (size_t i = weakest > 1 ? weakest - 1 : 1; i <= weakest && i < levels; i++)
            strengths[i] = place_and_judge(search, edges + i - 1);
    }
    free(strengths);
    return levels;
}

/* Does the nearer part of each level hold less than half of the change? */
static bool is_gradual(const struct split *split)
{
    size_t shorter = split->at < split->count - split->at ? split->at : split->count - split->at;
    size_t near = shorter / 3 > 3 ? shorter / 3 : shorter;
    struct split close = split_of(split->values, split->at - near, split->at, split->at + near);
    return (close.after - close.before) / (split->after - split->before) < 0.5;
}

struct change_points change_points_find(const double *values, size_t count, size_t least_length,
                                        double least_change)
{
    double *finite = alloc_zeroed(count + 1, sizeof *finite);
    size_t *indexes = alloc_zeroed(count + 1, sizeof *indexes);
    size_t *edges = alloc_zeroed(count + 1, sizeof *edges);
    struct search search = {finite, 0, least_length > 2 ? least_length : 2, least_change};
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i])) {
            indexes[search.count] = i;
            finite[search.count++] = values[i];
        }
    size_t levels = search.count < 2 * search.least_length
                        ? 1
                        : drop_weak_steps(&search, edges, propose(&search, edges));
    struct change_points found = {0};
    for (size_t i = 1; i < levels; i++) {
        struct split split = split_of(finite, edges[i - 1], edges[i], edges[i + 1]);
        APPEND(found.items, found.count,
               (struct change_point){indexes[edges[i]], split.before, split.after,
                                     is_gradual(&split)});
    }
    free(finite);
    free(indexes);
    free(edges);
    return found;
}
