/* What settings mean on their own: their names, contradictions and defaults. */
#include "probes/io/settings.h"

#include "probes/io/content.h"

#define TIMED_REPLAY_DEPTH 32

const char *const io_pattern_names[] = {"seq",      "rand",   "shuffle", "zipf",  "seekdist",
                                        "seekincr", "replay", "pareto",  "zoned", NULL};
const char *const io_sync_names[] = {"none", "fsync", "fdatasync", "dsync", "sync", NULL};
const char *const io_sweep_names[] = {"none", "depth", "blocksize", "all", NULL};

struct rule {
    bool broken;
    const char *message;
};

static int apply(const struct rule *rules, size_t count, struct error *err)
{
    for (size_t i = 0; i < count; i++)
        if (rules[i].broken)
            return error_set(err, ERR_INPUT, "%s", rules[i].message);
    return 0;
}

static int check_workload(const struct io_settings *s, struct error *err)
{
    bool writes = s->write_share > 0 || s->pattern == IO_REPLAY;
    bool seeks = s->pattern == IO_SEEKDIST || s->pattern == IO_SEEKINCR;
    const struct rule rules[] = {
        {s->target_count == 0 && s->engine != IO_ENGINE_NULL,
         "name a target: a block device, a file, or a directory for a scratch file"},
        {s->size_bytes && s->end_bytes,
         "--size and --offset-end both say where the range ends; give one"},
        {s->end_bytes && s->end_bytes <= s->start_bytes,
         "--offset-end must lie after --offset-start"},
        {s->stride_blocks && !seeks, "--seekdist-stride needs --seekdist or --seekincr"},
        {s->sync != IO_SYNC_NONE && !writes,
         "--sync makes writes durable, and this run only reads; add --write or --rwmix"},
        {s->verify && (s->block_bytes | s->start_bytes | s->misalign_bytes) % STAMP_BYTES,
         "--verify stamps whole sectors: the block size and offsets must be multiples of 512"},
    };
    return apply(rules, COUNT_OF(rules), err);
}

static int check_engine(const struct io_settings *s, struct error *err)
{
    bool polls = s->poll_device || s->poll_submissions, null = s->engine == IO_ENGINE_NULL;
    const struct rule rules[] = {
        {s->engine == IO_ENGINE_SYNC && s->depth > 1,
         "the sync engine has one I/O in flight, so its depth cannot be above 1; use --threads, "
         "or --engine io_uring"},
        {polls && s->engine != IO_ENGINE_AUTO && s->engine != IO_ENGINE_URING,
         "only --engine io_uring can poll"},
        {s->poll_device && !s->direct, "--poll needs --direct"},
        {s->poll_device && settings_flush(s), "a polled queue cannot flush; use --sync dsync"},
        {null && (s->verify || s->prefill || s->direct || s->sync != IO_SYNC_NONE),
         "the null engine moves no data, so it takes no --verify, --prefill, --direct or --sync"},
        {s->queue_log_path && (s->engine == IO_ENGINE_SYNC || null),
         "--aio-tracefile needs an asynchronous engine; add --async"},
    };
    return apply(rules, COUNT_OF(rules), err);
}

static int check_replay(const struct io_settings *s, struct error *err)
{
    bool replays = s->pattern == IO_REPLAY;
    const struct rule rules[] = {
        {!replays && (s->replay_timed || s->replay_loop || s->replay_wrap),
         "--replay-timing, --replay-loop and --replay-wrap need --replay DUMP"},
        {replays && s->target_count > 1, "a dump is replayed on one target"},
        {replays && (s->write_share > 0 || s->block_bytes || s->misalign_bytes),
         "the dump says what is read and written, so --replay takes no --write, --rwmix, "
         "--blocksize or --misalign"},
        {replays && (s->verify || s->warmup_s > 0 || s->sweep != IO_SWEEP_NONE),
         "--replay takes no --verify, --warmup or --sweep"},
        {s->replay_timed && s->rate > 0, "--replay-timing and --rate both set the pace; give one"},
    };
    return apply(rules, COUNT_OF(rules), err);
}

static int check_sweep(const struct io_settings *s, struct error *err)
{
    bool depth_fixed = s->depth || s->engine == IO_ENGINE_SYNC;
    const struct rule rules[] = {
        {s->sweep == IO_SWEEP_DEPTH && depth_fixed,
         "--sweep=depth varies the depth, so it takes neither --depth nor the sync engine"},
        {s->sweep == IO_SWEEP_BLOCK && s->block_bytes,
         "--sweep=blocksize varies the block size, so it takes no --blocksize"},
        {s->sweep == IO_SWEEP_ALL && depth_fixed && s->block_bytes,
         "with the depth and the block size both fixed, --sweep has nothing to vary"},
        {s->sweep != IO_SWEEP_NONE && s->rate > 0,
         "--sweep looks for the highest rate, so it takes no --rate"},
    };
    return apply(rules, COUNT_OF(rules), err);
}

int settings_check(const struct io_settings *settings, struct error *err)
{
    if (settings->target_count > IO_MAX_TARGETS)
        return error_set(err, ERR_INPUT, "%zu targets are too many; the limit is %d",
                         settings->target_count, IO_MAX_TARGETS);
    if (check_workload(settings, err) < 0 || check_engine(settings, err) < 0 ||
        check_replay(settings, err) < 0)
        return -1;
    return check_sweep(settings, err);
}

struct io_settings settings_resolve(struct io_settings settings)
{
    if (!settings.block_bytes)
        settings.block_bytes = IO_DEFAULT_BLOCK_BYTES;
    /* One at a time, I/Os that overlapped in the dump would queue behind each other. */
    if (!settings.depth)
        settings.depth =
            settings.replay_timed && settings.engine != IO_ENGINE_SYNC ? TIMED_REPLAY_DEPTH : 1;
    return settings;
}
