/* The text views that belong to no one probe. */
#ifndef MB_REPORT_VIEWS_H
#define MB_REPORT_VIEWS_H

#include "module/module.h"
#include "report/terminal.h"

/* The general view: a result's metrics, phases and counters under their own names. */
void text_view_general(const struct terminal *terminal, const struct result *result);
/* The phases that a command marked as regions, as a tree; nothing for a result that has none. */
void text_regions(const struct terminal *terminal, const struct result *result);

/* The one screen of a document that has "findings". */
void text_view_survey(const struct terminal *terminal, const struct document *document);
/* The system summary of a document that has a "timeline". */
void text_view_timeline(const struct terminal *terminal, const struct document *document);

/* The one table of a document that mb run made, or that came from another tool. */
void text_view_suite(const struct terminal *terminal, const struct document *document);

/* The text of the commands that look at the machine and measure nothing. Each is a view of the JSON
 * that its command prints with --json. */
void text_events(const struct terminal *terminal, const json_t *listing);
void text_events_check(const struct terminal *terminal, const json_t *report);
void text_doctor(const struct terminal *terminal, const json_t *diagnosis);

#endif
