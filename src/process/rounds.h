/* Runs a suite in rounds, each benchmark in a fresh process of mb. */
#ifndef MB_PROCESS_ROUNDS_H
#define MB_PROCESS_ROUNDS_H

#include <stdint.h>

#include "process/suite.h"
#include "result/result.h"

#define DEFAULT_ROUNDS 10

struct round_options {
    unsigned rounds;        /* 0 for the default, or for as many as the time allows */
    double timeout_s;       /* if above 0, rounds are added until it is used up */
    uint64_t seed;          /* of the order */
    const char *checkpoint; /* saved after each process, marked as interrupted; may be NULL */
    void (*progress)(const char *what, double done); /* may be NULL */
};

/* Has each line's command check its options, and runs nothing. The error names every bad line. */
int suite_check(const struct suite *suite, struct error *err);

/* Appends the results to the document, also after an error or an interrupt. A benchmark that
 * crashes is no error: it fails its check, and the others go on. */
int suite_run(const struct suite *suite, const struct round_options *options,
              struct document *document, struct error *err);

#endif
