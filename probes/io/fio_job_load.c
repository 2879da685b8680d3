/* What a job of a job file does to its files, how fast, and for how long. Options that fio would
 * pass over, such as a global fsync in a job that only reads, are passed over here too. */
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "probes/io/fio_job.h"
#include "probes/io/fio_values.h"

#define LONGEST_US UINT64_C(100000000000000) /* about three years */

#define refuse(section, option, ...)                                                               \
    fio_refuse((section)->file, fio_line_of(section, option), __VA_ARGS__)
#define note(section, option, ...)                                                                 \
    fio_note((section)->file, fio_line_of(section, option), __VA_ARGS__)

static bool issues(const struct io_settings *settings, int direction)
{
    return direction == OP_READ ? settings->write_share < 1 : settings->write_share > 0;
}

/* The direction whose value stands for the job, where mb has one setting for both. */
static int first_direction(const struct io_settings *settings)
{
    return issues(settings, OP_READ) ? OP_READ : OP_WRITE;
}

static bool is_mixed(const struct io_settings *settings)
{
    return issues(settings, OP_READ) && issues(settings, OP_WRITE);
}

struct size_bounds {
    uint64_t least, most;
};

static struct size_bounds size_bounds(const struct fio_options *options, int direction)
{
    const struct io_sizes *sizes = &options->sizes[direction];
    if (sizes->count == 0 && sizes->least_bytes)
        return (struct size_bounds){sizes->least_bytes,
                                    sizes->most_bytes / sizes->least_bytes * sizes->least_bytes};
    if (sizes->count == 0)
        return (struct size_bounds){options->bs[direction], options->bs[direction]};
    struct size_bounds bounds = {UINT64_MAX, 0};
    for (unsigned i = 0; i < sizes->count; i++) {
        bounds.least = smaller(bounds.least, sizes->split[i].bytes);
        bounds.most = larger(bounds.most, sizes->split[i].bytes);
    }
    return bounds;
}

/* bssplit wins over bsrange, and both over bs. */
static void set_sizes(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    struct size_bounds all = {UINT64_MAX, 0};
    for (int direction = OP_READ; direction <= OP_WRITE; direction++) {
        struct size_bounds own = size_bounds(options, direction);
        if (issues(settings, direction))
            all = (struct size_bounds){smaller(all.least, own.least), larger(all.most, own.most)};
    }
    if (settings->size_bytes && settings->size_bytes < all.most)
        refuse(section, options->filesize ? "filesize" : "size",
               "a range of %s in each file is smaller than a block of %s",
               format_size((double)settings->size_bytes).s, format_size((double)all.most).s);
    if (all.least == all.most) {
        settings->block_bytes = all.least;
        return;
    }
    for (int direction = OP_READ; direction <= OP_WRITE; direction++) {
        struct size_bounds own = size_bounds(options, direction);
        struct io_sizes *sizes = &settings->sizes[direction];
        if (!issues(settings, direction))
            continue;
        if (own.least == own.most) {
            *sizes = (struct io_sizes){1, {{own.least, 1}}};
        } else if (options->sizes[direction].count) {
            *sizes = options->sizes[direction];
            sizes->least_bytes = sizes->most_bytes = 0;
        } else {
            *sizes = (struct io_sizes){.least_bytes = own.least, .most_bytes = own.most};
        }
    }
}

/* What the zones leave of the range gets no I/O. */
static void set_zones(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    double left = 1;
    for (unsigned i = 0; i < options->zone_count; i++) {
        const struct fio_zone *zone = &options->zones[i];
        double share = zone->extent.bytes
                           ? (double)zone->extent.bytes / (double)larger(settings->size_bytes, 1)
                           : (double)zone->extent.percent / 100;
        settings->zones[settings->zone_count++] =
            (struct io_zone){(double)zone->io_percent / 100, share};
        left -= share;
    }
    if (left > 1e-9)
        settings->zones[settings->zone_count++] = (struct io_zone){0, left};
    else if (left < -1e-9)
        refuse(section, "random_distribution",
               "zoned_abs needs a size that holds all of its zones");
}

/* fio visits each block once, unless it is told not to or cannot keep track. */
static void set_pattern(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    int direction = first_direction(settings);
    const uint64_t *random = options->percentage_random, *align = options->blockalign;
    if (options->is_random && is_mixed(settings) && random[OP_READ] != random[OP_WRITE])
        refuse(section, "percentage_random", "mb takes one percentage_random for both directions");
    if (!options->is_random || random[direction] == 0) {
        settings->skip_bytes = options->skip_bytes;
        if (options->picks_file_at_random && settings->target_count > 1)
            refuse(section, "file_service_type",
                   "file_service_type=random: mb takes a sequential job's files in turn");
        return;
    }
    if (is_mixed(settings) && align[OP_READ] != align[OP_WRITE])
        refuse(section, "blockalign", "mb takes one blockalign for both directions");
    if (align[direction] != settings->block_bytes)
        settings->align_bytes = align[direction];
    settings->sequential_share = (double)(100 - random[direction]) / 100;
    settings->pattern = options->distribution;
    if (settings->pattern == IO_ZIPF)
        settings->zipf_exponent = options->skew;
    else if (settings->pattern == IO_PARETO)
        settings->pareto_share = options->skew;
    else if (settings->pattern == IO_ZONED)
        set_zones(section, settings);
    else if (options->lfsr || !(options->norandommap || settings->align_bytes))
        settings->pattern = IO_SHUFFLE;
}

