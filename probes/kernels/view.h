/* The description and the views that GROUP BY and JOIN share. */
#ifndef MB_PROBES_KERNELS_VIEW_H
#define MB_PROBES_KERNELS_VIEW_H

#include "report/html/views.h"
#include "report/views.h"

extern const struct metric_description kernel_metrics[];
extern const struct curve_kind kernel_curves[];

size_t text_view_kernels(const struct terminal *terminal, struct result_run run);
void html_view_kernels(struct page *page, struct entries results);

/* The answer of a query, which a result holds under "groups". Without one, each prints nothing. */
/* The first few groups; all of them when the terminal is verbose. */
void answer_as_text(const struct terminal *terminal, const struct result *result);
/* Gives the number of labels that got an apostrophe, lest a spreadsheet run them. */
size_t answer_as_csv(FILE *out, const struct result *result);

const char *kernel_name(const struct result *result);
/* To be freed; NULL if the kernel has not said what it chose. */
char *kernel_choice(const struct result *result);
/* NULL unless it has a value. */
const struct number *kernel_number(const struct numbers *numbers, const char *name);
/* Adds a cell with that number, or an empty one. */
void kernel_cell(struct table *table, const struct numbers *numbers, const char *name);
/* Adds the cell that names a phase below its kernel. */
void kernel_phase_cell(struct table *table, const struct result *result, size_t phase);

/* Did --explain say what bounds its phases? */
bool kernel_has_floors(const struct result *result);
/* "checksums agree", "CHECK FAILED" and so on. */
const char *kernels_check_verdict(struct result_run run);
/* A sentence on the fastest kernel, to be freed; NULL if none has a speed-up. */
char *kernels_fastest(struct result_run run);
/* What was run, leaving out the parameter `varying` (or none, for NULL). */
void kernels_heading(const struct terminal *terminal, struct result_run run, const char *varying);
/* Counters by kernel and phase, the metrics that the main table lacks, and any throughput series.
 */
void kernels_details(const struct terminal *terminal, struct result_run run);
/* For a result of a device: its own times for each phase, and the speeds of its link. */
void kernel_device_text(const struct terminal *terminal, const struct result *result);
void kernel_device_html(struct page *page, const struct result *result);
/* As a text view, for a run that starts with a point of a sweep. */
size_t kernels_sweep(const struct terminal *terminal, struct result_run run);

#endif
