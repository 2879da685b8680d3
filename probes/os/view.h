/* The views of mb os. */
#ifndef MB_PROBES_OS_VIEW_H
#define MB_PROBES_OS_VIEW_H

#include "report/views.h"

size_t text_view_os(const struct terminal *terminal, struct result_run run);
void html_view_os(struct page *page, struct entries results);

#endif
