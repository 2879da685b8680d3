/* Results as one page that needs no network and no other file. */
#ifndef MB_REPORT_HTML_HTML_H
#define MB_REPORT_HTML_HTML_H

#include <stdio.h>

#include "compare/machines.h"

/* Runs of one benchmark are overlaid. Where one machine has many, or they come from a folder, the
 * newest is shown and the others become its history. */
void report_html(FILE *out, const struct saved_run *inputs, size_t count);

#endif
