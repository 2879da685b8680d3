/* The shared memory in which a program's regions are added up for mb stat and mb why. Each thread
 * takes records of its own, so threads share no cache line and need no lock. */
#ifndef MB_LIB_REGION_TABLE_H
#define MB_LIB_REGION_TABLE_H

#include <stdatomic.h>
#include <stdint.h>

#define REGION_VARIABLE "MB_REGIONS" /* holds the table's path */
/* A program may carry an older libmb than the mb that runs it, so a new layout needs a new tag. */
#define REGION_TAG UINT64_C(0x316e6f696765726d)
#define REGION_RECORDS 262144
#define REGION_NAME_BYTES 64
#define REGION_DEPTH 32

enum region_count {
    REGION_CPU_NS,
    REGION_FAULTS,
    REGION_SWITCHES,
    REGION_COUNTS
};

/* One name under one parent, on one thread. Links are indexes, and 0 is none. */
struct region_record {
    _Alignas(64) char name[REGION_NAME_BYTES];
    uint32_t parent, first_child, next_sibling;
    uint64_t calls, ns;
    uint64_t start_ns; /* 0 unless the thread is in the region */
    /* Reading the counts takes system calls, so it is given up once a region proves short. */
    uint64_t counted_calls, counts[REGION_COUNTS], counts_at_start[REGION_COUNTS];
};

struct region_table {
    uint64_t tag;
    _Atomic uint64_t taken;     /* the index of the last record that was asked for */
    _Atomic uint64_t dropped;   /* calls for which there was no record */
    _Atomic uint64_t unmatched; /* ends that did not name the innermost open region */
    char first_unmatched[REGION_NAME_BYTES];
    struct region_record records[REGION_RECORDS];
};

#endif
