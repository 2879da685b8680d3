/* The warning for a run that was stopped and continued, which every measuring command gives. */
#ifndef MB_RESULT_SUSPENSION_H
#define MB_RESULT_SUSPENSION_H

#include "base/interrupt.h"
#include "result/result.h"

/* `since_ns` is the clock_ns at which the measurement began. */
static inline void warn_if_suspended(struct result *result, uint64_t since_ns)
{
    if (suspended_since(since_ns))
        result_warn(result, "suspended",
                    "the run was stopped and continued (Ctrl-Z or SIGSTOP), and its times may "
                    "include the pause; run it again");
}

#endif
