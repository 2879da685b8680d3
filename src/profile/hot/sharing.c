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

static void count_one(struct meetings *total, struct meetings found)
{
    total->same_address += found.same_address > 0;
    total->other_address += found.other_address && !found.same_address;
}

void recent_lines_touch(struct recent_lines *recent, const struct touch *touch,
                        struct contention *contention)
{
    uint64_t line = touch->address / LINE_BYTES;
    struct touch *slots = recent->touches[mix64(line + mix64(touch->memory)) % LINE_SLOTS];
    struct touch *replaced = NULL, *oldest = slots;
    struct contention found = {.threads = 1};
    for (struct touch *old = slots; old < slots + TOUCHES_A_LINE; old++) {
        uint64_t periods = apart(touch->time_ns, old->time_ns) / recent->period_ns;
        if (old->time_ns < oldest->time_ns)
            oldest = old;
        if (!old->bytes || old->memory != touch->memory || old->address / LINE_BYTES != line ||
            periods > RECENT_PERIODS)
            continue;
        if (old->tid == touch->tid) {
            found.alone++;
            if (old->address == touch->address && old->writes == touch->writes)
                replaced = old;
            continue;
        }
        if (!old->writes && !touch->writes)
            continue;
        if (old->cpu == touch->cpu) {
            found.on_one_cpu++;
            continue;
        }
        const struct touch *first = slots;
        while (first->tid != old->tid)
            first++;
        found.threads += first == old;
        struct meetings meeting = {overlap(old, touch), !overlap(old, touch)};
        count_one(&found.recent, meeting);
        if (periods <= SIMULTANEOUS_PERIODS)
            count_one(&found.simultaneous, meeting);
        if (meeting.other_address)
            contention->distance = apart(old->address, touch->address);
    }
    *(replaced ? replaced : oldest) = *touch;
    count_one(&contention->simultaneous, found.simultaneous);
    count_one(&contention->recent, found.recent);
    if (meetings_total(found.recent))
        contention->threads = (unsigned)larger(contention->threads, larger(found.threads, 2));
    else if (found.on_one_cpu)
        contention->on_one_cpu++;
    else if (found.alone)
        contention->alone++;
}

void recent_lines_forget(struct recent_lines *recent, int32_t tid)
{
    for (size_t slot = 0; slot < LINE_SLOTS; slot++)
        for (size_t i = 0; i < TOUCHES_A_LINE; i++)
            if (recent->touches[slot][i].tid == tid)
                recent->touches[slot][i] = (struct touch){0};
}
