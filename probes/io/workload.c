/* Fits settings to the targets and to the kernel, and refuses those that cannot run there. */
#include "probes/io/workload.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/random.h"
#include "probes/io/settings.h"
#include "storage/engine.h"

#define SEEKDIST_STRIDE_BLOCKS 16384
#define SEEKINCR_STEPS 1024

const char *workload_option(const struct workload *workload, const char *option)
{
    static const char *const in_job_file[][2] = {
        {"--blocksize", "bs"},
        {"--direct", "direct=1"},
        {"--poll", "hipri"},
        {"--rand", "a random rw"},
        {"--size", "size"},
        {"--sync", "fdatasync=1"},
        {"--threads", "numjobs"},
        {"--warmup", "ramp_time"},
        {"--prefill --overwrite", "a job with rw=write before a stonewall"}};
    for (size_t i = 0; workload->job && i < COUNT_OF(in_job_file); i++)
        if (strcmp(option, in_job_file[i][0]) == 0)
            return in_job_file[i][1];
    return option;
}

static int check_alignment(const struct workload *workload, const struct io_target *target,
                           const char *what, uint64_t bytes, struct error *err)
{
    if (bytes % target->direct_alignment == 0)
        return 0;
    return error_set(err, ERR_INPUT,
                     "direct I/O on %s goes in sectors of %" PRIu64 " bytes, but %s is %" PRIu64
                     "; use a multiple of %" PRIu64 ", or drop %s",
                     target->path, target->direct_alignment, what, bytes, target->direct_alignment,
                     workload_option(workload, "--direct"));
}

static int check_direct(const struct workload *workload, const struct io_target *target,
                        struct error *err)
{
    const struct io_settings *settings = &workload->settings;
    if (check_alignment(workload, target, "the range's start", target->start, err) < 0)
        return -1;
    if (settings->pattern == IO_REPLAY)
        return check_alignment(workload, target, "the alignment of the dump's I/Os",
                               workload->session->trace.alignment, err);
    struct size_bounds sizes = settings_sizes(settings);
    const char *size = sizes.least == sizes.most ? "the block size" : "the block sizes' divisor";
    if (check_alignment(workload, target, size, sizes.divisor, err) < 0 ||
        check_alignment(workload, target, "the alignment of offsets", settings->align_bytes, err) <
            0 ||
        check_alignment(workload, target, "the gap between I/Os", settings->skip_bytes, err) < 0 ||
        check_alignment(workload, target, "--misalign", settings->misalign_bytes, err) < 0)
        return -1;
    return 0;
}

static int check_polling(const struct workload *workload, const struct io_target *target,
                         struct error *err)
{
    if (target->has_device && blockdev_queue_value(&target->device, "io_poll", 0))
        return 0;
    return error_set(err, ERR_INPUT,
                     "%s is not on a device with polled queues (NVMe gets them from the module "
                     "parameter nvme.poll_queues); drop %s",
                     target->path, workload_option(workload, "--poll"));
}

static int check_dump_fits(const struct workload *workload, const struct io_target *target,
                           struct error *err)
{
    const struct trace *trace = &workload->session->trace;
    uint64_t room = target->end - target->start;
    if (trace->largest_bytes > room)
        return error_set(err, ERR_INPUT, "the dump has an I/O of %s, and the range of %s only %s",
                         format_size(trace->largest_bytes).s, target->path, format_size(room).s);
    if (trace->end_bytes > room && !workload->settings.replay_wrap)
        return error_set(
            err, ERR_INPUT,
            "the dump reaches offset %" PRIu64 " (%s), beyond the end of the %s of %s; "
            "use a larger target, or fold the offsets into it with --replay-wrap",
            trace->end_bytes, format_size(trace->end_bytes).s, format_size(room).s, target->path);
    return 0;
}

static int set_stride(const struct io_settings *settings, const struct io_target *target,
                      struct block_range *span, struct error *err)
{
    uint64_t half = span->blocks > 1 ? span->blocks / 2 : 1;
    if (settings->stride_blocks > half)
        return error_set(err, ERR_INPUT,
                         "--seekdist-stride is %" PRIu64 " blocks, more than half of the %" PRIu64
                         " in the range of %s",
                         settings->stride_blocks, span->blocks, target->path);
    if (settings->stride_blocks)
        span->stride = settings->stride_blocks;
    else if (settings->pattern == IO_SEEKDIST)
        span->stride = half < SEEKDIST_STRIDE_BLOCKS ? half : SEEKDIST_STRIDE_BLOCKS;
    else
        span->stride = (span->blocks + SEEKINCR_STEPS - 1) / SEEKINCR_STEPS;
    return 0;
}

