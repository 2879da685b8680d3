/* The plan of mb why: one run under the meter and the profiler, and then any experiments. */
#ifndef MB_PROBES_WHY_WHY_H
#define MB_PROBES_WHY_WHY_H

#include "counters/counters.h"
#include "process/target.h"

struct why_request {
    char **command;        /* ends with NULL; NULL with a target alone */
    struct target *target; /* NULL, or what to profile; the command then only says for how long */
    double timeout_s;      /* with a target; 0 for none */
    unsigned hz;
    const struct counter_plan *counters;
};

/* Appends the result if anything ran. *exit_code is the command's, as a shell gives it. */
int why_run(const struct why_request *request, struct document *document, int *exit_code,
            struct error *err);

/* Runs the result's command again in pairs, with one thing changed at a time, and adds
 * "experiments". One that cannot be made is reported as unavailable. */
void why_try(struct result *result, void (*progress)(const char *what, double done));

#endif
