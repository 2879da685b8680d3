/* One run of a session: its settings, with every default resolved and every check passed.
 */
#ifndef MB_PROBES_IO_WORKLOAD_H
#define MB_PROBES_IO_WORKLOAD_H

#include "probes/io/session.h"

/* The whole blocks within a target's range. */
struct block_range {
    uint64_t first_byte, blocks;
    uint64_t stride; /* of the seek patterns */
};

struct workload {
    struct io_settings asked;    /* what names the result */
    struct io_settings settings; /* what runs */
    struct io_session *session;
    struct block_range *spans; /* one for each target */
    uint64_t total_blocks;
    uint64_t buffer_bytes;  /* for one request, in whole pages */
    unsigned spare_buffers; /* of each thread, beyond one for each I/O in flight */
    bool locks_buffers;     /* those of all threads fit under ulimit -l */
    enum pages pages;       /* of the buffers */
    unsigned threads;
    uint64_t seed;
    double start_share; /* how far into each span a sequential pattern begins, 0 to 1 */
    char *fallback_reason;
    bool reads, writes; /* what the pattern asks for, though the null engine does neither */

    /* Where it stands on a sweep's curve; `curve` is NULL otherwise. */
    const struct sweep_curve *curve;
    uint64_t axis_value;
};

/* `number` sets apart the random offsets of workloads on one session: the second would otherwise
 * find the blocks of the first in a cache. Free the workload whether or not this fails. */
int workload_resolve(struct workload *workload, struct io_session *session,
                     const struct run_options *options, unsigned number, struct error *err);
void workload_free(struct workload *workload);

static inline bool workload_changes_targets(const struct workload *workload)
{
    return workload->writes && workload->settings.engine != IO_ENGINE_NULL;
}

/* The bytes of all buffers of one thread. */
static inline uint64_t workload_thread_bytes(const struct workload *workload)
{
    return workload->buffer_bytes * (workload->settings.depth + workload->spare_buffers);
}

/* Sets up a spec with the workload's name, params and length. */
void workload_describe(const struct workload *workload, const struct probe *probe,
                       const void *config, const struct run_options *options, struct spec *spec);

/* Sets the workload's fields about buffers, once its engine is chosen. `pages` is what the user
 * asked for. Refuses buffers that do not fit in memory. */
int buffers_plan(struct workload *workload, enum pages pages, struct error *err);

#endif
