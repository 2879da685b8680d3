/* The part of mb io in the survey. */
#include <linux/magic.h>
#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "machine/limits.h"
#include "machine/scratch.h"
#include "probes/io/probe.h"
#include "probes/io/target.h"
#include "probes/survey/steps.h"

#define SCRATCH_BYTES (512 * MIB)
#define LEAST_SCRATCH_BYTES (16 * MIB)
/* No flash cell is written this fast, so a cache has answered. */
#define CACHED_COMMIT_NS 15e3
/* With fewer, the 99th percentile is one of a handful of samples. */
#define ENOUGH_FOR_P99 1000

/* Halves until there is room. On tmpfs the file is memory, and it stays while other steps run. */
static uint64_t scratch_bytes(const struct survey *survey)
{
    struct error unused;
    if (*survey->bench->kept_scratch_fd >= 0)
        return target_present_size(*survey->bench->kept_scratch_fd);
    struct statfs system;
    bool in_memory = statfs(survey->directory, &system) == 0 && system.f_type == TMPFS_MAGIC;
    uint64_t bytes = survey->full ? 8 * SCRATCH_BYTES : SCRATCH_BYTES;
    while (bytes > LEAST_SCRATCH_BYTES &&
           ((double)bytes > survey->depth * SCRATCH_BYTES * 2 ||
            bytes > survey->bench->memory_budget / (in_memory ? 4 : 1) ||
            limits_check_disk(survey->directory, 2 * bytes, "", "", &unused) < 0))
        bytes /= 2;
    return bytes;
}

static int check_folder(const char *folder, struct error *err)
{
    int fd;
    if (!folder)
        return error_set(err, ERR_INPUT,
                         "there is no folder to write a scratch file in; name one with --dir");
    if (scratch_open(folder, &fd, err) < 0)
        return -1;
    int status = target_set_direct(fd, true);
    close(fd);
    if (status < 0)
        return error_set(err, ERR_INPUT,
                         "%s has no direct I/O, so only its cache could be measured; name a folder "
                         "on a disk with --dir",
                         folder);
    return 0;
}

static int run_io_for(struct survey *survey, double share, const char *options, struct error *err)
{
    char *folder = text_shell_join((char *[]){(char *)survey->directory}, 1);
    int status = survey_command(survey, share, err, "io %s%s --size %s %s",
                                *survey->directory == '-' ? "./" : "", folder,
                                format_size_option(scratch_bytes(survey)).s, options);
    free(folder);
    return status;
}

static int run_io(struct survey *survey, const char *options, struct error *err)
{
    return run_io_for(survey, survey->full ? 1.0 / 6 : 1.0 / 4, options, err);
}

/* "/srv/db (ext4 on /dev/nvme0n1)", from the innermost mount that holds the folder. */
static void name_location(const char *folder, struct result *result)
{
    char *path = realpath(folder, NULL);
    FILE *mounts = path ? setmntent("/proc/self/mounts", "re") : NULL;
    size_t longest = 0;
    for (const struct mntent *mount; mounts && (mount = getmntent(mounts));) {
        size_t length = strlen(mount->mnt_dir);
        if (length >= longest && text_starts_with(path, mount->mnt_dir) &&
            (length == 1 || path[length] == '/' || path[length] == '\0')) {
            longest = length;
            bool named = strcmp(mount->mnt_type, mount->mnt_fsname) != 0;
            fields_set_textf(result->extra, "location", "%s (%s%s%s)", path, mount->mnt_type,
                             named ? " on " : "", named ? mount->mnt_fsname : "");
        }
    }
    if (mounts)
        endmntent(mounts);
    free(path);
}

static int run_storage(struct survey *survey, struct error *err)
{
    if (check_folder(survey->directory, err) < 0 || run_io(survey, "--rand --direct", err) < 0 ||
        run_io(survey, "--write --sync fdatasync", err) < 0)
        return -1;
    size_t before = survey->bench->document->result_count;
    if (before)
        name_location(survey->directory, survey->bench->document->results[0]);
    if (run_io(survey, "--direct --blocksize 1M --depth 4", err) < 0) {
        /* Containers often forbid asynchronous I/O, and this figure is still worth having. */
        if (err->kind == ERR_MACHINE && survey->bench->document->result_count == before &&
            run_io(survey, "--direct --blocksize 1M", err) == 0)
            error_record(err, ERR_MACHINE,
                         "its queued reads need io_uring or libaio, and neither is allowed here");
        return -1;
    }
    if (run_io(survey, "--rand --direct --depth 32", err) < 0 ||
        (survey->full && run_io(survey, "--rand --write --direct --depth 32", err) < 0))
        return -1;
    return survey->full ? run_io(survey, "--rand --direct --sweep=depth", err) : 0;
}

