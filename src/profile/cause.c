#include "profile/cause.h"

#include <string.h>

const struct cause_words cause_words[CAUSE_COUNT] = {
    [CAUSE_UNKNOWN] = {"unknown", "unknown", "The cause is unknown"},
    [CAUSE_MEMORY_LATENCY] = {"memory_latency", "memory latency", "Bound by memory latency"},
    [CAUSE_MEMORY_BANDWIDTH] = {"memory_bandwidth", "memory bandwidth",
                                "Bound by memory bandwidth"},
    [CAUSE_COMPUTE] = {"compute", "the core itself", "Bound by the core itself"},
    [CAUSE_FALSE_SHARING] = {"false_sharing", "false sharing", "Bound by false sharing"},
    [CAUSE_TRUE_SHARING] = {"true_sharing", "true sharing", "Bound by writes to shared data"},
    [CAUSE_PAGE_FAULTS] = {"page_faults", "page faults", "Bound by page faults"},
    [CAUSE_SYSTEM_CALLS] = {"system_calls", "system calls", "Bound by system calls"},
    [CAUSE_LOCK_WAIT] = {"lock_wait", "waiting for a lock", "Waiting for a lock"},
    [CAUSE_STORAGE_WAIT] = {"storage_wait", "waiting for storage", "Waiting for storage"},
    [CAUSE_PEER_WAIT] = {"peer_wait", "waiting for a peer", "Waiting for a peer"},
    [CAUSE_SLEEP] = {"sleep", "sleeping", "Sleeping on a timer"},
    [CAUSE_CPU_QUEUE] = {"cpu_queue", "waiting for a CPU", "Waiting for a free CPU"},
    [CAUSE_THROTTLED] = {"throttled", "throttled by a quota", "Throttled by a CPU quota"},
    [CAUSE_STEAL] = {"steal", "stolen by the host", "Losing CPU time to the host"},
    [CAUSE_IDLE] = {"idle", "idle", "Idle"},
};

enum cause cause_of_code(const char *code)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        if (strcmp(cause_words[cause].code, code) == 0)
            return cause;
    return CAUSE_UNKNOWN;
}
