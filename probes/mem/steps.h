/* Finds the steps of a rising curve, such as latency against size, from the curve alone. */
#ifndef MB_PROBES_MEM_STEPS_H
#define MB_PROBES_MEM_STEPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_PLATEAUS 8
#define MAX_CURVE_POINTS 160

/* In rising order of x, with every y above 0. */
struct curve {
    double x[MAX_CURVE_POINTS], y[MAX_CURVE_POINTS];
    double low[MAX_CURVE_POINTS], high[MAX_CURVE_POINTS]; /* the range of each y; 0 if unknown */
    size_t count;
};

struct plateau {
    size_t middle; /* the point that stands for its height */
    double edge;   /* the x at which the curve has left it; NaN for the last */
    bool is_flat;  /* false for the last if the curve was still climbing where it ended */
    /* Where the edge falls if every point is at the top, or at the bottom, of its range. */
    double least_edge, most_edge;
};

/* Returns how many it found: at least one, unless the curve is empty. All that lies at or above
 * `ceiling` counts as one plateau, however it climbs. */
size_t steps_find(const struct curve *curve, double ceiling, struct plateau *plateaus);

/* The first x from which the curve stays near the height of this plateau or above it. */
double steps_plateau_start(const struct curve *curve, const struct plateau *plateau);

/* The next of 2, 3, 4, 6, 8, 12 ... above x. */
uint64_t steps_grid_after(uint64_t x);

#define MAX_REFINEMENTS (6 * MAX_PLATEAUS)
/* Where more points would sharpen the edges: rising multiples of `unit` that the curve lacks. */
size_t steps_refine(const struct curve *curve, const struct plateau *plateaus, size_t count,
                    uint64_t unit, uint64_t *xs);

#endif
