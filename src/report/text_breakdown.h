/* The counts of mb stat over time, by CPU and by process. */
#ifndef MB_REPORT_TEXT_BREAKDOWN_H
#define MB_REPORT_TEXT_BREAKDOWN_H

#include "report/terminal.h"

/* One row of the series "counters". `events` names the counters that the user asked for. A header
 * comes first if there are more columns than *columns_seen, which starts as 0. */
void text_interval(const struct terminal *terminal, const struct series *series, size_t row,
                   const json_t *events, size_t *columns_seen);
/* Whichever of the three the result has. */
void text_breakdown(const struct terminal *terminal, const struct result *result);

#endif
