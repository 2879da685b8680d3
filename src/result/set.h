/* A set is the results that one plan measured together, such as the points of a curve and what was
 * concluded from them. Each result says which set it belongs to, and what its role there is. A set
 * keeps its order: a curve's points by rising axis value, and then its summaries. */
#ifndef MB_RESULT_SET_H
#define MB_RESULT_SET_H

#include "result/result.h"

/* Neighbouring results of one set. */
struct result_run {
    const struct document *document;
    struct result *const *results;
    size_t count;
};

/* Makes one set of the last results, as far back as they belong to none. A probe with several
 * plans names the plan in `kind`; others pass NULL. */
void document_close_set(struct document *document, const char *kind);
/* The set's id is the name of its first result. */
void result_join_set(struct result *result, const char *id, const char *kind);
/* Gives sets and roles to results that were saved before they had any. */
void document_migrate(struct document *document);

/* Each is "" for a result that has none. */
const char *result_set_id(const struct result *result);
const char *result_set_kind(const struct result *result);
bool results_share_set(const struct result *a, const struct result *b);

/* The roles are "point" (of a curve), "summary" (worked out from the others) and "measurement". */
bool result_has_role(const struct result *result, const char *role);
/* The first result that has this role, or NULL. */
const struct result *set_find(struct result_run set, const char *role);

#endif
