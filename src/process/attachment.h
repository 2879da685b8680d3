/* Counters on every thread of a process that something else started. */
#ifndef MB_PROCESS_ATTACHMENT_H
#define MB_PROCESS_ATTACHMENT_H

#include <stdint.h>
#include <sys/types.h>

#include "counters/counters.h"

struct attachment {
    pid_t pid;
    /* As of the last look: CPU time since the start, with that of the children that it has waited
     * for, and the peak memory of its whole life. Negative when unknown. */
    double user_s, sys_s, peak_bytes;

    uint64_t born, first_user_ticks, first_sys_ticks;
    struct counter_set **sets;
    size_t set_count;
};

/* The name that ps shows. Refuses a number that is no process. */
int attachment_name(pid_t pid, char *name, size_t size, struct error *err);

/* Free it even if this fails. */
int attachment_start(struct attachment *attachment, const struct counter_plan *plan, pid_t pid,
                     struct error *err);
/* Brings the times up to date, since they vanish with the process. False once it has ended. */
bool attachment_look(struct attachment *attachment);
void attachment_stop(struct attachment *attachment, struct counter_totals *into);
void attachment_free(struct attachment *attachment);

#endif
