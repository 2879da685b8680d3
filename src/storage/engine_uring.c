/* The io_uring engine: one system call submits a batch and collects what has come back. */
#include <errno.h>
#include <liburing.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "storage/engine.h"

/* The running kernel may know these although the headers of the build do not. */
#ifndef IORING_SETUP_COOP_TASKRUN
#define IORING_SETUP_COOP_TASKRUN (1U << 8)
#endif
#ifndef IORING_SETUP_SINGLE_ISSUER
#define IORING_SETUP_SINGLE_ISSUER (1U << 12)
#endif
#ifndef IORING_SETUP_DEFER_TASKRUN
#define IORING_SETUP_DEFER_TASKRUN (1U << 13)
#endif

/* Best first. With deferred task work a completion interrupts nobody: it waits to be collected. */
static const struct setup {
    unsigned flags;
    const char *name;
} setups[] = {
    {IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_COOP_TASKRUN,
     "single_issuer,defer_taskrun"},
    {IORING_SETUP_COOP_TASKRUN, "coop_taskrun"},
    {0, "plain"},
};

struct uring_queue {
    struct io_uring ring;
    bool fixed_buffers, fixed_files;
    int enter_fd; /* the ring's descriptor, or its registered index if enter_flags say so */
    unsigned enter_flags;
};

static const char *likely_cause(int error)
{
    if (error == ENOMEM)
        return "ulimit -l or ulimit -v may be too low";
    if (error == EPERM || error == EACCES || error == ENOSYS)
        return "a container's seccomp filter or the sysctl kernel.io_uring_disabled forbids it";
    return "the kernel may be too old";
}

static int start_ring(const struct queue *queue, struct io_uring *ring, const char **name)
{
    unsigned polling = (queue->settings.poll_device ? IORING_SETUP_IOPOLL : 0) |
                       (queue->settings.poll_submissions ? IORING_SETUP_SQPOLL : 0);
    int status = -EINVAL;
    for (size_t i = 0; i < COUNT_OF(setups) && status == -EINVAL; i++) {
        status = io_uring_queue_init(queue->depth, ring, setups[i].flags | polling);
        *name = setups[i].name;
    }
    /* Before Linux 5.11 a wait cannot have a time limit. */
    if (status == 0 && !(ring->features & IORING_FEAT_EXT_ARG)) {
        io_uring_queue_exit(ring);
        return -EOPNOTSUPP;
    }
    return status;
}

/* In a process with threads, the kernel takes a reference to a descriptor in each call, but not to
 * a registered ring. That needs Linux 5.18 and liburing 2.2. */
static bool register_ring(struct uring_queue *uring)
{
    uring->enter_fd = uring->ring.ring_fd;
    uring->enter_flags = IORING_ENTER_GETEVENTS;
#ifdef IORING_ENTER_REGISTERED_RING
    if (io_uring_register_ring_fd(&uring->ring) == 1) {
        uring->enter_fd = uring->ring.enter_ring_fd;
        uring->enter_flags |= IORING_ENTER_REGISTERED_RING;
        return true;
    }
#endif
    return false;
}

static int uring_open(struct queue *queue, struct error *err)
{
    struct uring_queue *uring = alloc_isolated(1, sizeof *uring);
    const char *setup = NULL;
    int status = start_ring(queue, &uring->ring, &setup);
    if (status < 0) {
        free(uring);
        errno = -status;
        if (errno == EMFILE || errno == ENFILE)
            return error_errno(err, ERR_MACHINE, "cannot set up io_uring");
        return error_set(err, ERR_MACHINE, "io_uring is not available (%s: %s)", strerror(-status),
                         likely_cause(-status));
    }
    /* Either may be denied, as registered buffers count against ulimit -l. It only costs speed. */
    struct iovec buffers = {queue->buffers, queue->buffer_bytes};
    uring->fixed_buffers = queue->buffers && !io_uring_register_buffers(&uring->ring, &buffers, 1);
    uring->fixed_files =
        queue->fd_count && !io_uring_register_files(&uring->ring, queue->fds, queue->fd_count);
    bool registered = register_ring(uring);
    snprintf(queue->features, sizeof queue->features, "%s%s%s%s", setup,
             uring->fixed_buffers ? ",fixed_buffers" : "", uring->fixed_files ? ",fixed_files" : "",
             registered ? ",registered_ring" : "");
    queue->state = uring;
    return 0;
}

