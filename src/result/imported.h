/* How a result says that another benchmarking tool measured it. */
#ifndef MB_RESULT_IMPORTED_H
#define MB_RESULT_IMPORTED_H

#include "result/result.h"

#define IMPORTED_KEY "imported_from"
/* The tool did not run the benchmark. The warning's message is the reason. */
#define SKIPPED_WARNING "skipped"

/* The tool's name, or NULL for a result of mb. */
static inline const char *result_imported_from(const struct result *result)
{
    return fields_text(result->extra, IMPORTED_KEY, NULL);
}

static inline const char *document_imported_from(const struct document *document)
{
    return document->result_count > 0 ? result_imported_from(document->results[0]) : NULL;
}

#endif
