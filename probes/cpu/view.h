/* The views of mb cpu. */
#ifndef MB_PROBES_CPU_VIEW_H
#define MB_PROBES_CPU_VIEW_H

#include "report/html/views.h"
#include "report/views.h"

size_t text_view_cpu(const struct terminal *terminal, struct result_run run);
void html_view_cpu(struct page *page, struct entries results);

#endif
