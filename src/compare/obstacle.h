/* Reasons why a change, however clear, may not be the code's. */
#ifndef MB_COMPARE_OBSTACLE_H
#define MB_COMPARE_OBSTACLE_H

#include "compare/judgement.h"

/* The warning that the run was disturbed, if that can have moved this figure of it; or NULL. */
const struct warning *disturbance_of(const struct result *result, const struct number *number);

/* Why the comparison's verdict cannot stand and what to do, for the caller to free; or NULL. */
char *obstacle_to_verdict(const struct comparison *comparison, const struct result *base,
                          const struct result *new, const struct criteria *criteria,
                          bool machines_differ);

#endif
