/* What all workloads of one command share: the targets, the dump and the logs. */
#include "probes/io/site.h"

#include <fcntl.h>
#include <stdlib.h>

#include "machine/storage_use.h"
#include "probes/io/content.h"
#include "probes/io/guard.h"

int site_inspect(struct site *site, const struct io_settings *settings, struct error *err)
{
    size_t count = settings->target_count ? settings->target_count : 1;
    *site =
        (struct site){.settings = settings, .targets = alloc_zeroed(count, sizeof *site->targets)};
    for (size_t i = 0; i < count; i++) {
        site->target_count++;
        const char *path = settings->target_count ? settings->targets[i] : NULL;
        if (target_inspect(&site->targets[i], path, settings, err) < 0)
            return -1;
    }
    return settings->replay_path ? trace_load(settings->replay_path, &site->trace, err) : 0;
}

bool site_fills(const struct site *site, const struct target *target)
{
    return target->kind == TARGET_SCRATCH || site->settings->prefill;
}

int site_guard(const struct site *site, bool writes, struct error *err)
{
    const struct io_settings *settings = site->settings;
    writes = writes || settings->prefill;
    if (io_check_outputs(settings, err) < 0 ||
        guard_overlap(site->targets, site->target_count, settings->replay_path, writes, err) < 0)
        return -1;
    for (size_t i = 0; writes && i < site->target_count; i++)
        if (guard_write(&site->targets[i], settings->consent, err) < 0)
            return -1;
    if (settings->log_path && file_check_writable(settings->log_path, err) < 0)
        return -1;
    return settings->queue_log_path ? file_check_writable(settings->queue_log_path, err) : 0;
}

int site_ready(struct site *site, const struct bench *bench, bool writes, struct error *err)
{
    const struct io_settings *settings = site->settings;
    struct target *const end = site->targets + site->target_count;
    int *kept = site->targets->kind == TARGET_SCRATCH ? bench->kept_scratch_fd : NULL;
    site->stopwatch = stopwatch_calibrated();
    if (kept && *kept >= 0) {
        site->fill_generation = ANY_GENERATION;
        site->targets->fd = fcntl(*kept, F_DUPFD_CLOEXEC, 0);
        return 0;
    }
    /* All are claimed before any is written, so that a refusal leaves every one as it was. */
    for (struct target *target = site->targets; target < end; target++)
        if ((writes || site_fills(site, target)) && target_claim(target, err) < 0)
            return -1;
    if (log_open(&site->io_log, settings->log_path, err) < 0 ||
        log_open(&site->queue_log, settings->queue_log_path, err) < 0)
        return -1;

    site->fill_generation = settings->verify ? content_new_generation() : ANY_GENERATION;
    for (struct target *target = site->targets; target < end; target++) {
        if (site_fills(site, target)) {
            if (fill_target(bench, site, target - site->targets, err) < 0)
                return -1;
        } else if (target->kind == TARGET_FILE && settings->engine != IO_ENGINE_NULL) {
            target->unwritten_bytes =
                storage_unwritten_bytes(target->fd, target->start, target->end);
        }
    }
    if (kept)
        *kept = fcntl(site->targets->fd, F_DUPFD_CLOEXEC, 0);
    return 0;
}

int site_save_logs(struct site *site, struct error *err)
{
    return log_save(&site->io_log, err) < 0 ? -1 : log_save(&site->queue_log, err);
}

void site_close(struct site *site)
{
    for (size_t i = 0; i < site->target_count; i++)
        target_close(&site->targets[i]);
    free(site->targets);
    trace_free(&site->trace);
    atomic_file_abandon(&site->io_log.file);
    atomic_file_abandon(&site->queue_log.file);
}