static void finish_storage(struct survey *survey)
{
    const struct document *merged = survey->bench->document;
    for (size_t i = 0; i < merged->result_count; i++)
        figures_pool_tails(merged->results[i]);
}

static const struct result *find(struct result_run results, const char *pattern, const char *mode,
                                 double least_depth, double most_depth)
{
    for (size_t i = 0; i < results.count; i++) {
        const struct result *result = results.results[i];
        double depth = survey_param(result, "depth");
        if (result_has_role(result, "measurement") && depth >= least_depth && depth <= most_depth &&
            strcmp(fields_text(result->params, "pattern", ""), pattern) == 0 &&
            strcmp(fields_text(result->params, "mode", ""), mode) == 0)
            return result;
    }
    return NULL;
}

static void conclude_storage(const struct survey *survey, struct result_run results)
{
    const struct result *one_read = find(results, "rand", "read", 1, 1);
    const struct result *queued_reads = find(results, "rand", "read", 2, IO_MAX_DEPTH);
    const struct result *commits = find(results, "seq", "write", 1, 1);
    survey_key_number(survey, one_read, "latency_p50_ns", "Storage, 4K read");
    survey_key_number(survey, queued_reads, "iops", "Storage, 4K reads queued");
    survey_key_number(survey, find(results, "seq", "read", 1, IO_MAX_DEPTH), "bytes_per_s",
                      "Storage, sequential");
    survey_key_number(survey, commits, "commit_latency_p50_ns", "Storage, commit");
    if (one_read && result_warning(one_read, "page_cache")) {
        digest_add_finding(survey->document, "not_a_disk", one_read, "latency_p50_ns",
                           quantity_exact(0),
                           "The storage figures may be those of memory: no disk here was seen to "
                           "serve the reads of %s. Name a folder on one with --dir.",
                           survey->directory);
        return;
    }
    struct quantity gain =
        quantity_ratio(quantity_of(queued_reads, "iops"), quantity_of(one_read, "iops"));
    if (quantity_above(gain, STRIKING))
        digest_add_finding(survey->document, "queue_depth", queued_reads, "iops", gain,
                           "Storage serves %s as many random reads with %.0f in flight.",
                           quantity_format_ratio(gain).s, survey_param(queued_reads, "depth"));
    struct quantity commit = quantity_of(commits, "commit_latency_p50_ns");
    struct label tail = {""};
    if (quantity_above(quantity_of(commits, "ios"), ENOUGH_FOR_P99))
        tail = label_printf("; 1 commit in 100 takes over %s",
                            survey_value(commits, "commit_latency_p99_ns").s);
    if (quantity_above(commit, 0))
        digest_add_finding(survey->document, "commit_rate", commits, "commit_latency_p50_ns",
                           commit, "One writer commits %s times a second%s.%s",
                           quantity_format_range(quantity_of(commits, "iops"), "count").s, tail.s,
                           quantity_below(commit, CACHED_COMMIT_NS)
                               ? " That is a cache's speed: check that it survives a power cut."
                               : "");
}

/* Cloud volumes limit I/Os and bytes apart, each with its own burst credits. Reads spend those as
 * writes do, and do not wear the device. */
static int read_queued(struct survey *survey, const char *options, struct error *err)
{
    bool first = !bench_repeats(survey->bench);
    if ((first && check_folder(survey->directory, err) < 0) ||
        run_io_for(survey, 1, options, err) < 0)
        return -1;
    if (first && survey->bench->document->result_count)
        name_location(survey->directory, survey->bench->document->results[0]);
    return 0;
}

static int read_randomly(struct survey *survey, struct error *err)
{
    return read_queued(survey, "--rand --direct --depth 32", err);
}

static int read_in_sequence(struct survey *survey, struct error *err)
{
    return read_queued(survey, "--direct --blocksize 1M --depth 4", err);
}

/* The two share one scratch file. */
static const struct long_run_figure storage_over_time[] = {
    {"storage-random", "Random 4K reads", "iops", 4, read_randomly, SCRATCH_BYTES},
    {"storage-sequential", "Sequential reads", "bytes_per_s", 3, read_in_sequence},
    {0},
};

const struct survey_step io_steps[] = {
    {"storage", 3.6, NULL, conclude_storage, TAKES_PAGES | TAKES_DIRECTORY, run_storage,
     finish_storage, .long_run = storage_over_time},
    {0},
};
