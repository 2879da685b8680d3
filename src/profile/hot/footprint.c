#include "profile/hot/footprint.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/arithmetic.h"

enum {
    ENOUGH_PAIRS = 6,  /* of address samples on one line, to estimate the number of lines */
    ENOUGH_STEPS = 10, /* from one address sample to the next, to judge their direction or size */
    WIDEST_GAP = 8,
};

static int by_process_and_address(const void *left, const void *right)
{
    const struct address_sample *a = left, *b = right;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(double *values, size_t count, double share)
{
    qsort(values, count, sizeof(*values), by_value);
    return values[(size_t)(share * (double)count)];
}

/* Addresses of different processes cannot be compared. */
static struct address_sample *largest_process(struct address_sample *addresses, size_t *count)
{
    struct address_sample *best = addresses;
    size_t total = *count;
    *count = 0;
    for (size_t first = 0, end = 0; first < total; first = end) {
        while (end < total && addresses[end].process == addresses[first].process)
            end++;
        if (end - first > *count) {
            best = addresses + first;
            *count = end - first;
        }
    }
    return best;
}

/* The sum of the distances between neighbours, less those far above the usual, which are holes. */
static uint64_t extent_of(const struct address_sample *addresses, size_t count, double *scratch)
{
    size_t gaps = 0;
    for (size_t i = 1; i < count; i++) {
        uint64_t lines = addresses[i].address / LINE_BYTES - addresses[i - 1].address / LINE_BYTES;
        if (lines)
            scratch[gaps++] = (double)lines * LINE_BYTES;
    }
    double sum = LINE_BYTES, hole = gaps ? 12 * quantile(scratch, gaps, gaps > 4 ? 0.75 : 0) : 0;
    for (size_t i = 0; i < gaps && scratch[i] <= hole; i++)
        sum += scratch[i];
    return (uint64_t)sum;
}

/* A few hot lines can lie far apart, so an extent is not a footprint. Lines seen once and twice
 * estimate how many were never seen (Chao's estimator). That holds for lines of equal heat. Where
 * some are far hotter, as in a tree, or are crowded into a small table beside a large one, their
 * repeats say nothing about the many cold lines. */
static void count_lines(const struct address_sample *addresses, size_t count,
                        struct footprint *footprint)
{
    double lines = 0, once = 0, twice = 0, crowded = 0;
    uint64_t near = footprint->extent / count / 16;
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint64_t address = addresses[first].address;
        while (end < count && addresses[end].address / LINE_BYTES == address / LINE_BYTES)
            end++;
        lines++;
        once += end - first == 1;
        twice += end - first == 2;
        crowded += end - first == 2 && end < count && addresses[end].address - address < near;
    }
    double repeated = footprint->repeated = 1 - once / (double)count;
    double oftener = lines - once - twice, expected_oftener = twice * twice / fmax(once, 1);
    uint64_t counted = (uint64_t)(lines + once * (once - 1) / (2 * twice + 2)) * LINE_BYTES;
    bool even = twice >= ENOUGH_PAIRS && oftener <= 2 * expected_oftener + 2 && 2 * crowded < twice;
    if (repeated >= 0.6 || (count < 100 && repeated >= 0.3) ||
        (even && (repeated >= 0.1 || footprint->extent <= 8 * counted)))
        /* The extent is the more exact of the two, unless it is sparsely used. */
        footprint->bytes = repeated < 0.6 && footprint->extent <= 3 * counted
                               ? footprint->extent
                               : smaller(footprint->extent, counted);
    else
        footprint->doubtful = even || repeated >= 0.35;
}

/* The share of the speeds that are within a factor of the middle one, which it also gives. */
static double steady_share(double *speeds, size_t count, double factor, double *usual)
{
    *usual = quantile(speeds, count, 0.5);
    size_t steady = 0;
    for (size_t i = 0; i < count && *usual != 0; i++)
        steady += speeds[i] / *usual > 1 / factor && speeds[i] / *usual < factor;
    return (double)steady / (double)count;
}

static void find_scan(const struct address_sample *addresses, size_t count, double *speeds,
                      struct footprint *footprint)
{
    size_t steps = 0;
    /* Over a longer gap, a scan is likelier to have started again. */
    for (uint32_t gap = 1; gap <= WIDEST_GAP && steps < 2 * (size_t)ENOUGH_STEPS; gap++)
        for (size_t i = 0; i < count; i++)
            if (addresses[i].gap == gap)
                speeds[steps++] = (double)addresses[i].moved / gap;
    if (steps < ENOUGH_STEPS)
        return;
    /* Of random steps, under a third go one way at within a factor of two of one speed. */
    double usual;
    footprint->scans = steady_share(speeds, steps, 2, &usual) >= 0.55;
    /* A scan that starts again every few samples often steps back, but its other steps agree. */
    size_t back = 0;
    while (back < steps && speeds[back] <= 0)
        back++;
    if (!footprint->scans && steps - back >= 2 * (size_t)ENOUGH_STEPS && 4 * back <= 3 * steps)
        footprint->scans = steady_share(speeds + back, steps - back, 1.4, &usual) >= 0.7;
    footprint->bytes_per_gap = footprint->scans ? fabs(usual) : 0;
}

/* A thread that works on one block at a time, or on a table of its own, needs only that in cache.
 * Two random places in a block are half its size apart or more in one case out of four. */
static void limit_to_block(const struct address_sample *addresses, size_t count, double *distances,
                           struct footprint *footprint)
{
    size_t steps = 0;
    for (size_t i = 0; i < count; i++)
        if (addresses[i].gap)
            distances[steps++] = fabs((double)addresses[i].moved);
    if (steps < ENOUGH_STEPS)
        return;
    double block = 2 * quantile(distances, steps, 0.75) + LINE_BYTES;
    if (block < 0.6 * (double)footprint->bytes)
        footprint->bytes = (uint64_t)block;
}

struct footprint footprint_of(struct address_sample *addresses, size_t count)
{
    if (!count)
        return (struct footprint){0};
    qsort(addresses, count, sizeof(*addresses), by_process_and_address);
    addresses = largest_process(addresses, &count);
    double *scratch = alloc_zeroed(count, sizeof(*scratch));
    struct footprint footprint = {.addresses = count,
                                  .low = addresses[count / 8].address,
                                  .high = addresses[count - 1 - count / 8].address};
    footprint.bytes = footprint.extent = extent_of(addresses, count, scratch);
    count_lines(addresses, count, &footprint);
    find_scan(addresses, count, scratch, &footprint);
    if (!footprint.scans)
        limit_to_block(addresses, count, scratch, &footprint);
    free(scratch);
    return footprint;
}
