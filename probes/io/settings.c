/* What settings mean on their own: their names, contradictions and defaults. */
#include "probes/io/settings.h"

#include "base/arithmetic.h"
#include "probes/io/content.h"

#define TIMED_REPLAY_DEPTH 32

const char *const io_pattern_names[] = {"seq",      "rand",   "shuffle", "zipf",  "seekdist",
                                        "seekincr", "replay", "pareto",  "zoned", NULL};
const char *const io_sync_names[] = {"none", "fsync", "fdatasync", "dsync", "sync", NULL};
const char *const io_sweep_names[] = {"none", "depth", "blocksize", "all", NULL};

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void widen(struct size_bounds *bounds, struct size_bounds other)
{
    *bounds =
        (struct size_bounds){smaller(bounds->least, other.least), larger(bounds->most, other.most),
                             common_divisor(bounds->divisor, other.divisor)};
}

struct size_bounds settings_sizes_of(const struct io_settings *settings,
                                     enum io_operation operation)
{
    const struct io_sizes *sizes = &settings->sizes[operation];
    uint64_t least = sizes->least_bytes;
    if (least)
        return (struct size_bounds){least, larger(sizes->most_bytes / least, 1) * least, least};
    uint64_t first = sizes->count            ? sizes->split[0].bytes
                     : settings->block_bytes ? settings->block_bytes
                                             : IO_DEFAULT_BLOCK_BYTES;
    struct size_bounds bounds = {first, first, first};
    for (unsigned i = 1; i < sizes->count; i++) {
        uint64_t bytes = sizes->split[i].bytes;
        widen(&bounds, (struct size_bounds){bytes, bytes, bytes});
    }
    return bounds;
}

struct size_bounds settings_sizes(const struct io_settings *settings)
{
    struct size_bounds bounds =
        settings_sizes_of(settings, settings_do(settings, OP_READ) ? OP_READ : OP_WRITE);
    if (settings_do(settings, OP_WRITE))
        widen(&bounds, settings_sizes_of(settings, OP_WRITE));
    return bounds;
}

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
    struct size_bounds sizes = settings_sizes(s);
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
        {s->sync_every > 1 && !settings_flush(s),
         "only fsync and fdatasync can follow every so many writes"},
        {sizes.least == 0 || sizes.most > IO_MAX_BLOCK_BYTES,
         "a block must have from 1 byte to 1 GiB"},
        {s->rate > 0 && settings_limited(s),
         "--rate and a limit on reads or writes both set the pace; give one"},
        {s->verify && settings_limited(s) && s->write_share > 0 && s->write_share < 1,
         "a mix with a limit on its rate cannot be verified, since the clock decides which blocks "
         "it writes"},
        {s->verify &&
             (sizes.divisor | s->start_bytes | s->misalign_bytes | s->align_bytes | s->skip_bytes) %
                 STAMP_BYTES,
         "--verify stamps whole sectors: the block size and offsets must be multiples of 512"},
    };
    return apply(rules, COUNT_OF(rules), err);
}

static int check_append(const struct io_settings *s, struct error *err)
{
    const struct rule rules[] = {
        {s->write_share < 1 || s->pattern != IO_SEQ || s->sweep != IO_SWEEP_NONE,
         "--append only writes, and in sequence, so it takes no other pattern, no mix and no "
         "--sweep"},
        {s->start_bytes || s->misalign_bytes || s->skip_bytes,
         "--append writes at the end of its file, so it takes no offset"},
        {s->prefill || s->verify || s->engine == IO_ENGINE_NULL,
         "--append starts with an empty file and empties it when it is full, so it takes no "
         "--prefill, no --verify and no null engine"},
    };
    return s->append ? apply(rules, COUNT_OF(rules), err) : 0;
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
        {null &&
             (s->verify || s->prefill || s->direct || s->sync != IO_SYNC_NONE || s->sync_at_end),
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
        check_append(settings, err) < 0 || check_replay(settings, err) < 0)
        return -1;
    return check_sweep(settings, err);
}

struct io_settings settings_resolve(struct io_settings settings)
{
    if (!settings.block_bytes)
        settings.block_bytes = IO_DEFAULT_BLOCK_BYTES;
    struct size_bounds sizes = settings_sizes(&settings);
    if (sizes.least == sizes.most) {
        settings.block_bytes = sizes.least;
        settings.sizes[OP_READ] = settings.sizes[OP_WRITE] = (struct io_sizes){0};
    }
    /* One at a time, I/Os that overlapped in the dump would queue behind each other. */
    if (!settings.depth)
        settings.depth =
            settings.replay_timed && settings.engine != IO_ENGINE_SYNC ? TIMED_REPLAY_DEPTH : 1;
    return settings;
}
