/* What the kernel says that a run used: the witness against which its figures are checked. */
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

struct storage_usage storage_usage_now(const struct io_session *session);
struct storage_usage storage_usage_since(const struct io_session *session,
                                         const struct storage_usage *then);

/* CPU time of all threads, which include io_uring's helpers in the kernel. */
uint64_t process_cpu_ns(void);

/* Of the calling thread. */
struct thread_clocks {
    uint64_t wall_ns, cpu_ns, queued_ns, sleeps;
};
struct thread_load {
    double busy_share;   /* of the time in which it either ran or slept, that in which it ran */
    double queued_share; /* of all the time, that in which others had its CPU */
};
struct thread_clocks thread_clocks_now(void);
struct thread_load thread_load_since(const struct thread_clocks *then);

#endif
