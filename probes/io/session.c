/* What all workloads of one command share: the targets, the dump and the logs. */
#include "probes/io/session.h"

#include <fcntl.h>
#include <stdlib.h>

#include "machine/storage_use.h"
#include "probes/io/content.h"
#include "probes/io/target.h"

int io_session_inspect(struct io_session *session, const struct io_settings *settings,
                       struct error *err)
{
    size_t count = settings->target_count ? settings->target_count : 1;
    *session = (struct io_session){.settings = settings,
                                   .targets = alloc_zeroed(count, sizeof *session->targets)};
    for (size_t i = 0; i < count; i++) {
        session->target_count++;
        const char *path = settings->target_count ? settings->targets[i] : NULL;
        if (target_inspect(&session->targets[i], path, settings, err) < 0)
            return -1;
        session->targets[i].number = i;
    }
    return settings->replay_path ? trace_load(settings->replay_path, &session->trace, err) : 0;
}

bool io_session_fills(const struct io_session *session, const struct io_target *target)
{
    return (target->kind == TARGET_SCRATCH && !target->grows) || session->settings->prefill;
}

int io_session_guard(const struct io_session *session, bool writes, struct error *err)
{
    const struct io_settings *settings = session->settings;
    writes = writes || settings->prefill;
    if (io_check_outputs(settings, err) < 0 ||
        guard_overlap(session->targets, session->target_count, settings->replay_path, writes, err) <
            0)
        return -1;
    for (size_t i = 0; writes && i < session->target_count; i++)
        if (guard_write(&session->targets[i], settings->consent, err) < 0)
            return -1;
    if (settings->log_path && file_check_writable(settings->log_path, err) < 0)
        return -1;
    return settings->queue_log_path ? file_check_writable(settings->queue_log_path, err) : 0;
}

int io_session_ready(struct io_session *session, const struct bench *bench, bool writes,
                     struct error *err)
{
    const struct io_settings *settings = session->settings;
    struct io_target *const end = session->targets + session->target_count;
    int *kept = session->targets->kind == TARGET_SCRATCH && !settings->append
                    ? bench->kept_scratch_fd
                    : NULL;
    session->stopwatch = stopwatch_calibrated();
    if (kept && *kept >= 0) {
        session->fill_generation = ANY_GENERATION;
        session->targets->fd = fcntl(*kept, F_DUPFD_CLOEXEC, 0);
        return 0;
    }
    /* All are claimed before any is written, so that a refusal leaves every one as it was. */
    for (struct io_target *target = session->targets; target < end; target++)
        if ((writes || io_session_fills(session, target)) && target_claim(target, err) < 0)
            return -1;
    if (log_open(&session->io_log, settings->log_path, err) < 0 ||
        log_open(&session->queue_log, settings->queue_log_path, err) < 0)
        return -1;

    session->fill_generation = settings->verify ? content_new_generation() : ANY_GENERATION;
    for (struct io_target *target = session->targets; target < end; target++) {
        if (io_session_fills(session, target)) {
            if (fill_target(bench, target, session->fill_generation, err) < 0)
                return -1;
        } else if (target->kind == TARGET_FILE && settings->engine != IO_ENGINE_NULL) {
            target->unwritten_bytes =
                storage_unwritten_bytes(target->fd, target->start, target->end);
        }
    }
    if (kept)
        *kept = fcntl(session->targets->fd, F_DUPFD_CLOEXEC, 0);
    return 0;
}

int io_session_save_logs(struct io_session *session, struct error *err)
{
    return log_save(&session->io_log, err) < 0 ? -1 : log_save(&session->queue_log, err);
}

void io_session_close(struct io_session *session)
{
    for (size_t i = 0; i < session->target_count; i++)
        target_close(&session->targets[i]);
    free(session->targets);
    trace_free(&session->trace);
    atomic_file_abandon(&session->io_log.file);
    atomic_file_abandon(&session->queue_log.file);
}
