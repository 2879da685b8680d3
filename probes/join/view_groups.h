/* The answer of a join, which a result holds under "groups". Without one, each prints nothing. */
#ifndef MB_PROBES_JOIN_VIEW_GROUPS_H
#define MB_PROBES_JOIN_VIEW_GROUPS_H

#include "report/terminal.h"

/* The first few groups; all of them when the terminal is verbose. */
void join_groups_text(const struct terminal *terminal, const struct result *result);
/* Gives the number of labels that got an apostrophe, lest a spreadsheet run them. */
size_t join_groups_csv(FILE *out, const struct result *result);

#endif
