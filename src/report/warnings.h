/* When several results have one warning, a view quotes one of them. */
#ifndef MB_REPORT_WARNINGS_H
#define MB_REPORT_WARNINGS_H

#include "result/result.h"

/* Can the warnings with this code be ranked? */
bool warning_has_degrees(const char *code);
/* Has the result that warning, and a worse one than the other has? */
bool warning_is_worse(const char *code, const struct result *result, const struct result *than);

#endif
