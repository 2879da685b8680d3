/* The saved results that a command's operands stand for, all read at once. */
#ifndef MB_CMD_CLI_SAVED_RUNS_H
#define MB_CMD_CLI_SAVED_RUNS_H

#include "compare/machines.h"
#include "result/folder.h"

/* All zeros is empty. It owns the documents. */
struct saved_runs {
    struct result_paths paths;
    struct saved_run *items;
    size_t count;
};

/* Reads a file, or each result in a folder. */
int saved_runs_add(struct saved_runs *runs, const char *path, struct error *err);
/* Keeps the first of each file, as in "base.json *.json". Read twice, it would pass for two runs
 * that agree, and narrow the intervals. */
void saved_runs_drop_repeats(struct saved_runs *runs);
/* Names each run that holds a failed check on stderr, and returns the exit code. */
int saved_runs_note_failed_checks(const struct saved_runs *runs);
void saved_runs_free(struct saved_runs *runs);

#endif
