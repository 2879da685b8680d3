/* Which figures of a result can fail the gate, and which way is better for each. */
#ifndef MB_COMPARE_GATED_H
#define MB_COMPARE_GATED_H

#include "result/result.h"

#define SIMULATED_INSTRUCTIONS "simulated_instructions"

/* What the user asks of a comparison. */
struct criteria {
    double threshold;    /* unless a suite's line gave its own */
    char **metrics;      /* gate on these, not on each probe's main ones */
    size_t metric_count; /* 0 for the main ones */
    char **expectations; /* must hold of the new results, besides those of their suite */
    size_t expectation_count;
    bool across_machines; /* give verdicts although the machines differ */
};

struct figure {
    const struct number *number;
    enum better better;
    bool gated;
};

/* Every metric that has a value and a better way, and any counter that is gated. The caller frees
 * the array. */
struct figure *gated_figures(const struct result *result, const struct criteria *criteria,
                             size_t *count);
double gated_threshold(const struct result *result, const struct criteria *criteria);

#endif
