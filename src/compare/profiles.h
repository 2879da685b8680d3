/* Which causes and functions take more or less time in one profile than in another. */
#ifndef MB_COMPARE_PROFILES_H
#define MB_COMPARE_PROFILES_H

#include "result/result.h"

/* The strings belong to the two results. */
struct time_change {
    const char *cause;    /* for a function, the cause that changed most in it */
    const char *function; /* NULL for a whole cause */
    const char *caller;   /* of a shared library's function, the one that changed most; or NULL */
    double base_s, new_s;
    double error_s;               /* half the width of the difference's 95% interval */
    double base_share, new_share; /* in percent of each profile's time */
};

struct profile_changes {
    const char *name;
    const char *obstacle;      /* why the two cannot be compared, or NULL */
    double base_scale;         /* 1, unless a target was watched for two different times */
    struct time_change *items; /* the causes and then the functions, the largest change first */
    size_t count;
};

/* Lists the changes that are beyond the sampling error, and beyond this share of their own time.
 * The caller frees the items. */
struct profile_changes profiles_compare(const struct result *base, const struct result *new,
                                        double threshold);

#endif
