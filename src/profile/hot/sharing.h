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

/* What one access's sightings met on their lines. */
struct contention {
    uint64_t same_address, other_address; /* another thread, at the same time */
    uint64_t earlier_other, earlier_own;  /* another thread or only this one, some time before */
    unsigned threads;                     /* the most on one line */
    uint64_t distance;                    /* between two threads' addresses on a line */
};

/* The latest touches of recently sampled lines, in a fixed space. */
struct recent_lines;
struct recent_lines *recent_lines_new(uint64_t period_ns);
void recent_lines_touch(struct recent_lines *recent, const struct touch *touch,
                        struct contention *contention);

#endif
