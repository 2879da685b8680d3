#include "profile/hot/sharing.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/random.h"
#include "profile/hot/footprint.h"

enum {
    LINE_SLOTS = 2048,
    TOUCHES_A_LINE = 8,
    SIMULTANEOUS_PERIODS = 16,
    RECENT_PERIODS = 512,
};

struct recent_lines {
    uint64_t period_ns;
    struct touch touches[LINE_SLOTS][TOUCHES_A_LINE];
};

struct recent_lines *recent_lines_new(uint64_t period_ns)
{
    struct recent_lines *recent = alloc_zeroed(1, sizeof(*recent));
    recent->period_ns = period_ns;
    return recent;
}

static bool overlap(const struct touch *a, const struct touch *b)
{
    return a->address < b->address + b->bytes && b->address < a->address + a->bytes;
}

static uint64_t apart(uint64_t a, uint64_t b)
{
    return larger(a, b) - smaller(a, b);
}

void recent_lines_touch(struct recent_lines *recent, const struct touch *touch,
                        struct contention *contention)
{
    uint64_t line = touch->address / LINE_BYTES;
    struct touch *slots = recent->touches[mix64(line + mix64(touch->memory)) % LINE_SLOTS];
    struct touch *replaced = NULL, *oldest = slots;
    bool same = false, other = false, earlier_other = false, earlier_own = false;
    unsigned threads = 1;
    for (struct touch *old = slots; old < slots + TOUCHES_A_LINE; old++) {
        uint64_t periods = apart(touch->time_ns, old->time_ns) / recent->period_ns;
        if (old->time_ns < oldest->time_ns)
            oldest = old;
        if (!old->bytes || old->memory != touch->memory || old->address / LINE_BYTES != line ||
            periods > RECENT_PERIODS)
            continue;
        if (old->tid == touch->tid) {
            earlier_own = true;
            if (old->address == touch->address && old->writes == touch->writes)
                replaced = old;
            continue;
        }
        /* Threads that take turns on one CPU share its cache, and readers share a line for free. */
        if (old->cpu == touch->cpu || (!old->writes && !touch->writes))
            continue;
        earlier_other = true;
        if (periods > SIMULTANEOUS_PERIODS)
            continue;
        const struct touch *first = slots;
        while (first->tid != old->tid)
            first++;
        threads += first == old;
        if (overlap(old, touch)) {
            same = true;
        } else {
            other = true;
            contention->distance = apart(old->address, touch->address);
        }
    }
    *(replaced ? replaced : oldest) = *touch;
    contention->same_address += same;
    contention->other_address += other && !same;
    contention->earlier_other += earlier_other;
    contention->earlier_own += earlier_own && !earlier_other;
    if (same || other)
        contention->threads = (unsigned)larger(contention->threads, larger(threads, 2));
}
