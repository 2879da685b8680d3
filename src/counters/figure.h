/* From readings to one figure: scaled, checked, and summed over the kinds of core. */
#ifndef MB_COUNTERS_FIGURE_H
#define MB_COUNTERS_FIGURE_H

#include "counters/totals.h"

/* The samples that a figure is made from. */
struct evidence {
    const struct counter_plan *plan;
    const struct counted_sample *samples;
    size_t count;
};

struct counter_figure {
    double value;   /* a count is the mean of a sample */
    double per_op;  /* of a count; NaN without operations */
    double running; /* the least share of its samples' time that any of its events was counted */
    double covered; /* the share of the samples in which it was counted */
    enum scope scope;
    bool derived, split;
    bool held_at_zero; /* there is no value because a count of 0 cannot be believed */
    const char *caveat;
    char reason[384]; /* empty if there is a value */
};

struct counter_figure figure_of_catalog(struct evidence evidence, int index);
struct counter_figure figure_of_software(struct evidence evidence, enum software which);
struct counter_figure figure_of_request(struct evidence evidence, const struct request *request);
/* Of an event that takes no hardware counter. */
struct counter_figure figure_of_event(struct evidence evidence, const struct event *event);

#endif
