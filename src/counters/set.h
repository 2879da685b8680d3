/* Counters of other processes and of whole CPUs. All groups count at once there, so the kernel
 * takes turns among those that do not fit, and the counts are scaled. */
#ifndef MB_COUNTERS_SET_H
#define MB_COUNTERS_SET_H

#include <limits.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "counters/counters.h"
#include "counters/event.h"
#include "result/fields.h"

#define ALL_PASSES UINT_MAX

/* Counts a child that has yet to call exec, from that call on, with all that it starts. The first
 * turn on the PMU goes to another group for each `run`, so that the repeats of a command too short
 * for a second turn count everything between them. Read it with counter_set_stop. */
int counter_set_open_child(const struct counter_plan *plan, pid_t child, unsigned run,
                           struct counter_set **set, struct error *err);
/* Counts a running thread, a CPU or a cgroup on a CPU, from counter_set_start with ALL_PASSES.
 * Returns 0 or an errno; ESRCH means that the thread has ended. */
int counter_set_attach(const struct counter_plan *plan, struct event_target target,
                       struct counter_set **set);
/* The names under which the items of --events are reported, as a new array. */
json_t *counter_plan_requested(const struct counter_plan *plan);
/* The most file descriptors that one such set takes. */
size_t counter_set_descriptors(const struct counter_plan *plan);
/* Adds what was counted since the start or the last call, and goes on counting. */
void counter_set_collect(struct counter_set *set, struct counter_totals *into);

/* On a whole CPU the kernel's task clock also runs while the CPU idles. This replaces it. */
void counter_totals_set_task_clock(struct counter_totals *totals, double busy_ns);

/* Adds what wait4 said of a child, which stands in where perf_event may not count kernel mode. */
void counter_totals_add_usage(struct counter_totals *totals, const struct rusage *usage);

#endif
