/* The views of mb io. */
#ifndef MB_PROBES_IO_VIEW_H
#define MB_PROBES_IO_VIEW_H

#include <stdio.h>

#include "report/views.h"
#include "result/result.h"

size_t text_view_io(const struct terminal *terminal, struct result_run run);
int micbench_view_io(FILE *out, const struct result *result, struct error *err);
void html_view_io(struct page *page, struct entries all);

/* A job for each result, to run one after another. Prints nothing, and fails, if fio cannot do what
 * one of them did. */
int fio_job_print(FILE *out, const struct document *document, struct error *err);

#endif
