/* The kernel's own accounts of a run's I/O and CPU time, against which its figures are checked. */
#ifndef MB_PROBES_IO_USAGE_H
#define MB_PROBES_IO_USAGE_H

#include "probes/io/session.h"

struct storage_usage {
    /* The disks under the targets, each counted once; known if every target has one. */
    bool disks_known;
    struct disk_activity disks;
    /* What this process sent to the block layer. It sees through overlayfs and btrfs. */
    bool own_known;
    uint64_t own_read_bytes, own_written_bytes;
};

/* The calling thread's part of own_read_bytes and own_written_bytes, by OP_READ and OP_WRITE. It
 * lacks what io_uring's helper threads did for it. */
struct thread_io {
    uint64_t bytes[2];
};
struct thread_io thread_io_now(void);

struct storage_usage storage_usage_now(const struct io_session *session);
struct storage_usage storage_usage_since(const struct io_session *session,
                                         const struct storage_usage *then);

/* CPU time of all threads, which include io_uring's helpers in the kernel. */
uint64_t process_cpu_ns(void);

/* The calling thread's clocks, and how often it has slept. */
struct thread_clocks {
    uint64_t wall_ns, cpu_ns, queued_ns, sleeps;
};
struct thread_load {
    double busy_share;   /* running time / (running + sleeping time) */
    double queued_share; /* time spent waiting for its CPU / elapsed time */
    uint64_t cpu_ns;
};
struct thread_clocks thread_clocks_now(void);
struct thread_load thread_load_since(const struct thread_clocks *then);

#endif
