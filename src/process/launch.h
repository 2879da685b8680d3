/* One line of a suite, run once in a fresh process of mb. */
#ifndef MB_PROCESS_LAUNCH_H
#define MB_PROCESS_LAUNCH_H

#include "process/suite.h"
#include "result/result.h"

/* The result travels in a file, since mb stat leaves its output to the program that it measures. */
struct launcher {
    char *program, *folder, *result_path;
};

int launcher_open(struct launcher *launcher, struct error *err);
void launcher_close(struct launcher *launcher);

struct launch {
    struct document *document; /* NULL if it saved none */
    int status;                /* as waitpid gives it */
    bool printed;              /* the document is what its program printed */
    char *last_words;          /* from its standard error */
};

/* With `reads_output`, the results that the program of a stat line prints take the place of its
 * time. The caller frees the launch either way. */
int launch_benchmark(const struct launcher *launcher, const struct benchmark *benchmark,
                     bool dry_run, bool reads_output, struct launch *launch, struct error *err);
void launch_free(struct launch *launch);

#endif
