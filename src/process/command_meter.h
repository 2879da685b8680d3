/* The meter alone, around other programs: what mb stat reports. */
#ifndef MB_PROCESS_COMMAND_METER_H
#define MB_PROCESS_COMMAND_METER_H

#include <sys/types.h>

#include "base/process.h"
#include "counters/counters.h"
#include "result/result.h"

#define COMMAND_METER_PROBE "stat"

struct command_meter;

/* Refuses now a program that could not be started later. */
int command_check(const char *program, struct error *err);

/* Each run becomes one sample of `result`, which is empty so far and stays the caller's. */
struct command_meter *command_meter_new(const struct counter_plan *plan, struct result *result);

struct command_run {
    char *const *argv;
    struct process_streams streams;
    /* 0, or the clock_ns at which to kill it. It then gets a process group, which is killed too. */
    uint64_t deadline_ns;

    int status; /* as waitpid gives it */
    bool timed_out;
};

/* Runs a command once, to its end. A command that fails is no error: it fails the result's check.
 * One that cannot be started is an ERR_INPUT. Under a simulating plan it runs in callgrind, and its
 * times and memory are unavailable. */
int command_meter_run(struct command_meter *meter, struct command_run *run, struct error *err);

/* Counts a running process, with all of its threads and the children that it starts from now on,
 * as one sample. It watches until the process ends, a signal comes, the deadline of `until` passes
 * or, if that has an argv, that command ends. */
int command_meter_watch(struct command_meter *meter, pid_t pid, struct command_run *until,
                        struct error *err);

/* Summarises time_s, user_s, sys_s and max_rss_bytes, reports the counters of one run, and frees
 * the meter. */
void command_meter_finish(struct command_meter *meter);

#endif
