/* Limits that a user sets on a figure, such as latency_ns<120. */
#ifndef MB_RESULT_EXPECTATION_H
#define MB_RESULT_EXPECTATION_H

#include "result/result.h"

struct expectation {
    char figure[128];
    char only[128]; /* a result's name, or its job or test; empty for all results */
    bool below, or_equal;
    double limit;
};

/* NAME, one of < <= > >=, and a number, which may carry a unit that suits the name. After it may
 * come " in " and the one result that is meant. */
int expectation_parse(const char *text, struct expectation *expectation, struct error *err);

/* The least change that matters: 5% or 0.05. */
int parse_threshold(const char *text, double *threshold, struct error *err);

/* The metric of this name, else the counter, else NULL. */
const struct number *result_number(const struct result *result, const char *name);

/* Borrows from the document and the text that it was checked on. */
struct expectation_outcome {
    const char *name, *text;
    const struct number *number; /* one that is NULL or unavailable meets no expectation */
    bool applies;                /* the result names the figure, or failed before it could */
    bool failed_check, met;
};

struct expectation_outcomes {
    struct expectation_outcome *items;
    size_t count;
};

/* Records it and its outcome under "expectations" in each result that names the figure. Refuses it
 * if none does. */
int expectation_store(const char *text, struct document *document, struct error *err);
/* Checks those that are recorded, on the figures as they are now. */
void expectations_check_stored(const struct document *document,
                               struct expectation_outcomes *outcomes);
/* Those, and then each of `texts` on each result that names its figure, refusing it if none does.
 */
int expectations_check_all(const struct document *document, char *const texts[], size_t count,
                           struct expectation_outcomes *outcomes, struct error *err);

/* "expected latency_ns<120, but it is 156 ns". The caller frees it. */
char *expectation_describe(const struct expectation_outcome *outcome);
size_t expectation_failure_count(const struct expectation_outcomes *outcomes);
void expectation_outcomes_free(struct expectation_outcomes *outcomes);

#endif
