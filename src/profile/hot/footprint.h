/* What a few sampled addresses say about all the addresses of a memory access. */
#ifndef MB_PROFILE_HOT_FOOTPRINT_H
#define MB_PROFILE_HOT_FOOTPRINT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct address_sample {
    uint64_t address;
    int64_t moved;    /* since the thread's previous address sample of this access */
    uint32_t process; /* a serial number */

    uint32_t gap; /* the thread's samples since that previous address sample; 0 if there was none */
};

struct footprint {
    size_t addresses;     /* those used: the ones of the process that has most */
    double repeated;      /* the share whose line another address sample has too */
    uint64_t low, high;   /* the middle three quarters of them lie between these */
    uint64_t extent;      /* the memory that they cover, less any large holes */
    uint64_t bytes;       /* the working set of one thread */
    bool doubtful;        /* the repeats would also fit a much smaller working set */
    bool scans;           /* the addresses move steadily one way */
    double bytes_per_gap; /* how fast, between one sample of a thread and its next */
};

/* Reorders the address samples. */
struct footprint footprint_of(struct address_sample *addresses, size_t count);

#endif
