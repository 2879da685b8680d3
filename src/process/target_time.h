/* User and system time of a target, from the accounts that the kernel keeps by timer tick. */
#ifndef MB_PROCESS_TARGET_TIME_H
#define MB_PROCESS_TARGET_TIME_H

#include "process/target.h"

/* Both times are NaN if the kernel keeps no account. Only the difference between two readings
 * means anything. For processes it includes the children that they start in between. */
struct cpu_time target_time(struct target *target);
/* The time for which each of the target's CPUs has been busy, in the order of target->cpus. */
void target_time_by_cpu(const struct target *target, struct cpu_time *times);

#endif
