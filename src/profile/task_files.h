/* The scheduler's figures for one thread, from /proc/PID/task/TID. Each call is false once the
 * thread is gone. */
#ifndef MB_PROFILE_TASK_FILES_H
#define MB_PROFILE_TASK_FILES_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/units.h"

struct task_status {
    char name[16];
    char state; /* as in ps */
    pid_t parent;
    bool of_kernel;
    uint64_t user_ns, kernel_ns; /* counted in timer ticks */
};
bool task_read_status(pid_t pid, pid_t tid, struct task_status *status);

/* Since the thread began. A running thread's figures can be a timer tick behind. */
struct task_schedule {
    uint64_t run_ns;   /* without what the host took, where the kernel knows that */
    uint64_t queue_ns; /* ready to run, but not running */
    uint64_t slices;   /* the times that it got a CPU */
};
bool task_read_schedule(pid_t pid, pid_t tid, struct task_schedule *schedule);

/* Its calls of the read family and of the write family. */
bool task_read_calls(pid_t pid, pid_t tid, uint64_t calls[2]);
/* What it has read from and written to devices, or 0 if that is not shown. */
uint64_t task_storage_bytes(pid_t pid, pid_t tid);

/* Appends the processes that it has started. */
void task_list_children(pid_t pid, pid_t tid, struct id_list *children);

#endif