static void set_engine(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    settings->engine = options->engine;
    settings->direct = options->direct && options->engine != IO_ENGINE_NULL;
    settings->drop_cache = options->invalidate && options->engine != IO_ENGINE_NULL;
    settings->depth = options->engine == IO_ENGINE_SYNC ? 1 : (unsigned)options->iodepth;
    if (options->iodepth > settings->depth && options->engine_merges)
        refuse(section, "iodepth", "iodepth: mb cannot join I/Os into one call, as vsync does");
    else if (options->iodepth > settings->depth)
        note(section, "iodepth",
             "iodepth does nothing with a synchronous engine, here or in fio; set "
             "ioengine=io_uring");
    if (options->iodepth_low && options->iodepth_low < settings->depth)
        refuse(section, "iodepth_low", "iodepth_low is below iodepth, and mb keeps its queue full");
    settings->poll_device = options->hipri;
    settings->poll_submissions = options->sqthread_poll;
    if (options->hipri && (options->engine != IO_ENGINE_URING || !options->direct))
        refuse(section, "hipri", "hipri needs ioengine=io_uring and direct=1");
    if (options->sqthread_poll && options->engine != IO_ENGINE_URING)
        refuse(section, "sqthread_poll", "sqthread_poll needs ioengine=io_uring");
}

static void set_durability(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    if (!issues(settings, OP_WRITE) || options->engine == IO_ENGINE_NULL)
        return;
    settings->sync_at_end = options->end_fsync || options->fsync_on_close;
    settings->sync = options->fsync       ? IO_SYNC_FSYNC
                     : options->fdatasync ? IO_SYNC_FDATASYNC
                                          : options->sync;
    uint64_t every = options->fsync ? options->fsync : options->fdatasync;
    settings->sync_every = every > 1 ? every : 0;
    if ((options->fsync > 0) + (options->fdatasync > 0) + (options->sync != IO_SYNC_NONE) > 1)
        refuse(section, options->fdatasync ? "fdatasync" : "fsync",
               "mb takes only one of sync, fsync and fdatasync in a job");
}

/* `cause` is the option that makes the job's file grow. */
static void check_growth(const struct fio_section *section, const struct io_job *job,
                         const char *cause)
{
    const struct fio_options *options = section->options;
    const struct io_settings *settings = &job->settings;
    bool has_offset = settings->start_bytes || job->start_share > 0 || job->start_step_bytes ||
                      job->start_step_share > 0;
    const char *obstacle = settings->target_count > 1          ? "several files in one job"
                           : has_offset                        ? "an offset"
                           : settings->skip_bytes              ? "gaps between writes"
                           : settings->verify                  ? "verify"
                           : options->engine == IO_ENGINE_NULL ? "ioengine=null"
                                                               : NULL;
    if (obstacle)
        refuse(section, cause,
               "%s makes the file grow as it is written, which mb cannot combine with %s; drop one",
               strcmp(cause, "fallocate") ? cause : "fallocate=none", obstacle);
}

/* A file that fio neither fills nor allocates first grows as it is written. */
static void set_layout(const struct fio_section *section, struct io_job *job)
{
    const struct fio_options *options = section->options;
    struct io_settings *settings = &job->settings;
    bool only_writes = !issues(settings, OP_READ), is_log = only_writes && !options->is_random;
    bool is_new = !options->filename && !options->filename_format && !options->overwrite &&
                  options->engine != IO_ENGINE_NULL;
    settings->append = options->file_append ||
                       (is_log && is_new && (options->create_on_open || !options->preallocates));
    if (options->file_append && !is_log)
        refuse(section, "file_append", "file_append needs rw=write");
    else if (options->create_on_open && !settings->append)
        refuse(section, "create_on_open", "create_on_open needs rw=write, and no filename");
    else if (settings->append)
        check_growth(section, job,
                     options->file_append      ? "file_append"
                     : options->create_on_open ? "create_on_open"
                                               : "fallocate");
    else if (only_writes && is_new)
        fio_note(section->file, section->heading,
                 "mb fills this job's new files first, as with overwrite=1, so its writes allocate "
                 "no blocks%s",
                 is_log ? "; file_append=1 measures a file that grows" : "");
}

