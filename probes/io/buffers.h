/* How many buffers a workload's threads get, on which pages, and whether they are locked. */
#ifndef MB_PROBES_IO_BUFFERS_H
#define MB_PROBES_IO_BUFFERS_H

#include "probes/io/workload.h"

/* Sets the workload's fields about buffers, once its engine is chosen. `pages` is what the user
 * asked for. Refuses buffers that do not fit in memory. */
int buffers_plan(struct workload *workload, enum pages pages, struct error *err);

#endif
