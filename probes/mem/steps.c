/* Plateaus and edges of a noisy rising curve. */
#include "probes/mem/steps.h"

#include <math.h>

/* A plateau climbs by no more than FLAT while x about doubles, and the next is STEP times as high.
 * Smaller steps, such as a TLB's inside a cache, belong to the plateau before them. */
#define FLAT 1.3
#define LEAST_WIDTH 1.9
#define STEP 1.8
/* An edge is at the geometric mean of two plateaus, but no higher than this above the lower: a
 * level too narrow to be found would otherwise be counted into the one before it. */
#define EDGE_RISE 2.0
#define CLOSE 1.13

struct stretch {
    size_t first, last;
};

/* Noise only ever adds time, so no point is really higher than one to its right. The median of
 * three first keeps one low outlier from pulling down all before it. */
static void lower_envelope(const struct curve *curve, const double *y, double *envelope)
{
    for (size_t i = curve->count; i-- > 0;) {
        double value = y[i];
        if (i > 0 && i + 1 < curve->count)
            value = fmax(value, fmin(y[i - 1], y[i + 1]));
        else if (i > 1)
            value = fmax(value, fmin(y[i - 1], y[i - 2]));
        envelope[i] = i + 1 < curve->count ? fmin(value, envelope[i + 1]) : value;
    }
}

/* Takes the widest flat stretch of [begin, end), and then those on either side of it. */
static void find_flat(const double *x, const double *y, size_t begin, size_t end,
                      struct stretch *found, size_t *count)
{
    struct stretch best = {begin, begin};
    for (size_t first = begin, last = begin; first < end; first++) {
        while (last + 1 < end && y[last + 1] <= y[first] * FLAT)
            last++;
        if (x[last] / x[first] > x[best.last] / x[best.first])
            best = (struct stretch){first, last};
    }
    if (begin == end || x[best.last] / x[best.first] < LEAST_WIDTH)
        return;
    find_flat(x, y, begin, best.first, found, count);
    found[(*count)++] = best;
    find_flat(x, y, best.last + 1, end, found, count);
}

/* The point nearest the middle on a logarithmic scale, so that added points do not move it. */
static size_t middle_of(const struct curve *curve, const double *envelope, struct stretch stretch)
{
    double centre = sqrt(curve->x[stretch.first] * curve->x[stretch.last]);
    size_t middle = stretch.first;
    while (middle < stretch.last && curve->x[middle + 1] <= centre)
        middle++;
    /* A point above the envelope was disturbed; a later one set its height. */
    while (middle < stretch.last && curve->y[middle] > envelope[middle])
        middle++;
    return middle;
}

static double crossing(const struct curve *curve, const double *y, size_t from, double height)
{
    const double *x = curve->x;
    size_t i = from;
    while (i + 1 < curve->count && y[i] < height)
        i++;
    if (i == from || y[i] < height)
        return x[i];
    /* Between close points, the last that was seen below says more than a guess between them. */
    if (x[i] <= x[i - 1] * CLOSE)
        return x[i - 1];
    double share = log(height / y[i - 1]) / log(y[i] / y[i - 1]);
    return x[i - 1] * pow(x[i] / x[i - 1], share);
}

static void bound_edge(const struct curve *curve, struct plateau *plateau, double height)
{
    double low[MAX_CURVE_POINTS], high[MAX_CURVE_POINTS], envelope[MAX_CURVE_POINTS] = {0};
    for (size_t i = 0; i < curve->count; i++) {
        low[i] = curve->low[i] > 0 ? curve->low[i] : curve->y[i];
        high[i] = fmax(curve->high[i], curve->y[i]);
    }
    lower_envelope(curve, high, envelope);
    plateau->least_edge = fmin(plateau->edge, crossing(curve, envelope, plateau->middle, height));
    lower_envelope(curve, low, envelope);
    plateau->most_edge = fmax(plateau->edge, crossing(curve, envelope, plateau->middle, height));
}

size_t steps_find(const struct curve *curve, double ceiling, struct plateau *plateaus)
{
    if (curve->count == 0)
        return 0;
    double y[MAX_CURVE_POINTS];
    struct stretch flat[MAX_CURVE_POINTS + 1];
    size_t flat_count = 0, count = 0, last = curve->count - 1;
    lower_envelope(curve, curve->y, y);
    find_flat(curve->x, y, 0, curve->count, flat, &flat_count);
    /* The curve may end before its last level has had room to flatten. */
    flat[flat_count++] = (struct stretch){last, last};

    for (size_t i = 0; i < flat_count && count < MAX_PLATEAUS; i++) {
        size_t middle = middle_of(curve, y, flat[i]);
        if (count > 0) {
            struct plateau *lower = &plateaus[count - 1];
            double low = y[lower->middle];
            if (low >= ceiling || y[middle] < low * STEP)
                continue;
            double height = fmin(sqrt(low * y[middle]), low * EDGE_RISE);
            lower->edge = crossing(curve, y, lower->middle, height);
            bound_edge(curve, lower, height);
        }
        plateaus[count++] = (struct plateau){middle, NAN, i + 1 < flat_count, NAN, NAN};
    }
    return count;
}

double steps_plateau_start(const struct curve *curve, const struct plateau *plateau)
{
    size_t first = plateau->middle;
    while (first > 0 && curve->y[first - 1] * FLAT >= curve->y[plateau->middle])
        first--;
    return curve->x[first];
}

uint64_t steps_grid_after(uint64_t x)
{
    if (x < 2)
        return 2;
    uint64_t half_octave = UINT64_C(1) << (62 - __builtin_clzll(x));
    return (x / half_octave + 1) * half_octave;
}

static bool curve_has(const struct curve *curve, uint64_t x)
{
    for (size_t i = 0; i < curve->count; i++)
        if (curve->x[i] == (double)x)
            return true;
    return false;
}

size_t steps_refine(const struct curve *curve, const struct plateau *plateaus, size_t count,
                    uint64_t unit, uint64_t *xs)
{
    size_t added = 0;
    for (size_t i = 0; i + 1 < count; i++) {
        /* Eighths of an octave, three on either side: round sizes, which other runs choose too. */
        uint64_t edge = (uint64_t)plateaus[i].edge;
        uint64_t step = (UINT64_C(1) << (63 - __builtin_clzll(edge | 1))) / 8;
        step = step < unit ? unit : step;
        for (uint64_t n = edge / step < 3 ? 1 : edge / step - 2; n <= edge / step + 3; n++) {
            uint64_t x = n * step;
            bool inside = (double)x > curve->x[0] && (double)x < curve->x[curve->count - 1];
            if (inside && !curve_has(curve, x) && (added == 0 || x > xs[added - 1]))
                xs[added++] = x;
        }
    }
    return added;
}
