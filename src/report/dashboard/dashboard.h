/* The live dashboard. The server draws the page and formats every figure; the page's script asks
 * for each new sample, and puts it in. */
#ifndef MB_REPORT_DASHBOARD_DASHBOARD_H
#define MB_REPORT_DASHBOARD_DASHBOARD_H

#include <stdio.h>

#include "monitor/history.h"
#include "monitor/watch.h"

struct dashboard {
    const char *hostname;
    const struct sampling *sampling;
    uint64_t started_ns; /* of clock_ns; it also tells this server from an earlier one */
    double window_s;
    const struct history *history;
};

void dashboard_page(FILE *out, const struct dashboard *dashboard);
/* The part of the page that changes. */
void dashboard_cards(FILE *out, const struct dashboard *dashboard);
void dashboard_style(FILE *out, const struct dashboard *dashboard);
void dashboard_script(FILE *out, const struct dashboard *dashboard);
/* The intervals that the charts show, as mb live prints them. */
void dashboard_samples(FILE *out, const struct dashboard *dashboard);

/* What a page lacks, given the newest sample and the frame that it has (0 for none), as JSON:
 *   {"server", "frame_id", "frame": the cards without figures or lines, if they have changed,
 *    "samples": [{"elapsed_ms", "unix_ms", "late": its length in words, if it is a gap,
 *                 "rows": {key: [[figures as text], [values to draw]]}}]}
 * The caller frees it. */
char *dashboard_update(const struct dashboard *dashboard, uint64_t after_ms, uint64_t frame_id);

#endif
