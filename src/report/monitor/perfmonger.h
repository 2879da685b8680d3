/* PerfMonger's formats: the JSON lines of play and live, and the summary as JSON or text. */
#ifndef MB_REPORT_MONITOR_PERFMONGER_H
#define MB_REPORT_MONITOR_PERFMONGER_H

#include <stdio.h>

#include "monitor/rates.h"

/* All zeros is the output of mb itself. */
struct perfmonger_style {
    /* Exactly as PerfMonger: no keys or sections of mb's own, 0 where mb has null, and totals that
     * add a partition to its disk, and a bond and loopback to the physical interfaces. */
    bool exact;
    bool colour, pretty;
    const regex_t *disk_only;
};

struct disk_filter perfmonger_disk_filter(const struct perfmonger_style *style);

void perfmonger_interval_json(FILE *out, const struct usage *interval,
                              const struct perfmonger_style *style);
void perfmonger_summary_json(FILE *out, const struct usage *total,
                             const struct perfmonger_style *style);
/* `title` is a log's path or a command line, or NULL. */
void perfmonger_summary_text(FILE *out, const struct usage *total, const char *title,
                             const struct perfmonger_style *style);

#endif
