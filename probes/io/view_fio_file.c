#include "probes/io/view_fio_file.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

bool fio_can_spell(const char *text)
{
    static const char *const special[] = {";", "#", "${", "$pagesize", "$ncpus", "$mb_memory"};
    for (size_t i = 0; i < COUNT_OF(special); i++)
        if (strstr(text, special[i]))
            return false;
    for (const char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at))
            return false;
    return text[0] != ' ' && !text_ends_with(text, " ");
}

/* Each of these prints nothing for zero or NULL. */
static void print_text(FILE *out, const char *option, const char *value)
{
    if (value)
        fprintf(out, "%s=%s\n", option, value);
}

static void print_count(FILE *out, const char *option, uint64_t value)
{
    if (value)
        fprintf(out, "%s=%" PRIu64 "\n", option, value);
}

static void print_extent(FILE *out, const char *option, uint64_t bytes, double share)
{
    if (share > 0)
        fprintf(out, "%s=%.0f%%\n", option, 100 * share);
    else if (bytes)
        print_text(out, option, format_size_option(bytes).s);
}

static void print_time(FILE *out, const char *option, double seconds)
{
    uint64_t us = (uint64_t)llround(seconds * 1e6);
    if (us % 1000)
        fprintf(out, "%s=%" PRIu64 "us\n", option, us);
    else if (us % 1000000)
        fprintf(out, "%s=%" PRIu64 "ms\n", option, us / 1000);
    else if (us)
        fprintf(out, "%s=%" PRIu64 "s\n", option, us / 1000000);
}

/* A value for reads and one for writes, of which an empty one sets nothing. */
static void print_pair(FILE *out, const char *option, const struct io_settings *settings,
                       char *values[2])
{
    const char *read = values[OP_READ] ? values[OP_READ] : "";
    const char *write = values[OP_WRITE] ? values[OP_WRITE] : "";
    bool is_mixed = settings->write_share > 0 && settings->write_share < 1;
    if (is_mixed && strcmp(read, write) != 0)
        fprintf(out, "%s=%s,%s\n", option, read, write);
    else if (*read || *write)
        print_text(out, option, *read ? read : write);
    free(values[OP_READ]);
    free(values[OP_WRITE]);
}

static void print_files(FILE *out, const struct io_job *job, const struct fio_naming *naming)
{
    const struct io_settings *settings = &job->settings;
    bool is_scratch = naming->filename ? strcmp(naming->filename, FIO_SCRATCH_NAME) == 0
                                       : !naming->format && settings->engine != IO_ENGINE_NULL;
    print_text(out, "directory", naming->directory);
    print_text(out, "filename", naming->filename);
    print_text(out, "filename_format", naming->format);
    print_count(out, "nrfiles", naming->files > 1 ? naming->files : 0);
    if (naming->must_exist)
        fputs("allow_file_create=0\n", out);
    if (settings->append)
        fputs("file_append=1\nfallocate=none\n", out);
    print_count(out, "overwrite", is_scratch && !settings->append);
    print_count(out, "unlink", is_scratch);
    print_extent(out, "offset", settings->start_bytes, job->start_share);
    print_extent(out, "offset_increment", job->start_step_bytes, job->start_step_share);
    size_t files = settings->target_count / (job->targets_by_copy ? job->copies : 1);
    print_extent(out, "size", settings->size_bytes * files, job->size_share);
}

static void print_sizes(FILE *out, const struct io_settings *settings)
{
    char *single[2] = {0}, *range[2] = {0}, *split[2] = {0};
    print_extent(out, "bs", settings->block_bytes, 0);
    for (int i = OP_READ; i <= OP_WRITE; i++) {
        const struct io_sizes *sizes = &settings->sizes[i];
        if (sizes->count == 1)
            single[i] = alloc_string(format_size_option(sizes->split[0].bytes).s);
        if (sizes->least_bytes)
            range[i] = alloc_printf("%s-%s", format_size_option(sizes->least_bytes).s,
                                    format_size_option(sizes->most_bytes).s);
        for (unsigned k = 0; sizes->count > 1 && k < sizes->count; k++)
            alloc_append(&split[i], ":", "%s/%.0f", format_size_option(sizes->split[k].bytes).s,
                         100 * sizes->split[k].share);
    }
    print_pair(out, "bs", settings, single);
    print_pair(out, "bsrange", settings, range);
    print_pair(out, "bssplit", settings, split);
}

