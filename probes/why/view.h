/* The views of mb why's results. */
#ifndef MB_PROBES_WHY_VIEW_H
#define MB_PROBES_WHY_VIEW_H

#include "report/html/collection.h"
#include "report/terminal.h"
#include "result/set.h"

struct page;

size_t text_view_why(const struct terminal *terminal, struct result_run run);
void html_view_why(struct page *page, struct entries results);

/* The value of the number under this key of a cause, a place or a function; NaN without one. */
double why_figure(const json_t *item, const char *key);
/* "upsert (table.c:48)" for a cause or a place, or NULL where it has none. The caller frees it. */
char *why_place(const json_t *item);
/* "Bound by memory latency: 71% of the time, in upsert (table.c:48)." The caller frees it. */
char *why_verdict(const struct result *result);
/* One sentence on what an experiment of --try showed. The caller frees it. */
char *why_experiment(const json_t *experiment);

#endif
