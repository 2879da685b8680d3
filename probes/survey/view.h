/* The view of a long run's results. */
#ifndef MB_PROBES_SURVEY_VIEW_H
#define MB_PROBES_SURVEY_VIEW_H

#include "report/views.h"

size_t text_view_long_run(const struct terminal *terminal, struct result_run run);

#endif
