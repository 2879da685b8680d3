/* The figure that stands for a result when runs are compared: a survey's key number, or else the
 * result's answer. */
#ifndef MB_REPORT_HTML_FIGURES_H
#define MB_REPORT_HTML_FIGURES_H

#include "report/html/page.h"

/* The same entries, except that a survey has one for each of its key numbers and no others. The
 * caller frees the items. */
struct entries entries_by_key_number(struct entries entries);
/* Groups such entries. It leaves out the points of sweeps, which the curves show. */
group_key by_figure;

/* NULL if it has no value. */
const struct number *figure_of(const struct entry *entry);
/* The entry's figure, if it can stand beside `like`: the same metric of the same work, checked. */
const struct number *figure_beside(const struct entry *entry, const struct entry *like);
/* The key number's label, or the result's name. */
const char *figure_title(const struct entry *entry);
/* "Latency", for an axis. */
struct label figure_quantity(const struct entry *entry);
/* "Lower is better.", or NULL. */
const char *figure_direction(const struct entry *entry);
/* Says how many runs figure_beside turned down, if any. */
void page_note_left_out(struct page *page, size_t count);

#endif