static void print_zones(FILE *out, const struct io_settings *settings)
{
    unsigned count = settings->zone_count;
    bool in_percent = true;
    while (settings->zones[count - 1].io_share == 0)
        count--;
    for (unsigned i = 0; i < count; i++) {
        double percent = 100 * settings->zones[i].range_share;
        in_percent &= percent > 0.5 && fabs(percent - round(percent)) < 1e-9;
    }
    fputs(in_percent ? "random_distribution=zoned" : "random_distribution=zoned_abs", out);
    for (const struct io_zone *zone = settings->zones; zone < settings->zones + count; zone++)
        fprintf(out, ":%.0f/%.0f", 100 * zone->io_share,
                zone->range_share * (in_percent ? 100 : (double)settings->size_bytes));
    fputc('\n', out);
}

static void print_pattern(FILE *out, const struct io_settings *settings, uint64_t seed)
{
    bool is_random = settings->pattern != IO_SEQ;
    bool is_mixed = settings->write_share > 0 && settings->write_share < 1;
    fprintf(out, "rw=%s%s%s%s\n", is_random ? "rand" : "",
            is_mixed                    ? "rw"
            : settings->write_share > 0 ? "write"
                                        : "read",
            settings->skip_bytes ? ":" : "",
            settings->skip_bytes ? format_size_option(settings->skip_bytes).s : "");
    if (is_mixed)
        fprintf(out, "rwmixwrite=%.0f\n", 100 * settings->write_share);
    print_sizes(out, settings);
    if (!is_random)
        return;
    print_extent(out, "blockalign", settings->align_bytes, 0);
    if (settings->sequential_share > 0)
        fprintf(out, "percentage_random=%.0f\n", 100 * (1 - settings->sequential_share));
    if (settings->pattern != IO_SHUFFLE)
        fputs("norandommap=1\n", out);
    else if (settings->block_bytes || settings->align_bytes)
        fputs("random_generator=lfsr\n", out);
    if (settings->pattern == IO_ZIPF)
        fprintf(out, "random_distribution=zipf:%g\n", settings->zipf_exponent);
    else if (settings->pattern == IO_PARETO)
        fprintf(out, "random_distribution=pareto:%g\n", settings->pareto_share);
    else if (settings->pattern == IO_ZONED)
        print_zones(out, settings);
    print_count(out, "randseed", seed);
}

/* fio is given the batches and the registered buffers and files that mb uses. */
static void print_engine(FILE *out, const struct io_settings *settings)
{
    print_text(out, "ioengine",
               settings->engine == IO_ENGINE_SYNC ? "psync" : io_engine_names[settings->engine]);
    print_count(out, "iodepth", settings->depth);
    if (settings->depth > 1) {
        print_count(out, "iodepth_batch_submit", settings->depth);
        print_count(out, "iodepth_batch_complete_max", settings->depth);
    }
    if (settings->engine == IO_ENGINE_URING)
        fputs("fixedbufs=1\nregisterfiles=1\n", out);
    print_count(out, "hipri", settings->poll_device);
    print_count(out, "sqthread_poll", settings->poll_submissions);
    fprintf(out, "direct=%d\ninvalidate=%d\n", settings->direct, settings->drop_cache);
    if (settings->sync == IO_SYNC_FSYNC || settings->sync == IO_SYNC_FDATASYNC)
        print_count(out, io_sync_names[settings->sync],
                    settings->sync_every ? settings->sync_every : 1);
    else if (settings->sync != IO_SYNC_NONE)
        print_text(out, "sync", io_sync_names[settings->sync]);
    print_count(out, "end_fsync", settings->sync_at_end);
}

