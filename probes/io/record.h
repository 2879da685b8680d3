/* The counts and latency histograms of a run, in memory that does not grow with its length. */
#ifndef MB_PROBES_IO_RECORD_H
#define MB_PROBES_IO_RECORD_H

#include <pthread.h>
#include <stddef.h>

#include "base/error.h"
#include "base/histogram.h"
#include "probes/io/usage.h"
#include "storage/engine.h"

/* The first three are the operations themselves. */
enum timing {
    TIMING_READ = OP_READ,
    TIMING_WRITE = OP_WRITE,
    TIMING_FLUSH = OP_FLUSH,
    TIMING_COMMIT, /* a write, until it is durable */
    TIMING_COUNT
};

/* The I/Os that completed within one second. */
struct second {
    uint64_t ios, bytes[2]; /* by OP_READ and OP_WRITE */
    uint64_t latency_sum_ns, latency_max_ns;
};

/* One thread's part of a run, or the sum of all. */
struct record {
    uint64_t start_ns, end_ns;
    uint64_t bytes[2];
    uint64_t process_cpu_at_start_ns, process_cpu_at_end_ns;
    struct thread_load load; /* in a sum, the highest shares and all of the CPU time */
    uint64_t zero_checks, zero_blocks;
    uint64_t exchanges, emptying_exchanges; /* the latter left nothing in flight */
    uint64_t restarts, restart_ns;          /* of a file that grows: how often it was emptied */
    uint64_t end_sync_ns;                   /* in a sum, the longest */
    struct thread_io charged;               /* only for a job that runs beside others */
    /* These, up to the timings, outlast a warm-up. */
    uint64_t failed_ios, bad_blocks, verified_blocks;
    struct error first_error;
    uint64_t first_start_ns, bytes_ever[2];
    struct thread_io charged_ever;
    struct histogram timings[TIMING_COUNT];
};

void record_merge(struct record *into, const struct record *from);

/* The seconds of a run, which all threads add to, each once a second. When the items run out, each
 * two neighbours become one. */
struct seconds {
    struct second *items;
    size_t capacity;
    size_t width;          /* the seconds in each item */
    pthread_rwlock_t lock; /* shared, except to merge neighbours */
};

void seconds_open(struct seconds *seconds, size_t capacity);
void seconds_close(struct seconds *seconds);
void seconds_add(struct seconds *seconds, size_t index, const struct second *second);
void second_merge(struct second *sum, const struct second *second);

#endif