static int fit_target(struct workload *workload, size_t index, struct error *err)
{
    const struct io_settings *settings = &workload->settings;
    const struct io_target *target = &workload->session->targets[index];
    struct block_range *span = &workload->spans[index];
    if ((settings->direct && check_direct(workload, target, err) < 0) ||
        (settings->poll_device && check_polling(workload, target, err) < 0))
        return -1;
    span->first_byte = target->start + settings->misalign_bytes;
    if (settings->pattern == IO_REPLAY)
        return check_dump_fits(workload, target, err);

    uint64_t room = target->end > span->first_byte ? target->end - span->first_byte : 0;
    struct size_bounds sizes = settings_sizes(settings);
    if (room < sizes.most)
        return error_set(err, ERR_INPUT,
                         "%s has %" PRIu64 " bytes in the range from offset %" PRIu64
                         ", smaller than one block of %" PRIu64
                         "; use a larger target or a smaller %s",
                         target->path, room, span->first_byte, sizes.most,
                         workload_option(workload, "--blocksize"));
    span->bytes = room;
    span->blocks = (room - sizes.least) / workload->step_bytes + 1;
    if (__builtin_add_overflow(workload->total_blocks, span->blocks, &workload->total_blocks))
        return error_set(err, ERR_INPUT, "the targets have too many blocks; use a larger block");
    if (settings->verify && workload->reads && workload->writes &&
        !io_session_fills(workload->session, target))
        return error_set(err, ERR_INPUT,
                         "--verify in a mix would read blocks of %s that have no stamp yet; add "
                         "--prefill",
                         target->path);
    return set_stride(settings, target, span, err);
}

uint64_t workload_byte_quota(const struct workload *workload, unsigned thread)
{
    const struct io_settings *settings = &workload->settings;
    const struct block_range *spans = workload->spans + workload_first_target(workload, thread);
    uint64_t least = settings_sizes(settings).least, range = 0, quota;
    for (size_t i = 0; i < workload->thread_targets; i++)
        range += spans[i].bytes / least * least;
    if (!settings->passes || __builtin_mul_overflow(range, settings->passes, &quota))
        quota = UINT64_MAX;
    return settings->io_bytes ? smaller(quota, larger(settings->io_bytes / least, 1) * least)
                              : quota;
}

/* With one block size, a quota of bytes is a count, by which the runner can cut the run into
 * slices. */
static void count_byte_quota(struct workload *workload)
{
    struct io_settings *settings = &workload->settings;
    struct size_bounds sizes = settings_sizes(settings);
    uint64_t most = 0, count;
    for (unsigned i = 0; i < workload->threads; i++)
        most = larger(most, workload_byte_quota(workload, i));
    if (sizes.least == sizes.most && most != UINT64_MAX &&
        !__builtin_mul_overflow(most / sizes.least, workload->threads, &count))
        settings->count = settings->count ? smaller(settings->count, count) : count;
}

/* A shuffle and a replay have a natural end, which holds unless the user sets another. */
static int set_length(struct workload *workload, struct error *err)
{
    struct io_settings *settings = &workload->settings;
    uint64_t traced = workload->session->trace.count;
    bool has_quota = settings->io_bytes || settings->passes;
    bool open_ended = !settings->count && settings->seconds == 0 && !has_quota;
    if (has_quota)
        count_byte_quota(workload);

    if (settings->replay_loop && open_ended)
        return error_set(err, ERR_INPUT, "a replay in a loop needs an end; add --timeout");
    if (settings->pattern == IO_REPLAY && !settings->replay_loop) {
        if (settings->count > traced)
            return error_set(err, ERR_INPUT,
                             "--count is more than the dump's %" PRIu64 " I/Os; add --replay-loop",
                             traced);
        settings->count = settings->count ? settings->count : traced;
    } else if (open_ended && settings->pattern == IO_SHUFFLE && !workload->job) {
        settings->count = workload->total_blocks;
    } else if (open_ended) {
        settings->seconds = IO_DEFAULT_SECONDS;
    }
    return 0;
}

int workload_resolve(struct workload *workload, struct io_session *session,
                     const struct run_options *options, unsigned number, struct error *err)
{
    struct io_settings *settings = &workload->settings;
    *settings = settings_resolve(*settings);
    workload->session = session;
    workload->threads = placement_thread_count(options, 1);
    workload->seed = number ? mix64(options->seed + mix64(number)) : options->seed;
    bool replays = settings->pattern == IO_REPLAY;
    workload->reads =
        replays ? session->trace.writes < session->trace.count : settings->write_share < 1;
    workload->writes = replays ? session->trace.writes > 0 : settings->write_share > 0;

    workload->thread_targets = session->target_count / (workload->job ? workload->threads : 1);
    workload->step_bytes =
        settings->align_bytes ? settings->align_bytes : settings_sizes(settings).least;
    if (settings->append && workload->threads > 1 && !workload->job)
        return error_set(err, ERR_INPUT,
                         "one thread appends to a file, so --append takes no --threads; raise "
                         "--depth, or give a job file numjobs");
    if (settings->append && workload->thread_targets > 1)
        return error_set(err, ERR_INPUT, "--append grows one file; name one directory");

    workload->spans = alloc_zeroed(session->target_count, sizeof *workload->spans);
    for (size_t i = 0; i < session->target_count; i++)
        if (fit_target(workload, i, err) < 0)
            return -1;
    if (set_length(workload, err) < 0)
        return -1;
    enum io_engine chosen;
    if (engine_choose(io_engine_settings(settings), &chosen, &workload->fallback_reason, err) < 0)
        return -1;
    settings->engine = chosen;
    return buffers_plan(workload, options->pages, err);
}

void workload_free(struct workload *workload)
{
    free(workload->spans);
    free(workload->fallback_reason);
}
