/* Engines: the ways of handing I/O to Linux. */
#ifndef MB_STORAGE_ENGINE_H
#define MB_STORAGE_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum io_engine {
    IO_ENGINE_AUTO, /* io_uring, or what is allowed in its place */
    IO_ENGINE_SYNC,
    IO_ENGINE_LIBAIO,
    IO_ENGINE_URING,
    IO_ENGINE_NULL,
};
extern const char *const io_engine_names[]; /* ends with NULL */

/* How each write is made durable before it counts as done. */
enum io_sync {
    IO_SYNC_NONE,
    IO_SYNC_FSYNC,
    IO_SYNC_FDATASYNC,
    IO_SYNC_DSYNC, /* as with O_DSYNC */
    IO_SYNC_SYNC,  /* as with O_SYNC */
};

struct engine_settings {
    enum io_engine engine;
    unsigned depth;
    enum io_sync sync;
    bool poll_device, poll_submissions;
    bool depth_varies; /* so the engine must be able to queue, even if `depth` is 1 */
};

enum io_operation {
    OP_READ,
    OP_WRITE,
    OP_FLUSH, /* the fsync or fdatasync that follows a write, in the same request */
};

/* One I/O, on its way to an engine and back. */
struct io_request {
    uint64_t offset;
    uint32_t bytes;
    uint32_t target;
    enum io_operation operation;
    int32_t outcome; /* the bytes moved, or -errno */
    char *buffer;
    /* Latency counts from due_ns, which is issued_ns unless a schedule says otherwise. */
    uint64_t due_ns, issued_ns;
    uint64_t written_ns; /* when the write before a flush came back */
};

/* One thread's connection to an engine. */
struct queue {
    struct engine_settings settings;
    unsigned depth;
    const int *fds; /* one for each target */
    unsigned fd_count;
    struct io_request *requests; /* `depth` of them */
    void *buffers;               /* the memory of all their buffers; NULL if it may not be locked */
    size_t buffer_bytes;

    void *state;       /* the engine's own */
    char features[96]; /* set by open: the fast paths that the kernel granted */
};

struct engine {
    /* Both are optional. open runs on the thread that will use the queue, and cleans up after its
     * own failure. */
    int (*open)(struct queue *, struct error *);
    void (*close)(struct queue *);
    /* Submits the first `count` of `batch`, waits up to `wait_ns` for a request to come back, and
     * puts all that have into `batch`. Returns how many, or -errno if the engine itself failed. */
    int (*exchange)(struct queue *, struct io_request **batch, unsigned count, uint64_t wait_ns);
    /* Only where the engine has no queue: does one request, and gives its outcome. */
    int32_t (*perform)(const struct queue *, const struct io_request *);
};

extern const struct engine sync_engine, libaio_engine, uring_engine, null_engine;

const struct engine *engine_of(enum io_engine engine);

/* Finds the engine that works here for these settings. One that was asked for by name works or
 * fails. If the default had to give way, *fallback_reason says why, for the caller to free. */
int engine_choose(struct engine_settings settings, enum io_engine *chosen, char **fallback_reason,
                  struct error *err);

/* The flags of pwritev2, and of its asynchronous kin, for each write. */
int engine_write_flags(const struct queue *queue);

#endif
