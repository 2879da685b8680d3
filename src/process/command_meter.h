/* The meter alone, around other programs: what mb stat reports. */
#ifndef MB_PROCESS_COMMAND_METER_H
#define MB_PROCESS_COMMAND_METER_H

#include <sys/types.h>

#include "base/process.h"
#include "counters/counters.h"
#include "process/intervals.h"
#include "process/target.h"
#include "result/result.h"

#define COMMAND_METER_PROBE "stat"

struct command_meter;

/* Each run becomes one sample of `result`, which is empty so far and stays the caller's. */
struct command_meter *command_meter_new(const struct counter_plan *plan, struct result *result);

/* Lets a profiler take part in a run. Each hook may be NULL. */
struct run_observer {
    /* Called while the command waits before its exec. For a target, `child` is 0, and counting
     * starts just after. If it fails, nothing runs. */
    int (*start)(pid_t child, void *context, struct error *err);
    void (*look)(void *context); /* about every 10 ms */
    void (*stop)(void *context); /* when counting has ended, if start succeeded */
    void *context;
};

struct command_run {
    char *const *argv;
    struct process_streams streams;
    /* 0, or the clock_ns at which to kill it and all that it started. */
    uint64_t deadline_ns;
    struct run_observer observer;
    struct intervals *intervals; /* NULL, or the counts over time to take */
    bool itemise;                /* also report a target's counts by CPU or by process */

    int status; /* as waitpid gives it */
    bool timed_out;
};

/* Runs a command once, to its end. A command that fails is no error: it fails the result's check.
 * One that cannot be started is an ERR_INPUT. Under a simulating plan it runs in callgrind, and its
 * times and memory are unavailable. */
int command_meter_run(struct command_meter *meter, struct command_run *run, struct error *err);

/* Counts a target, as the meter's only sample. It watches until the target ends, a signal comes,
 * the deadline of `until` passes or, if that has an argv, that command ends. The deadline is put
 * off by the time that it takes to attach. */
int command_meter_watch(struct command_meter *meter, struct target *target,
                        struct command_run *until, struct error *err);

/* Summarises time_s, user_s, sys_s and max_rss_bytes, reports the counters of one run, and frees
 * the meter. */
void command_meter_finish(struct command_meter *meter);

#endif