static void set_checks(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    unsigned needed = (issues(settings, OP_READ) ? FIO_GO_ON_AFTER_READ : 0) |
                      (issues(settings, OP_WRITE) ? FIO_GO_ON_AFTER_WRITE : 0);
    settings->continue_on_error = options->error_policy & needed;
    if (settings->continue_on_error && (options->error_policy & needed) != needed)
        refuse(section, "continue_on_error",
               "continue_on_error: mb goes on after errors of both directions, or of neither");
    settings->verify = options->verifies && options->do_verify;
    if (settings->verify && issues(settings, OP_READ))
        refuse(
            section, "verify",
            "verify: mb cannot check fio's checksums, so it verifies only a job that just writes");
    else if (settings->verify && options->engine == IO_ENGINE_NULL)
        refuse(section, "verify", "verify: ioengine=null writes nothing that could be checked");
    else if (settings->verify)
        note(section, "verify",
             "verify: mb uses its own checksums, and does not time reading back");
}

/* With several block sizes, fio turns rate_iops into bytes, by the smallest of them. */
static void set_pace(const struct fio_section *section, struct io_settings *settings)
{
    const struct fio_options *options = section->options;
    if ((options->rate[OP_READ] || options->rate[OP_WRITE]) &&
        (options->rate_iops[OP_READ] || options->rate_iops[OP_WRITE]))
        refuse(section, "rate_iops", "rate and rate_iops contradict each other; choose one");
    for (int direction = OP_READ; direction <= OP_WRITE; direction++) {
        struct size_bounds sizes = size_bounds(options, direction);
        struct io_limit *limit = &settings->limits[direction];
        if (!issues(settings, direction))
            continue;
        limit->bytes_per_s = (double)options->rate[direction];
        if (sizes.least == sizes.most)
            limit->iops = (double)options->rate_iops[direction];
        else if (options->rate_iops[direction])
            limit->bytes_per_s = (double)options->rate_iops[direction] * (double)sizes.least;
        if (limit->bytes_per_s > FIO_LARGEST)
            refuse(section, "rate_iops", "rate_iops is too large");
        settings->poisson |= options->poisson && limit->iops + limit->bytes_per_s > 0;
    }
    settings->think_sleep_us = options->thinktime_us;
    settings->think_every = options->thinktime_us ? options->thinktime_blocks : 0;
    if (options->thinktime_us > UINT32_MAX)
        refuse(section, "thinktime", "thinktime may be at most an hour");
}

static uint64_t times_loops(const struct fio_section *section, uint64_t amount)
{
    uint64_t product;
    if (__builtin_mul_overflow(amount, section->options->loops, &product) || product > FIO_LARGEST)
        refuse(section, "loops", "loops makes the amount of I/O too large");
    return product;
}

static double seconds_of(const struct fio_section *section, const char *option, uint64_t us)
{
    if (us > LONGEST_US)
        refuse(section, option, "%s may be at most three years", option);
    return (double)us / 1e6;
}

/* Unless it is time_based, a job ends when it has moved its size, and runtime only cuts it short.
 */
static void set_length(const struct fio_section *section, struct io_job *job)
{
    const struct fio_options *options = section->options;
    struct io_settings *settings = &job->settings;
    settings->seconds = seconds_of(section, "runtime", options->runtime_us);
    settings->warmup_s = seconds_of(section, "ramp_time", options->ramp_us);
    job->delay_s = seconds_of(section, "startdelay", options->startdelay_us);
    if (options->time_based && options->runtime_us)
        return;
    if (options->time_based)
        note(section, "time_based", "time_based does nothing without a runtime, here or in fio");

    double range = (double)settings->size_bytes * (double)settings->target_count;
    uint64_t amount = options->io_size.bytes;
    if (!amount && options->filesize && (double)options->size.bytes < range)
        amount = options->size.bytes;
    if (options->io_size.percent && options->io_size.percent < 100) {
        amount = (uint64_t)fmin(range * (double)options->io_size.percent / 100, FIO_LARGEST);
        if (!amount)
            refuse(section, "io_size", "mb takes io_size as a percentage only of a size in bytes");
    }
    settings->io_bytes = times_loops(section, amount);
    settings->passes = amount ? 0 : options->loops;
    settings->count = times_loops(section, options->number_ios);
    if (!amount && options->loops > 1 && range * (double)options->loops > FIO_LARGEST)
        refuse(section, "loops", "loops makes the amount of I/O too large");
}

void fio_translate_load(const struct fio_section *section, struct io_job *job)
{
    const struct fio_options *options = section->options;
    struct io_settings *settings = &job->settings;
    settings->write_share =
        options->reads && options->writes ? (double)options->write_percent / 100 : options->writes;
    set_sizes(section, settings);
    set_pattern(section, settings);
    set_engine(section, settings);
    set_durability(section, settings);
    set_checks(section, settings);
    set_layout(section, job);
    set_pace(section, settings);
    set_length(section, job);
}
