/* The records that perf_event writes for the profiler, and how to read them. */
#ifndef MB_PROFILE_RECORDS_H
#define MB_PROFILE_RECORDS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "profile/registers.h"
#include "profile/symbols.h"

#define RECORD_SAMPLE_TYPE                                                                         \
    (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |    \
     PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* The start of every sample. A sample that is cut to this much still counts, but has no stack. */
struct sample_head {
    struct perf_event_header header;
    uint64_t ip;
    uint32_t pid, tid;
    uint64_t time_ns;
    uint64_t fault_address; /* 0 in a timer's sample */
    uint32_t cpu, reserved;
};

/* The end of every other record. */
struct record_trailer {
    uint32_t pid, tid;
    uint64_t time_ns;
    uint32_t cpu, reserved;
};

struct task_record { /* PERF_RECORD_FORK and PERF_RECORD_EXIT */
    struct perf_event_header header;
    uint32_t pid, parent_pid, tid, parent_tid;
};

struct comm_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

struct mmap2_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t start, length, offset;
    uint32_t major, minor;
    uint64_t inode, generation;
    uint32_t protection, flags;
    char path[];
};

struct lost_record {
    struct perf_event_header header;
    uint64_t id, count;
};

static inline const struct record_trailer *record_trailer(const struct perf_event_header *record)
{
    return (const struct record_trailer *)((const char *)record + record->size) - 1;
}

/* What follows the head of a sample. It points into the record. */
struct sample_body {
    const uint64_t *kernel_frames; /* the innermost first */
    size_t kernel_frame_count;
    bool has_registers; /* a kernel thread has none */
    struct registers registers;
    const void *stack;
    size_t stack_bytes;
};

/* False for a sample that was cut to its head. */
bool sample_read_body(const struct sample_head *sample, struct sample_body *body);

#endif
