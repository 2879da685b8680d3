/* A suite: a text file with one benchmark a line, spelled as on the command line. */
#ifndef MB_PROCESS_SUITE_H
#define MB_PROCESS_SUITE_H

#include "base/units.h"
#include "process/words.h"

#define SUITE_FILE_LIMIT MIB
#define SUITE_MOST_BENCHMARKS 1000
#define SUITE_MOST_WORDS 4096

struct benchmark {
    unsigned line;
    struct words words; /* the command and its own options */
    char *name;         /* NULL unless given */
    double threshold;   /* 0 unless given */
    struct words expectations;
};

struct suite {
    char *name; /* of its file */
    struct benchmark *benchmarks;
    size_t count;
};

/* A line starts with one of `commands`, a list that ends with NULL. An error names the line. The
 * caller frees the suite either way. */
int suite_parse(const char *name, const char *text, const char *const commands[],
                struct suite *suite, struct error *err);
/* The built-in suite of this name, else the file. */
int suite_load(const char *name, const char *const commands[], struct suite *suite,
               struct error *err);
void suite_free(struct suite *suite);

/* Puts the file and the line before an error that is set, and gives -1. */
int suite_blame(const struct suite *suite, unsigned line, struct error *err);
/* As a line of a suite. The caller frees it. */
char *benchmark_text(const struct benchmark *benchmark);

#endif
