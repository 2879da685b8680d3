/* The table of engines, and the choice among them. */
#include "storage/engine.h"
#include "base/alloc.h"

#include <sys/uio.h>

const char *const io_engine_names[] = {"auto", "sync", "libaio", "io_uring", "null", NULL};

static const struct engine *const engines[] = {
    [IO_ENGINE_SYNC] = &sync_engine,
    [IO_ENGINE_LIBAIO] = &libaio_engine,
    [IO_ENGINE_URING] = &uring_engine,
    [IO_ENGINE_NULL] = &null_engine,
};

const struct engine *engine_of(enum io_engine engine)
{
    return engines[engine];
}

int engine_write_flags(const struct queue *queue)
{
    enum io_sync sync = queue->settings.sync;
    return sync == IO_SYNC_DSYNC ? RWF_DSYNC : sync == IO_SYNC_SYNC ? RWF_SYNC : 0;
}

static int try_engine(enum io_engine which, struct engine_settings settings, struct error *err)
{
    const struct engine *engine = engines[which];
    struct queue queue = {.settings = settings, .depth = settings.depth};
    if (!engine->open)
        return 0;
    if (engine->open(&queue, err) < 0)
        return -1;
    engine->close(&queue);
    return 0;
}

static enum io_engine preferred_engine(struct engine_settings settings)
{
    /* io_uring hands every flush to another thread, and would add that trip to the commit latency
     * of a log that is written one record at a time. */
    bool lone_commits =
        settings.sync != IO_SYNC_NONE && settings.depth == 1 && !settings.depth_varies;
    return lone_commits ? IO_ENGINE_SYNC : IO_ENGINE_URING;
}

int engine_choose(struct engine_settings settings, enum io_engine *chosen, char **fallback_reason,
                  struct error *err)
{
    bool polls = settings.poll_device || settings.poll_submissions;
    bool named = settings.engine != IO_ENGINE_AUTO;
    *chosen = named ? settings.engine : polls ? IO_ENGINE_URING : preferred_engine(settings);

    struct error cause = {0}, second = {0};
    if (try_engine(*chosen, settings, &cause) == 0)
        return 0;
    if (polls)
        return error_set(err, ERR_MACHINE, "%s; no other engine can poll", cause.message);
    if (named)
        return error_set(err, ERR_MACHINE, "%s; try --engine %s or --engine sync", cause.message,
                         *chosen == IO_ENGINE_URING ? "libaio" : "io_uring");

    *chosen = settings.depth > 1 ? IO_ENGINE_LIBAIO : IO_ENGINE_SYNC;
    if (try_engine(*chosen, settings, &second) < 0)
        return error_set(err, ERR_MACHINE,
                         "%s, and %s; use --engine sync, with --threads in place of --depth",
                         cause.message, second.message);
    *fallback_reason = alloc_string(cause.message);
    return 0;
}
