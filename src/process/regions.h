/* The regions that a command marks with libmb, gathered as the phases of its result. */
#ifndef MB_PROCESS_REGIONS_H
#define MB_PROCESS_REGIONS_H

#include "result/result.h"

struct regions;

/* Commands that start from now on find the table through the environment. */
struct regions *regions_open(void);
/* Call it after each run. A run that gave the result no sample gives the phases none either. */
void regions_collect(struct regions *regions, struct result *result);
/* Adds the phases, each parent before its children, and frees the regions. */
void regions_close(struct regions *regions, struct result *result);

#endif
