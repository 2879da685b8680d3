/* Gives a stream all that it will need, so that no I/O waits for an allocation or a page fault. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "probes/io/content.h"
#include "probes/io/settings.h"
#include "probes/io/stream.h"

/* A device that has run dry waits for the next batch, so that one is kept short. Buffered I/O often
 * completes as it is submitted, and an empty queue then says nothing about the device. */
#define FIRST_DIRECT_BATCH 2
#define SMALLEST_BATCH 4
#define LARGEST_BATCH 32

/* The kernel holds a batch back until all of it is prepared. With the whole depth in one batch, the
 * device and this thread would take turns, each idle while the other works. */
static unsigned batch_limit(unsigned depth)
{
    return smaller(larger(depth / 2, SMALLEST_BATCH), LARGEST_BATCH);
}

static int open_targets(struct stream *stream, struct error *err)
{
    const struct workload *workload = stream->run->workload;
    size_t count = workload->thread_targets;
    bool writes = workload->writes && !stream->run->reads_back;
    int advice = stream->settings->pattern == IO_SEQ      ? POSIX_FADV_SEQUENTIAL
                 : stream->settings->pattern == IO_REPLAY ? POSIX_FADV_NORMAL
                                                          : POSIX_FADV_RANDOM;
    stream->fds = alloc_isolated(count, sizeof *stream->fds);
    stream->watches = alloc_isolated(count, sizeof *stream->watches);
    stream->queue.fds = stream->fds;
    for (size_t i = 0; stream->settings->engine != IO_ENGINE_NULL && i < count; i++) {
        int fd = target_reopen(&stream->targets[i], writes, stream->settings->direct, err);
        if (fd < 0)
            return -1;
        stream->fds[stream->queue.fd_count++] = fd;
        posix_fadvise(fd, 0, 0, advice);
    }
    return 0;
}

static int make_requests(struct stream *stream, struct error *err)
{
    const struct workload *workload = stream->run->workload;
    const struct worker *w = stream->worker;
    struct queue *queue = &stream->queue;
    struct region_request memory = {.bytes = workload_thread_bytes(workload),
                                    .pages = workload->pages,
                                    .nodes = &w->binding->nodes};
    if (region_alloc(&stream->buffers, memory, err) < 0)
        return -1;
    char *buffers = stream->buffers.base;
    queue->buffers = workload->locks_buffers ? buffers : NULL;
    queue->buffer_bytes = memory.bytes;
    random_data_fill(&stream->data, buffers, memory.bytes);
    stream->spare_count = stream->spares_filled = workload->spare_buffers;
    stream->spares = alloc_isolated(stream->spare_count + 1, sizeof *stream->spares);
    for (unsigned i = 0; i < stream->spare_count; i++)
        stream->spares[i] = buffers + (queue->depth + i) * workload->buffer_bytes;

    queue->requests = alloc_isolated(queue->depth, sizeof *queue->requests);
    stream->idle = alloc_isolated(queue->depth, sizeof(struct io_request *));
    stream->batch = alloc_isolated(queue->depth, sizeof(struct io_request *));
    for (unsigned i = 0; i < queue->depth; i++) {
        queue->requests[i].buffer = buffers + i * workload->buffer_bytes;
        stream->idle[stream->idle_count++] = &queue->requests[i];
    }
    return 0;
}

static void open_logs(struct stream *stream)
{
    struct io_session *session = stream->run->workload->session;
    stream->io_log = log_writer_on(&session->io_log);
    stream->queue_log = log_writer_on(&session->queue_log);
    stream->thread_id = gettid();
    stream->log_names = alloc_zeroed(stream->walk.target_count + 1, sizeof *stream->log_names);
    for (size_t i = 0; i < stream->walk.target_count; i++)
        stream->log_names[i] = text_printable(stream->targets[i].path);
}

int stream_open(struct stream *stream, struct io_run *run, struct worker *w, struct error *err)
{
    const struct workload *workload = run->workload;
    const struct io_settings *settings = &workload->settings;
    stream->run = run;
    stream->worker = w;
    stream->settings = settings;
    stream->targets = workload->session->targets + workload_first_target(workload, w->index);
    stream->queue.settings = io_engine_settings(settings);
    stream->queue.depth = settings->depth;
    stream->batch_limit = batch_limit(settings->depth);
    stream->first_batch = settings->direct ? FIRST_DIRECT_BATCH : stream->batch_limit;
    stream->stopwatch = workload->session->stopwatch;
    random_data_seed(&stream->data, rng_seeded(content_new_generation(), w->index));
    stream->expected_generation = run->reads_back ? run->generation : ANY_GENERATION;
    walk_start(&stream->walk, workload, w, &run->replay_cursor);
    if (!run->reads_back)
        open_logs(stream);

    stream->paced = settings_paced(settings) && !run->reads_back;
    stream->limited = settings_limited(settings) && !run->reads_back;
    stream->limiter = limiter_for(settings, rng_seeded(mix64(workload->seed), w->index));
    stream->commits = settings_commit(settings);
    stream->flushes = settings_flush(settings);
    stream->flush_every = settings->sync_every > 1 ? settings->sync_every : 0;
    struct size_bounds sizes = settings_sizes(settings);
    bool counts_bytes = sizes.least != sizes.most && (settings->io_bytes || settings->passes);
    stream->least_bytes = sizes.least;
    stream->thinks = (settings->think_spins || settings->think_sleep_us) && !run->reads_back;
    stream->thinks_after_each = stream->thinks && !settings->think_every;
    stream->notes_issues = !run->reads_back && (counts_bytes || settings->append ||
                                                (stream->thinks && settings->think_every));
    stream->plain = !workload_changes_targets(workload) && !stream->paced && !stream->limited &&
                    !counts_bytes && !settings->verify && !stream->thinks && !stream->io_log.log &&
                    !stream->queue_log.log;
    /* By default the kernel lets every sleep run 50 µs over. */
    prctl(PR_SET_TIMERSLACK, 1);

    const struct engine *engine = engine_of(settings->engine);
    if (open_targets(stream, err) < 0 || make_requests(stream, err) < 0 ||
        (engine->open && engine->open(&stream->queue, err) < 0))
        return -1;
    stream->engine = engine;
    return 0;
}

void stream_close(struct stream *stream)
{
    /* Closing a queue waits for its requests, and the kernel may yet write to their buffers. */
    if (!stream->abandoned) {
        if (stream->engine && stream->engine->close)
            stream->engine->close(&stream->queue);
        region_free(&stream->buffers);
    }
    for (unsigned i = 0; i < stream->queue.fd_count; i++)
        close(stream->fds[i]);
    for (char **name = stream->log_names; name && *name; name++)
        free(*name);
    log_writer_free(&stream->io_log);
    log_writer_free(&stream->queue_log);
    walk_free(&stream->walk);
    free(stream->log_names);
    free(stream->fds);
    free(stream->watches);
    free(stream->spares);
    free(stream->queue.requests);
    free(stream->idle);
    free(stream->batch);
}
