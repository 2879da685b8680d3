/* The views of mb io. */
#ifndef MB_PROBES_IO_VIEW_H
#define MB_PROBES_IO_VIEW_H

#include <stdio.h>

#include "report/views.h"
#include "result/result.h"

size_t text_view_io(const struct terminal *terminal, struct result_run run);
size_t text_view_jobs(const struct terminal *terminal, struct result_run set);
void html_view_job_costs(struct page *page, struct entries all);
/* What a result's load was, and what it ran on, for the caller to free. `varied` is the parameter
 * that a sweep varies, or "". */
char *io_view_load(const struct result *result, const char *varied);
char *io_view_targets(const json_t *params);

int micbench_view_io(FILE *out, const struct result *result, struct error *err);
void html_view_io(struct page *page, struct entries all);

/* A job for each result, to run one after another. Prints nothing, and fails, if fio cannot do what
 * one of them did. */
int fio_job_print(FILE *out, const struct document *document, struct error *err);

#endif
