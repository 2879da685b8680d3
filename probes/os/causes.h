/* The kernel's settings that explain the figures of mb os. */
#ifndef MB_PROBES_OS_CAUSES_H
#define MB_PROBES_OS_CAUSES_H

#include "probes/os/work.h"

/* Of these vulnerabilities and their states, as /sys gives them, the mitigations that slow a test:
 * "page-table isolation (meltdown), retpolines (spectre_v2)", or NULL. The caller frees it. */
char *os_costly_mitigations(const json_t *vulnerabilities, enum os_test test);

/* Gives the result its "explanation", if its test has one, and the facts behind that. */
void os_explain(struct result *result, const struct os_work *work, const json_t *machine);

#endif
