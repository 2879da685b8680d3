/* The engines that need no queue: plain system calls, and none at all. */
#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#include "storage/engine.h"

static ssize_t call_kernel(const struct queue *queue, const struct io_request *request)
{
    int fd = queue->fds[request->target];
    off_t offset = (off_t)request->offset;
    if (request->operation == OP_READ)
        return pread(fd, request->buffer, request->bytes, offset);
    if (request->operation == OP_FLUSH)
        return queue->settings.sync == IO_SYNC_FSYNC ? fsync(fd) : fdatasync(fd);
    int flags = engine_write_flags(queue);
    if (flags)
        return pwritev2(fd, &(struct iovec){request->buffer, request->bytes}, 1, offset, flags);
    return pwrite(fd, request->buffer, request->bytes, offset);
}

static int32_t sync_perform(const struct queue *queue, const struct io_request *request)
{
    ssize_t moved = call_kernel(queue, request);
    return moved < 0 ? -errno : (int32_t)moved;
}

static int32_t null_perform(const struct queue *queue, const struct io_request *request)
{
    return (int32_t)request->bytes;
}

static int sync_exchange(struct queue *queue, struct io_request **batch, unsigned count,
                         uint64_t wait_ns)
{
    for (unsigned i = 0; i < count; i++)
        batch[i]->outcome = sync_perform(queue, batch[i]);
    return (int)count;
}

static int null_exchange(struct queue *queue, struct io_request **batch, unsigned count,
                         uint64_t wait_ns)
{
    for (unsigned i = 0; i < count; i++)
        batch[i]->outcome = null_perform(queue, batch[i]);
    return (int)count;
}

const struct engine sync_engine = {.exchange = sync_exchange, .perform = sync_perform};
const struct engine null_engine = {.exchange = null_exchange, .perform = null_perform};
