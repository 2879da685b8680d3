/* Runs two commands in pairs, in a random order within each pair. */
#ifndef MB_PROCESS_PAIRS_H
#define MB_PROCESS_PAIRS_H

#include <stdint.h>

#include "counters/counters.h"
#include "result/result.h"

#define PAIRS_DEFAULT_SECONDS 20
#define PAIRS_DEFAULT_LEAST 12

struct pairs {
    const char *commands[2]; /* old and new, as for sh -c */
    enum counter_policy counter_policy;
    const char *events;
    /* 0 for the default time, which stretches to the least number of pairs. */
    double timeout_s;
    uint64_t seed;
    const char *folders[2]; /* in which each runs; both NULL for the current one */
    /* Asked between pairs, with what there is so far: 1 to stop, 0 to go on, -1 for an error. */
    int (*is_settled)(const struct pairs *pairs, void *context, struct error *err);
    void *context;
    void (*progress)(const char *what, double done); /* may be NULL */

    /* What each command printed, if that is a result, else its time and counters. The samples of a
     * pair have the same process number. */
    struct document *sides[2];
    size_t count;
    double seconds;
};

/* A command that fails or hangs is an ERR_INPUT. An interrupt marks the new side as interrupted.
 * The caller frees the pairs either way. */
int pairs_run(struct pairs *pairs, struct error *err);
void pairs_free(struct pairs *pairs);

#endif
