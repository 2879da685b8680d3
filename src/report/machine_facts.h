/* A saved machine in words, for the views that describe one or tell several apart. */
#ifndef MB_REPORT_MACHINE_FACTS_H
#define MB_REPORT_MACHINE_FACTS_H

#include "result/result.h"

/* Texts by their titles, in the order to show them: {"Processor": "AMD EPYC (Zen 3)", ...}. What
 * the document does not say is left out. */
json_t *machine_facts(const struct document *document);
/* "AMD EPYC (Zen 3) · 2 cores · 23.5 GiB", or empty. The caller frees it. */
char *machine_outline(const struct document *document);
/* Is this one of the facts in the outline? */
bool machine_outline_has(const char *title);

#endif