static void uring_close(struct queue *queue)
{
    struct uring_queue *uring = queue->state;
    /* A ring is torn down in the background, and would hold the target open meanwhile. */
    if (uring->fixed_files)
        io_uring_unregister_files(&uring->ring);
    if (uring->fixed_buffers)
        io_uring_unregister_buffers(&uring->ring);
    io_uring_queue_exit(&uring->ring);
    free(uring);
}

static void prepare(const struct queue *queue, struct io_uring_sqe *entry,
                    struct io_request *request)
{
    static const int opcodes[2][2] = {
        [OP_READ] = {IORING_OP_READ, IORING_OP_READ_FIXED},
        [OP_WRITE] = {IORING_OP_WRITE, IORING_OP_WRITE_FIXED},
    };
    const struct uring_queue *uring = queue->state;
    int fd = uring->fixed_files ? (int)request->target : queue->fds[request->target];
    if (request->operation == OP_FLUSH)
        io_uring_prep_fsync(entry, fd,
                            queue->settings.sync == IO_SYNC_FSYNC ? 0 : IORING_FSYNC_DATASYNC);
    else
        io_uring_prep_rw(opcodes[request->operation][uring->fixed_buffers], entry, fd,
                         request->buffer, request->bytes, request->offset);
    if (request->operation == OP_WRITE)
        entry->rw_flags = engine_write_flags(queue);
    entry->flags = uring->fixed_files ? IOSQE_FIXED_FILE : 0;
    io_uring_sqe_set_data(entry, request);
}

/* liburing 2.1 has no call that submits and waits with a time limit, so this one enters itself. */
static int submit_and_wait(struct uring_queue *uring, uint64_t wait_ns)
{
    struct io_uring *ring = &uring->ring;
    if (ring->flags & IORING_SETUP_SQPOLL) {
        int status = io_uring_submit(ring);
        if (status < 0 || io_uring_cq_ready(ring))
            return status;
    } else {
        struct io_uring_sq *submissions = &ring->sq;
        unsigned mask = *submissions->kring_mask;
        for (; submissions->sqe_head != submissions->sqe_tail; submissions->sqe_head++)
            if (submissions->array) /* from liburing 2.5 on, a ring may do without it */
                submissions->array[submissions->sqe_head & mask] = submissions->sqe_head & mask;
        io_uring_smp_store_release(submissions->ktail, submissions->sqe_tail);
    }
    struct __kernel_timespec limit = {(long long)(wait_ns / NS_PER_S),
                                      (long long)(wait_ns % NS_PER_S)};
    struct io_uring_getevents_arg argument = {.ts = (uintptr_t)&limit};
    unsigned ready = io_uring_sq_ready(ring), flags = uring->enter_flags;
    /* Waiting for several would save wake-ups, but the first would be seen late, and its latency
     * would be that of the last. */
    long status = wait_ns ? syscall(SYS_io_uring_enter, uring->enter_fd, ready, 1,
                                    flags | IORING_ENTER_EXT_ARG, &argument, sizeof argument)
                          : syscall(SYS_io_uring_enter, uring->enter_fd, ready, 0, flags, NULL, 0L);
    return status < 0 ? -errno : 0;
}

static int uring_exchange(struct queue *queue, struct io_request **batch, unsigned count,
                          uint64_t wait_ns)
{
    struct io_uring *ring = &((struct uring_queue *)queue->state)->ring;
    for (unsigned i = 0; i < count; i++) {
        struct io_uring_sqe *entry;
        /* The kernel's polling thread may finish a request before it gives the entry back. */
        while (!(entry = io_uring_get_sqe(ring)))
            io_uring_sqring_wait(ring);
        prepare(queue, entry, batch[i]);
    }
    int status = submit_and_wait(queue->state, wait_ns);
    if (status < 0 && status != -ETIME && status != -EINTR && status != -EAGAIN)
        return status;

    unsigned head, done = 0;
    struct io_uring_cqe *completion;
    io_uring_for_each_cqe(ring, head, completion)
    {
        batch[done] = io_uring_cqe_get_data(completion);
        batch[done++]->outcome = completion->res;
    }
    io_uring_cq_advance(ring, done);
    return (int)done;
}

const struct engine uring_engine = {uring_open, uring_close, uring_exchange};
