/* The phases that a command marked as regions, as a tree. */
#ifndef MB_REPORT_TEXT_REGIONS_H
#define MB_REPORT_TEXT_REGIONS_H

#include "report/terminal.h"

/* Prints nothing for a result that has none. */
void text_regions(const struct terminal *terminal, const struct result *result);

#endif
