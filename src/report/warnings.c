/* Ranks warnings by the figures that they are about. */
#include "report/warnings.h"

#include <string.h>

#include "result/quantity.h"

bool warning_has_degrees(const char *code)
{
    return strcmp(code, "wide_interval") == 0;
}

/* A result is warned of its first wide main metric, or failing that of another. */
static double warned_spread(const struct result *result)
{
    const struct number *warned = NULL;
    for (size_t i = 0; i < result->metrics.count; i++) {
        const struct number *number = result->metrics.items[i];
        if (number_is_wide(number) && (!warned || (number->main && !warned->main)))
            warned = number;
    }
    return warned ? number_spread(warned) : 0;
}

bool warning_is_worse(const char *code, const struct result *result, const struct result *than)
{
    return warning_has_degrees(code) && result_warning(result, code) &&
           warned_spread(result) > warned_spread(than);
}
