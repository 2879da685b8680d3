/* The base of a comparison: one saved result, or a folder of earlier ones. */
#ifndef MB_COMPARE_BASELINE_H
#define MB_COMPARE_BASELINE_H

#include "result/folder.h"
#include "result/result.h"

/* Older runs say more about older code than about the noise. */
#define HISTORY_LIMIT 20

#define BASELINE_FIRST_RUN                                                                         \
    "a first run has no history to be judged against, so save its result there for the next, or "  \
    "compare revisions with --git"

struct baseline {
    struct document **runs; /* the latest first, all from one kind of machine */
    size_t count;
    size_t other_machines; /* runs left out for being from another kind */
};

/* Keeps the latest runs from the kind of machine that `new` ran on, or if there are none, the
 * latest of all. The caller frees the baseline either way. */
int baseline_load(const char *path, const char *new_path, const struct document *new,
                  const struct result_reader *reader, struct baseline *baseline, struct error *err);
void baseline_free(struct baseline *baseline);

#endif
