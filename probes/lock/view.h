/* The views of mb lock. */
#ifndef MB_PROBES_LOCK_VIEW_H
#define MB_PROBES_LOCK_VIEW_H

#include "report/views.h"

size_t text_view_lock(const struct terminal *terminal, struct result_run run);
int micbench_view_lock(FILE *out, const struct result *result, struct error *err);

#endif
