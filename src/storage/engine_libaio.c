/* The engine on Linux's native asynchronous I/O. It is asynchronous only with O_DIRECT. */
#include <errno.h>
#include <libaio.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "storage/engine.h"

struct aio_queue {
    io_context_t context;
    struct iocb *blocks, **submissions;
    struct io_event *events;
};

static int libaio_open(struct queue *queue, struct error *err)
{
    io_context_t context = NULL;
    int status = io_setup((int)queue->depth, &context);
    if (status < 0)
        return error_set(err, ERR_MACHINE, "libaio is not available (%s: %s)", strerror(-status),
                         status == -EAGAIN ? "the sysctl fs.aio-max-nr is used up"
                                           : "a seccomp filter or the kernel's build forbids it");
    struct aio_queue *aio = alloc_isolated(1, sizeof *aio);
    aio->context = context;
    aio->blocks = alloc_isolated(queue->depth, sizeof *aio->blocks);
    aio->submissions = alloc_isolated(queue->depth, sizeof(struct iocb *));
    aio->events = alloc_isolated(queue->depth, sizeof *aio->events);
    queue->state = aio;
    return 0;
}

static void libaio_close(struct queue *queue)
{
    struct aio_queue *aio = queue->state;
    io_destroy(aio->context);
    free(aio->blocks);
    free(aio->submissions);
    free(aio->events);
    free(aio);
}

static struct iocb *prepare(const struct queue *queue, struct io_request *request)
{
    const struct aio_queue *aio = queue->state;
    struct iocb *block = &aio->blocks[request - queue->requests];
    int fd = queue->fds[request->target];
    if (request->operation == OP_READ) {
        io_prep_pread(block, fd, request->buffer, request->bytes, (long long)request->offset);
    } else if (request->operation == OP_WRITE) {
        io_prep_pwrite(block, fd, request->buffer, request->bytes, (long long)request->offset);
        block->aio_rw_flags = engine_write_flags(queue);
    } else if (queue->settings.sync == IO_SYNC_FSYNC) {
        io_prep_fsync(block, fd);
    } else {
        io_prep_fdsync(block, fd);
    }
    block->data = request;
    return block;
}

static int libaio_exchange(struct queue *queue, struct io_request **batch, unsigned count,
                           uint64_t wait_ns)
{
    struct aio_queue *aio = queue->state;
    for (unsigned i = 0; i < count; i++)
        aio->submissions[i] = prepare(queue, batch[i]);

    int done = 0;
    for (unsigned sent = 0; sent < count;) {
        int taken = io_submit(aio->context, count - sent, aio->submissions + sent);
        if (taken > 0) {
            sent += taken;
        } else { /* the error is the first request's own */
            batch[done] = aio->submissions[sent++]->data;
            batch[done++]->outcome = taken < 0 ? taken : -EAGAIN;
        }
    }
    if (done)
        return done;

    struct timespec limit = clock_timespec(wait_ns);
    done = io_getevents(aio->context, 1, queue->depth, aio->events, &limit);
    for (int i = 0; i < done; i++) {
        batch[i] = aio->events[i].data;
        batch[i]->outcome = (int32_t)aio->events[i].res;
    }
    return done == -EINTR ? 0 : done;
}

const struct engine libaio_engine = {libaio_open, libaio_close, libaio_exchange};
