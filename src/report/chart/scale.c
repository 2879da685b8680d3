/* Ranges and round ticks for linear and logarithmic axes. */
#include "report/chart/parts.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* Far beyond any measurement, and far enough inside a double that ranges and steps stay finite. */
#define LARGEST 1e30
#define SMALLEST 1e-30

#define MINUTE_S 60.0
#define HOUR_S 3600.0
#define DAY_S 86400.0

bool scale_can_show(const struct chart_axis *axis, double value)
{
    return fabs(value) <= LARGEST && (!axis->log || value >= SMALLEST);
}

struct scale scale_start(const struct chart_axis *axis)
{
    struct scale scale = {.axis = axis, .low = INFINITY, .high = -INFINITY};
    if (axis->low != axis->high) {
        scale_include(&scale, axis->low);
        scale_include(&scale, axis->high);
    }
    return scale;
}

void scale_include(struct scale *scale, double value)
{
    if (!scale_can_show(scale->axis, value))
        return;
    scale->low = fmin(scale->low, value);
    scale->high = fmax(scale->high, value);
}

static bool has_unit(const struct scale *scale, const char *unit)
{
    return scale->axis->unit && strcmp(scale->axis->unit, unit) == 0;
}

/* "2.50 µs" becomes "2.5 µs": a tick is exact, so its zeros claim nothing. */
static struct label without_zeros(struct label label)
{
    char *end = label.s + strspn(label.s, "-0123456789.");
    if (!memchr(label.s, '.', (size_t)(end - label.s)))
        return label;
    char *kept = end;
    while (kept[-1] == '0')
        kept--;
    if (kept[-1] == '.')
        kept--;
    memmove(kept, end, strlen(end) + 1);
    return label;
}

struct label chart_duration(double seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"d", DAY_S}, {"h", HOUR_S}, {"min", MINUTE_S}, {"s", 1}};
    if (!(seconds >= 2 * MINUTE_S && seconds < 1000 * DAY_S))
        return without_zeros(format_value(seconds, "s"));
    seconds = round(seconds);
    size_t unit = seconds >= DAY_S ? 0 : seconds >= HOUR_S ? 1 : 2;
    double whole = floor(seconds / units[unit].seconds);
    double rest = floor(fmod(seconds, units[unit].seconds) / units[unit + 1].seconds);
    return rest > 0 ? label_printf("%.0f %s %.0f %s", whole, units[unit].name, rest,
                                   units[unit + 1].name)
                    : label_printf("%.0f %s", whole, units[unit].name);
}

/* A linear axis of more than a few minutes goes by the clock. */
static bool goes_by_clock(const struct scale *scale)
{
    return has_unit(scale, "s") && !scale->axis->log && scale->high - scale->low > 4 * MINUTE_S;
}

static struct label tick_label(const struct scale *scale, double value)
{
    if (value == 0)
        return (struct label){"0"};
    if (goes_by_clock(scale))
        return chart_duration(value);
    if (has_unit(scale, "percent")) /* format_value has one decimal, too few for 0.05% */
        return label_printf("%s%%", without_zeros(format_real(value)).s);
    return without_zeros(format_value(value, scale->axis->unit ? scale->axis->unit : "count"));
}

/* A tick that would read the same as the one before it is left out. */
static void add_tick(struct scale *scale, double value)
{
    double slack = 1e-9 * fabs(value);
    struct label label = tick_label(scale, value);
    size_t count = scale->tick_count;
    if (count < SCALE_MAX_TICKS && value + slack >= scale->low && value - slack <= scale->high &&
        (count == 0 || strcmp(scale->ticks[count - 1].label.s, label.s) != 0))
        scale->ticks[scale->tick_count++] = (struct chart_tick){value, label};
}

