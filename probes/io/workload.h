/* One run of a session: its settings, with every default resolved and every check passed.
 */
#ifndef MB_PROBES_IO_WORKLOAD_H
#define MB_PROBES_IO_WORKLOAD_H

#include "probes/io/jobs.h"
#include "probes/io/session.h"

/* The places in a target's range at which an I/O may start: its whole blocks, unless the settings
 * align I/Os in another way. */
struct block_range {
    uint64_t first_byte, blocks;
    uint64_t bytes;  /* from first_byte to the end of the range */
    uint64_t stride; /* of the seek patterns */
};

struct workload {
    struct io_settings asked;    /* what names the result */
    struct io_settings settings; /* what runs */
    struct io_session *session;
    /* NULL for a single load, whose threads share out its targets. The threads of a job are its
     * copies: each has its own part of the session's targets, and goes through them alone. */
    const struct io_job *job;
    size_t thread_targets;     /* how many targets one thread uses */
    struct block_range *spans; /* one for each target */
    uint64_t total_blocks;
    uint64_t step_bytes;    /* from one place of a span to the next */
    uint64_t buffer_bytes;  /* for one request, in whole pages */
    unsigned spare_buffers; /* of each thread, beyond one for each I/O in flight */
    uint64_t spare_bytes;   /* of the writes that they are for */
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

/* For advice: the option of mb io, or for a job, what a job file has in its place. */
const char *workload_option(const struct workload *workload, const char *option);

static inline bool workload_changes_targets(const struct workload *workload)
{
    return workload->writes && workload->settings.engine != IO_ENGINE_NULL;
}

static inline size_t workload_first_target(const struct workload *workload, unsigned thread)
{
    return workload->job ? thread * workload->thread_targets : 0;
}

/* How much a thread moves before it ends, in whole smallest blocks; UINT64_MAX without a limit. */
uint64_t workload_byte_quota(const struct workload *workload, unsigned thread);

/* The bytes of all buffers of one thread. */
static inline uint64_t workload_thread_bytes(const struct workload *workload)
{
    return workload->buffer_bytes * (workload->settings.depth + workload->spare_buffers);
}

/* Sets up a spec with the workload's name, params and length. */
void workload_describe(const struct workload *workload, const struct probe *probe,
                       const void *config, const struct run_options *options, struct spec *spec);

/* Appends a result that has only that name and those params, for a run that is not made. */
void workload_add_plan(struct bench *bench, const struct probe *probe,
                       const struct run_options *options, const struct workload *workload);

/* Sets the workload's fields about buffers, once its engine is chosen. `pages` is what the user
 * asked for. Refuses buffers that do not fit in memory. */
int buffers_plan(struct workload *workload, enum pages pages, struct error *err);
/* Plans them again, for workloads that run at the same time. */
int buffers_plan_together(struct workload *workloads, size_t count, enum pages pages,
                          struct error *err);

#endif
