/* Counts over time: a row of the series "counters" for each interval. */
#ifndef MB_PROCESS_INTERVALS_H
#define MB_PROCESS_INTERVALS_H

#include <stdint.h>

#include "result/result.h"

/* The caller sets the first three, and zeroes the rest. */
struct intervals {
    uint64_t length_ns;
    /* Called with each new row, which is the series' last. May be NULL. */
    void (*show)(const struct result *result, const struct series *series, void *context);
    void *context;

    const struct result *result;
    struct series *series;
    uint64_t start_ns, last_ns, due_ns;
};

void intervals_start(struct intervals *intervals, struct result *result, uint64_t now_ns);
/* Adds the row of the interval that ends now, and sets when the next is due. */
void intervals_add(struct intervals *intervals, const struct numbers *counters, uint64_t now_ns);

#endif
