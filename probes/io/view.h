/* The views of mb io. */
#ifndef MB_PROBES_IO_VIEW_H
#define MB_PROBES_IO_VIEW_H

#include "report/views.h"

size_t text_view_io(const struct terminal *terminal, struct result_run run);
int micbench_view_io(FILE *out, const struct result *result, struct error *err);
void html_view_io(struct page *page, struct entries all);

#endif
