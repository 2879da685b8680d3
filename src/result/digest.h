/* The digest of a survey: its key numbers, its findings, and the steps that it had to skip. Each
 * key number and finding cites a metric of a result, and holds no figure of its own. */
#ifndef MB_RESULT_DIGEST_H
#define MB_RESULT_DIGEST_H

#include "result/quantity.h"

/* Gives the document an empty digest, which is what marks it as a survey. */
void digest_open(struct document *document);
bool digest_present(const struct document *document);

void digest_add_key_number(struct document *document, const char *label,
                           const struct result *result, const char *metric);
/* `basis` is the figure that the claim was tested on. The finding inherits its warnings. */
void digest_add_finding(struct document *document, const char *code, const struct result *result,
                        const char *metric, struct quantity basis, const char *format, ...)
    PRINTF_LIKE(6);
void digest_add_skipped(struct document *document, const char *step, const char *reason);

/* The number that an item of "summary" or "findings" cites, and its result; or NULL. */
const struct number *digest_cited(const struct document *document, const json_t *item,
                                  const struct result **result);

#endif
