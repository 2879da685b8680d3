/* Engines: the ways of handing I/O to the kernel. */
#ifndef MB_PROBES_IO_ENGINE_H
#define MB_PROBES_IO_ENGINE_H

#include "probes/io/io.h"
#include "probes/io/request.h"

/* One thread's connection to an engine. */
struct queue {
    const struct io_settings *settings;
    unsigned depth;
    const int *fds; /* one for each target */
    unsigned fd_count;
    struct request *requests; /* `depth` of them */
    void *buffers;            /* the memory of all their buffers; NULL if it may not be locked */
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
    int (*exchange)(struct queue *, struct request **batch, unsigned count, uint64_t wait_ns);
    /* Only where the engine has no queue: does one request, and gives its outcome. */
    int32_t (*perform)(const struct queue *, const struct request *);
};

extern const struct engine sync_engine, libaio_engine, uring_engine, null_engine;

const struct engine *engine_of(enum io_engine engine);

/* Finds the engine that works here for these settings. One that was asked for by name works or
 * fails. If the default had to give way, *fallback_reason says why, for the caller to free. */
int engine_choose(const struct io_settings *settings, enum io_engine *chosen,
                  char **fallback_reason, struct error *err);

/* The flags of pwritev2, and of its asynchronous kin, for each write. */
int engine_write_flags(const struct queue *queue);

#endif
