/* The change between runs that were made at different times. */
#ifndef MB_COMPARE_UNPAIRED_H
#define MB_COMPARE_UNPAIRED_H

#include <stddef.h>

#include "compare/verdict.h"

/* What one run says about a figure, as logarithms. The variances are NaN when it cannot tell. */
struct level {
    double centre;
    double sampling; /* the variance that more samples would remove */
    double drift;    /* the allowance for what differs between runs, which they would not */
    double freedom;
    size_t processes;   /* that gave its samples */
    double least, most; /* of those processes */
};

/* The number's value must be above zero. */
struct level level_of(const struct number *number);

/* The same, for a figure that was measured in rounds over a long run. Rounds differ much as
 * processes do, so it needs less allowance than samples that were taken back to back. */
struct level level_of_rounds(const struct number *number, size_t rounds);
/* The median of two or more runs, which is as uncertain as they differ among themselves. */
struct level level_of_runs(const struct level *runs, size_t count);

struct change unpaired_change(struct level base, struct level new, double risk);

/* Against two or more earlier runs, whose spread shows what differs between days. */
struct change history_change(const struct level *earlier, size_t count, struct level new,
                             double risk);

#endif
