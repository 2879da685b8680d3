/* The arithmetic of the sampling schedule. */
#include "monitor/watch.h"

#include "base/clock.h"

#define BACKOFF_EVERY 1000
#define BACKOFF_LIMIT_NS (3600 * NS_PER_S)

uint64_t schedule_next(struct schedule *schedule, uint64_t now_ns)
{
    schedule->taken++;
    if (schedule->backoff && schedule->taken % BACKOFF_EVERY == 0 &&
        schedule->interval_ns < BACKOFF_LIMIT_NS) {
        schedule->interval_ns *= 2;
        if (schedule->interval_ns > BACKOFF_LIMIT_NS)
            schedule->interval_ns = BACKOFF_LIMIT_NS;
    }

    uint64_t interval = schedule->interval_ns, earliest = now_ns + interval / 2;
    schedule->due_ns += interval;
    if (schedule->due_ns < earliest)
        schedule->due_ns += (earliest - schedule->due_ns + interval - 1) / interval * interval;
    if (schedule->end_ns && schedule->due_ns + SCHEDULE_SHORTEST_NS > schedule->end_ns)
        return schedule->end_ns;
    return schedule->due_ns;
}
