/* Finds the steps in a series: the places where it moved to another level and stayed there. */
#ifndef MB_BASE_CHANGE_POINTS_H
#define MB_BASE_CHANGE_POINTS_H

#include <stdbool.h>
#include <stddef.h>

struct change_point {
    size_t index;         /* of the first value at the new level */
    double before, after; /* the medians of the two levels */
    bool gradual;         /* it drifted from one to the other, and `index` is about halfway */
};

struct change_points {
    struct change_point *items; /* in order; the caller frees it */
    size_t count;
};

/* Each level lasts for at least `least_length` values (use 3 or more), and differs from the one
 * before by at least `least_change`, as a share of the larger. Values that are not finite are
 * passed over. Independent noise of any shape gives a step in about 1% of series of 8 values, and
 * in far fewer of longer ones. Noise that wanders needs stronger evidence. The time is quadratic:
 * about 0.1 s for 10,000 values. */
struct change_points change_points_find(const double *values, size_t count, size_t least_length,
                                        double least_change);

#endif
