/* The plan of mb stat: a command's runs or a target, and the whole system meanwhile. */
#ifndef MB_PROCESS_STAT_H
#define MB_PROCESS_STAT_H

#include "monitor/system_meter.h"
#include "process/command_meter.h"

struct stat_request {
    char **command;        /* ends with NULL; NULL with a target alone */
    struct target *target; /* NULL, or what to count; the command then only says for how long */
    struct intervals *intervals;
    bool itemise;
    unsigned repeat;
    const struct counter_plan *counters;
    const struct sampling *sampling; /* with a target, its timeout ends the counting too */
    const struct recording_target *log;
    double monitor_s;
};

struct stat_outcome {
    int exit_code;       /* the command's, as a shell gives it */
    struct usage system; /* for usage_free */
};

/* Refuses what can be refused without running anything. */
int stat_check(const struct stat_request *request, struct error *err);
/* Appends the result, if there was a sample, and does so even if it then fails. Repeats end at the
 * first run that fails. */
int stat_run(const struct stat_request *request, struct document *document,
             struct stat_outcome *outcome, struct error *err);

#endif
