/* Watches a command or a running target from a thread of its own, and builds its profile meanwhile.
 * It uses all that the kernel allows: samples of both modes, of user mode, or only /proc. */
#ifndef MB_PROFILE_PROFILER_H
#define MB_PROFILE_PROFILER_H

#include "process/target.h"
#include "profile/profile.h"

/* Just off a round number, so that it does not keep step with the program's own timers. */
#define PROFILER_DEFAULT_HZ 997

struct profiler;

/* `target` is NULL for a command. Returns NULL with the error set. */
struct profiler *profiler_new(unsigned hz, const struct target *target, struct error *err);
/* `child` is the command, held before its exec, or 0 with a target. */
int profiler_start(struct profiler *profiler, pid_t child, struct error *err);
/* Does nothing unless it is started. */
void profiler_stop(struct profiler *profiler);
/* Whole once it has stopped. */
struct profile *profiler_profile(struct profiler *profiler);
void profiler_free(struct profiler *profiler);

#endif