static double round_step(const struct scale *scale, double least)
{
    static const double clock_minutes[] = {1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720};
    if (goes_by_clock(scale)) {
        for (size_t i = 0; i < COUNT_OF(clock_minutes); i++)
            if (least <= clock_minutes[i] * MINUTE_S)
                return clock_minutes[i] * MINUTE_S;
        return ceil(least / DAY_S) * DAY_S;
    }
    if (has_unit(scale, "bytes"))
        return fmax(1, exp2(ceil(log2(least))));
    if (has_unit(scale, "count"))
        least = fmax(1, least);
    double decade = pow(10, floor(log10(least)));
    double digit = least / decade;
    return decade * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static void linear_ticks(struct scale *scale, enum scale_ends ends)
{
    double step = round_step(scale, (scale->high - scale->low) / (ends == SCALE_ROUND ? 6 : 8));
    if (ends == SCALE_ROUND) {
        scale->low = floor(scale->low / step) * step;
        scale->high = ceil(scale->high / step) * step;
    }
    double first = ceil(scale->low / step);
    for (int i = 0; i < SCALE_MAX_TICKS; i++)
        add_tick(scale, (first + i) * step);
}

/* Sizes, threads and queue depths go by powers of two. */
static void binary_ticks(struct scale *scale)
{
    int first = (int)floor(log2(scale->low)), last = (int)ceil(log2(scale->high));
    int stride = 1 + (last - first) / SCALE_MAX_TICKS;
    for (int power = first; power <= last; power++)
        if (power % stride == 0)
            add_tick(scale, exp2(power));
}

/* The n-th of 1, 2, 5, 10, 20... */
static double one_two_five(int n)
{
    static const double digits[] = {1, 2, 5};
    int decade = (int)floor(n / 3.0);
    return digits[n - 3 * decade] * pow(10, decade);
}

static void decimal_ticks(struct scale *scale, enum scale_ends ends)
{
    int first = 3 * (int)ceil(log10(scale->low)), last = 3 * (int)floor(log10(scale->high));
    while (one_two_five(first) > scale->low)
        first--;
    while (one_two_five(last) < scale->high)
        last++;
    if (ends == SCALE_ROUND) {
        scale->low = one_two_five(first);
        scale->high = one_two_five(last);
    }
    int stride = last - first <= 9 ? 1 : 3 * (1 + (last - first) / 27);
    for (int n = first; n <= last; n++)
        if (n % stride == 0)
            add_tick(scale, one_two_five(n));
}

static void given_ticks(struct scale *scale)
{
    const struct chart_axis *axis = scale->axis;
    size_t stride = 1 + (axis->tick_count - 1) / SCALE_MAX_TICKS;
    for (size_t i = 0; i < axis->tick_count; i += stride)
        if (axis->ticks[i].value >= scale->low && axis->ticks[i].value <= scale->high)
            scale->ticks[scale->tick_count++] = axis->ticks[i];
}

static void widen_empty_range(struct scale *scale)
{
    if (scale->low > scale->high)
        scale->low = scale->high = 1;
    if (scale->high - scale->low > 1e-6 * fabs(scale->high) + SMALLEST / LARGEST)
        return;
    if (scale->axis->log) {
        scale->low /= 2;
        scale->high *= 2;
    } else if (fabs(scale->high) < SMALLEST) {
        scale->high = 1;
    } else {
        scale->low -= fabs(scale->low) / 2;
        scale->high += fabs(scale->high) / 2;
    }
}

void scale_finish(struct scale *scale, enum scale_ends ends)
{
    if (ends == SCALE_ROUND)
        scale_include(scale, 0);
    widen_empty_range(scale);
    bool binary = has_unit(scale, "bytes") || (has_unit(scale, "count") && scale->high <= 4096);
    if (scale->axis->tick_count)
        given_ticks(scale);
    else if (!scale->axis->log)
        linear_ticks(scale, ends);
    else if (binary && ends == SCALE_TIGHT)
        binary_ticks(scale);
    else
        decimal_ticks(scale, ends);
    /* A range between two round numbers is labelled by its ends. */
    if (scale->tick_count < 2 && !scale->axis->tick_count) {
        scale->tick_count = 0;
        add_tick(scale, scale->low);
        add_tick(scale, scale->high);
    }
}

double scale_percent(const struct scale *scale, double value)
{
    value = fmin(fmax(value, scale->low), scale->high);
    if (scale->axis->log)
        return 100 * log(value / scale->low) / log(scale->high / scale->low);
    return 100 * (value - scale->low) / (scale->high - scale->low);
}
