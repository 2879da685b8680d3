/* The files and devices of a list of jobs. */
#include "probes/io/job_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file_guard.h"
#include "machine/scratch.h"
#include "machine/storage_use.h"
#include "probes/io/content.h"
#include "probes/io/settings.h"

#define MAX_END_BYTES (UINT64_C(1) << 62)

static bool same_storage(const struct stat *a, const struct stat *b)
{
    if (S_ISBLK(a->st_mode) && S_ISBLK(b->st_mode))
        return a->st_rdev == b->st_rdev;
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool exists_already(const struct job_file *file)
{
    return file->target.kind == TARGET_FILE || file->target.kind == TARGET_DEVICE;
}

static bool job_writes(const struct io_job *job)
{
    const struct io_settings *settings = &job->settings;
    return settings->engine != IO_ENGINE_NULL && (settings->write_share > 0 || settings->prefill);
}

/* The size of a file that does not exist yet is left at 0, for its users to set. */
static int add_file(struct job_files *files, const char *path, struct job_file file,
                    struct error *err)
{
    struct stat status;
    bool exists = path && stat(path, &status) == 0 && !S_ISDIR(status.st_mode);
    APPEND(files->items, files->count, file);
    struct io_target *target = &files->items[files->count - 1].target;
    if (target_inspect(target, path, &(struct io_settings){.size_bytes = !exists}, err) < 0)
        return -1;
    target->number = files->count - 1;
    if (target->fd < 0) {
        target->size = target->end = 0;
        target->start = UINT64_MAX;
    }
    return 0;
}

/* A mistyped device must not become a file in the memory behind /dev. */
static bool holds_devices(const char *directory, const struct stat *status)
{
    struct stat dev;
    char *real = realpath(directory, NULL);
    bool under_dev = real && (!strcmp(real, "/dev") || !strncmp(real, "/dev/", strlen("/dev/")));
    free(real);
    return under_dev && stat("/dev", &dev) == 0 && dev.st_dev == status->st_dev;
}

static int find_missing(struct job_files *files, const char *path, size_t *number,
                        struct error *err)
{
    const char *name = basename(path);
    int length = (int)(name - path);
    char *directory =
        length ? alloc_printf("%.*s", length - (length > 1), path) : alloc_string(".");
    struct stat status;
    const char *cause = lstat(path, &status) == 0                ? "it is a link to nothing"
                        : !*name || stat(directory, &status) < 0 ? "its directory is missing"
                        : holds_devices(directory, &status)      ? "there is no such device"
                                                                 : NULL;
    if (cause) {
        free(directory);
        return error_set(err, ERR_INPUT, "%s does not exist: %s", path, cause);
    }
    for (*number = 0; *number < files->count; ++*number) {
        const struct job_file *file = &files->items[*number];
        if (file->name && !strcmp(file->name, name) &&
            same_storage(&file->target.status, &status)) {
            free(directory);
            return 0;
        }
    }
    return add_file(files, directory,
                    (struct job_file){.directory = directory, .name = alloc_string(name)}, err);
}

/* Gives the index of the file that a job means by this path, which it adds if it is new. */
static int find_file(struct job_files *files, const struct io_job *job, const char *path,
                     size_t *number, struct error *err)
{
    struct stat status;
    bool found = path && stat(path, &status) == 0, missing = path && !found && errno == ENOENT;
    bool exists = found && !S_ISDIR(status.st_mode);
    if (job->settings.engine == IO_ENGINE_NULL && !exists)
        path = NULL;
    else if (missing)
        return find_missing(files, path, number, err);
    for (*number = exists ? 0 : files->count; *number < files->count; ++*number)
        if (exists_already(&files->items[*number]) &&
            same_storage(&files->items[*number].target.status, &status))
            return 0;
    return add_file(files, path, (struct job_file){0}, err);
}

static int open_session(struct job_files *files, size_t index, struct error *err)
{
    const struct io_job *job = &files->jobs->items[index];
    const struct io_settings *settings = &job->settings;
    struct io_session *session = &files->sessions[index];
    size_t each = job_targets(job);
    session->settings = settings;
    session->targets = alloc_zeroed(job_copies(job) * each, sizeof *session->targets);
    session->target_count = job_copies(job) * each;
    for (size_t i = 0; i < session->target_count; i++) {
        const char *path =
            settings->target_count ? settings->targets[job->targets_by_copy ? i : i % each] : NULL;
        if (find_file(files, job, path, &session->targets[i].number, err) < 0)
            return -1;
        struct job_file *file = &files->items[session->targets[i].number];
        file->users++;
        file->written |= job_writes(job);
        file->direct |= settings->direct;
    }
    return 0;
}

static uint64_t bytes_or_share(uint64_t bytes, double share, uint64_t whole, uint64_t block)
{
    return share > 0 ? rounded_up((uint64_t)(share * (double)whole), block) : bytes;
}

static bool gives_size(const struct io_job *job)
{
    return (job->settings.size_bytes || job->settings.end_bytes) && !(job->start_share > 0) &&
           !(job->size_share > 0) && !(job->start_step_share > 0);
}

/* The job's settings, with the range of one copy in a file of that size. */
static int range_of_copy(const struct io_job *job, unsigned copy, uint64_t whole,
                         struct io_settings *range, struct error *err)
{
    uint64_t block = settings_sizes(&job->settings).least, shift;
    uint64_t step = bytes_or_share(job->start_step_bytes, job->start_step_share, whole, block);
    *range = job->settings;
    range->start_bytes = bytes_or_share(range->start_bytes, job->start_share, whole, block);
    if (__builtin_mul_overflow(step, copy, &shift) ||
        (shift | range->start_bytes | range->size_bytes | range->end_bytes) >= MAX_END_BYTES)
        return error_set(err, ERR_INPUT, "its range ends beyond %s, where no file can",
                         format_size((double)MAX_END_BYTES).s);
    range->start_bytes += shift;
    range->end_bytes += range->end_bytes ? shift : 0;
    if (job->size_share > 0) {
        uint64_t size = (uint64_t)(job->size_share * (double)whole) / block * block;
        range->size_bytes = smaller(larger(size, block), excess(whole, range->start_bytes));
    }
    return 0;
}

static int set_range(struct job_file *file, const struct io_job *job, unsigned copy,
                     struct io_target *target, struct error *err)
{
    struct io_target *whole = &file->target;
    if (whole->fd < 0 && !whole->size && !gives_size(job)) {
        if (file->name)
            return error_set(err, ERR_INPUT,
                             "%s/%s does not exist; give a size for the scratch file that would "
                             "stand for it",
                             file->directory, file->name);
        whole->size = IO_DEFAULT_SCRATCH_BYTES;
    }
    struct io_settings range;
    if (range_of_copy(job, copy, whole->size, &range, err) < 0)
        return -1;
    *target = *whole;
    if (whole->fd < 0 && (range.size_bytes || range.end_bytes))
        target->size = 0; /* so that the range sets it */
    if (target_set_range(target, &range, err) < 0)
        return -1;
    if (target->grows && file->users > 1)
        return error_set(err, ERR_INPUT,
                         "it appends to %s, which another job or copy uses too; give each its own "
                         "file",
                         file->name);
    if (whole->fd < 0) {
        whole->start = smaller(whole->start, target->start);
        whole->size = whole->end = larger(whole->size, target->end);
        whole->grows = target->grows;
    }
    return 0;
}

static int set_ranges(struct job_files *files, size_t index, struct error *err)
{
    const struct io_job *job = &files->jobs->items[index];
    struct io_session *session = &files->sessions[index];
    for (size_t i = 0; i < session->target_count; i++) {
        struct io_target *target = &session->targets[i];
        if (set_range(&files->items[target->number], job, i / job_targets(job), target, err) < 0)
            return -1;
    }
    return 0;
}

static int guard_file(const struct job_files *files, const struct io_job *job,
                      const struct job_file *file, struct error *err)
{
    const struct io_target *target = &file->target;
    if (!exists_already(file))
        return 0;
    if (job->settings.direct && target_check_direct(target, err) < 0)
        return -1;
    if (!job_writes(job))
        return 0;
    if (job->settings.append)
        return error_set(err, ERR_INPUT,
                         "mb appends only to a scratch file, and %s exists already; give a name "
                         "that does not exist, or only a directory",
                         target->path);
    for (size_t i = 0; i < files->jobs->source_count; i++)
        if (file_is_same(files->jobs->sources[i], target->path))
            return error_set(err, ERR_INPUT, "it would write over the job file %s", target->path);
    for (const struct job_file *other = files->items; other < files->items + files->count; other++)
        if (other != file && exists_already(other) &&
            storage_overlaps(&target->status, &other->target.status))
            return error_set(err, ERR_INPUT, "%s and %s share their bytes; name one of them",
                             target->path, other->target.path);
    return guard_write(target, job->settings.consent, err);
}

static int guard_job(struct job_files *files, size_t index, struct error *err)
{
    const struct io_job *job = &files->jobs->items[index];
    const struct io_session *session = &files->sessions[index];
    struct io_settings outputs = job->settings;
    outputs.result_path = files->jobs->result_path;
    if (io_check_outputs(&outputs, err) < 0)
        return -1;
    for (size_t i = 0; i < session->target_count; i++) {
        size_t number = session->targets[i].number;
        bool as_first_copy =
            i >= job_targets(job) && number == session->targets[i % job_targets(job)].number;
        if (!as_first_copy && guard_file(files, job, &files->items[number], err) < 0)
            return -1;
    }
    return 0;
}

static bool share_a_file(const struct io_session *a, const struct io_session *b)
{
    for (size_t i = 0; i < a->target_count; i++)
        for (size_t j = 0; j < b->target_count; j++) {
            const struct io_target *x = &a->targets[i], *y = &b->targets[j];
            if (x->number == y->number && x->start < y->end && y->start < x->end)
                return true;
        }
    return false;
}

/* Another job's writes would look like damage. */
static int check_verify(struct job_files *files, size_t index, struct error *err)
{
    const struct io_job *jobs = files->jobs->items, *job = &jobs[index];
    for (size_t i = 0; job->settings.verify && i < files->jobs->count; i++) {
        bool together = jobs[i].stage == job->stage;
        bool leaves_no_stamps = i < index && !jobs[i].settings.verify;
        if (i != index && job_writes(&jobs[i]) &&
            (together || (leaves_no_stamps && job->settings.write_share < 1)) &&
            share_a_file(&files->sessions[index], &files->sessions[i]))
            return error_set(err, ERR_INPUT,
                             "it cannot verify blocks that job %s writes over; give each its own "
                             "file or range",
                             jobs[i].name);
    }
    return 0;
}

/* All scratch files exist at once, so those of one file system must fit together. */
static int check_room(const struct job_files *files, struct error *err)
{
    bool *counted = alloc_zeroed(files->count, sizeof *counted);
    int status = 0;
    for (size_t i = 0; i < files->count && status == 0; i++) {
        const struct io_target *first = &files->items[i].target;
        if (first->kind != TARGET_SCRATCH || counted[i])
            continue;
        uint64_t bytes = 0;
        for (size_t j = i; j < files->count; j++) {
            const struct io_target *other = &files->items[j].target;
            if (other->kind == TARGET_SCRATCH && other->status.st_dev == first->status.st_dev) {
                counted[j] = true;
                bytes += smaller(other->end - other->start, UINT64_MAX - bytes);
            }
        }
        status =
            scratch_check(first->path, bytes,
                          "that is for the files of all jobs and copies; make them smaller", err);
    }
    free(counted);
    return status;
}

static int set_given_ranges(struct job_files *files, size_t index, struct error *err)
{
    return gives_size(&files->jobs->items[index]) ? set_ranges(files, index, err) : 0;
}

static int set_other_ranges(struct job_files *files, size_t index, struct error *err)
{
    return gives_size(&files->jobs->items[index]) ? 0 : set_ranges(files, index, err);
}

int job_files_inspect(struct job_files *files, const struct io_jobs *jobs, struct error *err)
{
    /* The guards come before the ranges: a write aimed at a file system is the worse mistake. A job
     * that gives no size comes after those that do, since it takes the size that they give a file.
     */
    static int (*const steps[])(struct job_files *, size_t, struct error *) = {
        open_session, guard_job, set_given_ranges, set_other_ranges, check_verify};
    *files =
        (struct job_files){jobs, .sessions = alloc_zeroed(jobs->count, sizeof *files->sessions)};
    for (size_t step = 0; step < COUNT_OF(steps); step++)
        for (size_t i = 0; i < jobs->count; i++)
            if (steps[step](files, i, err) < 0)
                return error_prefix(err, "job %s", jobs->items[i].name);
    return check_room(files, err);
}

/* All are claimed before any is written, so that a refusal leaves every one as it was. */
static int claim_all(struct job_files *files, struct error *err)
{
    for (struct job_file *file = files->items; file < files->items + files->count; file++) {
        bool scratch = file->target.kind == TARGET_SCRATCH;
        if (((scratch || file->written) && target_claim(&file->target, err) < 0) ||
            (scratch && file->direct && target_check_direct(&file->target, err) < 0))
            return -1;
    }
    return 0;
}

int job_files_ready(struct job_files *files, const struct bench *bench, struct error *err)
{
    if (claim_all(files, err) < 0)
        return -1;
    uint64_t generation = ANY_GENERATION;
    for (size_t i = 0; i < files->jobs->count && generation == ANY_GENERATION; i++)
        if (files->jobs->items[i].settings.verify)
            generation = content_new_generation();
    for (struct job_file *file = files->items; file < files->items + files->count; file++)
        if (file->target.kind == TARGET_SCRATCH && !file->target.grows &&
            fill_target(bench, &file->target, generation, err) < 0)
            return -1;

    struct stopwatch stopwatch = stopwatch_calibrated();
    for (size_t i = 0; i < files->jobs->count; i++) {
        struct io_session *session = &files->sessions[i];
        session->stopwatch = stopwatch;
        session->fill_generation = generation;
        log_open(&session->io_log, NULL, err);
        for (struct io_target *t = session->targets; t < session->targets + session->target_count;
             t++) {
            t->fd = files->items[t->number].target.fd;
            if (session->settings->prefill && t->kind != TARGET_SCRATCH &&
                fill_target(bench, t, generation, err) < 0)
                return -1;
        }
    }
    return 0;
}

int job_files_refresh(struct io_session *session, struct error *err)
{
    if (session->settings->engine == IO_ENGINE_NULL)
        return 0;
    for (struct io_target *t = session->targets; t < session->targets + session->target_count;
         t++) {
        if (t->grows && ftruncate(t->fd, 0) < 0)
            return error_errno(err, ERR_MACHINE, "cannot empty the scratch file in %s", t->path);
        if (session->settings->drop_cache)
            posix_fadvise(t->fd, (off_t)t->start, (off_t)(t->end - t->start), POSIX_FADV_DONTNEED);
        if (t->kind == TARGET_FILE)
            t->unwritten_bytes = storage_unwritten_bytes(t->fd, t->start, t->end);
    }
    return 0;
}

void job_files_close(struct job_files *files)
{
    for (size_t i = 0; files->sessions && i < files->jobs->count; i++)
        free(files->sessions[i].targets);
    for (size_t i = 0; i < files->count; i++) {
        target_close(&files->items[i].target);
        free(files->items[i].directory);
        free(files->items[i].name);
    }
    free(files->sessions);
    free(files->items);
}
