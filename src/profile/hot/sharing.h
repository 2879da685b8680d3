/* Finds cache lines that threads on different CPUs use at the same time, while one of them writes.
 */
#ifndef MB_PROFILE_HOT_SHARING_H
#define MB_PROFILE_HOT_SHARING_H

#include <stdbool.h>
#include <stdint.h>

struct touch {
    uint64_t memory, address; /* the process, or for shared memory the file and the offset in it */
    uint64_t time_ns;
    int32_t tid;
    uint32_t cpu;
    uint8_t bytes;
    bool writes;
};

/* How many address samples found that another thread had used their line, at the same address or
 * only at other ones. Readers alone do not count: they share a line for free. */
struct meetings {
    uint64_t same_address, other_address;
};

/* What one access's address samples met on their lines. */
struct contention {
    struct meetings simultaneous, recent; /* with a thread on another CPU; the second has both */
    uint64_t on_one_cpu;                  /* only with threads that took turns on its CPU */
    uint64_t alone;                       /* only with its own thread */
    unsigned threads;                     /* the most on one line */
    uint64_t distance;                    /* between two threads' addresses on a line */
};

static inline uint64_t meetings_total(struct meetings meetings)
{
    return meetings.same_address + meetings.other_address;
}

/* The latest touches of recently sampled lines, in a fixed space. */
struct recent_lines;
struct recent_lines *recent_lines_new(uint64_t period_ns);
void recent_lines_touch(struct recent_lines *recent, const struct touch *touch,
                        struct contention *contention);
/* A thread that has ended shares no line with those that come after it. */
void recent_lines_forget(struct recent_lines *recent, int32_t tid);

#endif
