/* The views of mb stat. */
#ifndef MB_PROBES_STAT_VIEW_H
#define MB_PROBES_STAT_VIEW_H

#include "report/views.h"

size_t text_view_stat(const struct terminal *terminal, struct result_run run);

/* One row of the series "counters". `events` names the counters that the user asked for. A header
 * comes first if there are more columns than *columns_seen, which starts as 0. */
void text_interval(const struct terminal *terminal, const struct series *series, size_t row,
                   const json_t *events, size_t *columns_seen);
/* The counts over time, by CPU and by process: whichever the result has. */
void text_breakdown(const struct terminal *terminal, const struct result *result);

#endif