/* fio takes limits in I/Os or in bytes, but not one of each. */
static void print_pace(FILE *out, const struct io_settings *settings)
{
    const struct io_limit *limits = settings->limits;
    bool in_bytes = limits[OP_READ].bytes_per_s > 0 || limits[OP_WRITE].bytes_per_s > 0;
    char *values[2] = {0};
    for (int i = OP_READ; i <= OP_WRITE; i++) {
        double bytes =
            limits[i].bytes_per_s + limits[i].iops * (double)settings->sizes[i].split[0].bytes;
        if (limits[i].iops + limits[i].bytes_per_s > 0)
            values[i] = in_bytes ? alloc_string(format_size_option((uint64_t)bytes).s)
                                 : alloc_printf("%.0f", limits[i].iops);
    }
    print_pair(out, in_bytes ? "rate" : "rate_iops", settings, values);
    print_text(out, "rate_process", settings->poisson ? "poisson" : NULL);
    print_count(out, "thinktime", settings->think_sleep_us);
    print_count(out, "thinktime_blocks", settings->think_every > 1 ? settings->think_every : 0);
}

static void print_course(FILE *out, const struct io_job *job)
{
    const struct io_settings *settings = &job->settings;
    uint64_t loops = settings->passes ? settings->passes : 1;
    print_extent(out, "io_size", settings->io_bytes, 0);
    print_count(out, "loops", loops > 1 ? loops : 0);
    print_count(out, "number_ios", settings->count / loops);
    print_time(out, "runtime", settings->seconds);
    print_count(out, "time_based",
                !settings->io_bytes && !settings->passes && settings->seconds > 0);
    print_time(out, "ramp_time", settings->warmup_s);
    print_time(out, "startdelay", job->delay_s);
    print_count(out, "exitall", job->ends_stage);
    if (settings->verify)
        fputs("verify=crc32c\nverify_state_save=0\n", out);
    print_text(out, "continue_on_error", settings->continue_on_error ? "all" : NULL);
}

static void print_heading(FILE *out, const struct io_job *job, const struct io_job *before,
                          const char *name)
{
    /* As the name of a section, these would mean something else. */
    bool is_special = text_starts_with(name, "global") || text_starts_with(name, "/dev/");
    fprintf(out, "%s[%s]\n", before ? "\n" : "", is_special ? "job" : name);
    print_text(out, "name", is_special ? name : NULL);
    if (before && before->stage != job->stage)
        fputs("stonewall\n", out);
    else if (before && before->group != job->group)
        fputs("new_group\n", out);
    print_count(out, "group_reporting", job->group > 0);
    if (job->copies > 1)
        fprintf(out, "numjobs=%u\nthread=1\n", job->copies);
    if (job->cpus)
        fprintf(out, "cpus_allowed=%s\ncpus_allowed_policy=split\n", job->cpus);
}

int fio_file_print(FILE *out, const struct fio_file *file, struct error *err)
{
    for (size_t i = 0; i < file->job_count; i++) {
        const struct fio_naming *naming = &file->namings[i];
        const char *texts[] = {naming->job, naming->directory, naming->filename, naming->format,
                               file->jobs[i].cpus};
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            if (texts[k] && !fio_can_spell(texts[k]))
                return error_set(err, ERR_INPUT,
                                 "--print-fio: a job file cannot spell a name in job %zu; use a "
                                 "link with a plain name",
                                 i + 1);
    }
    for (size_t i = 0; i < file->job_count; i++) {
        const struct io_job *job = &file->jobs[i];
        print_heading(out, job, i ? job - 1 : NULL, file->namings[i].job);
        if (job->settings.pattern != IO_REPLAY) {
            print_files(out, job, &file->namings[i]);
            print_pattern(out, &job->settings, file->seed);
        }
        print_engine(out, &job->settings);
        print_pace(out, &job->settings);
        print_course(out, job);
    }
    return 0;
}
