/* The guards that stand between a run and somebody's data. */
#include "probes/io/target.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/file_guard.h"
#include "machine/storage_use.h"

static bool exists_already(const struct io_target *target)
{
    return target->kind == TARGET_FILE || target->kind == TARGET_DEVICE;
}

static int refuse_if_in_use(const struct io_target *target, struct error *err)
{
    char *user = storage_user(&target->status);
    if (!user)
        user = file_lock_holder(target->fd);
    if (!user)
        return 0;
    error_record(err, ERR_INPUT,
                 "%s is in use: %s; mb will not write to it, even with --overwrite; name a "
                 "directory to write to a scratch file",
                 target->path, user);
    free(user);
    return -1;
}

static int refuse_without_consent(const struct io_target *target, enum io_consent consent,
                                  struct error *err)
{
    if (consent == IO_OVERWRITE)
        return 0;
    char *signature = storage_signature(target->fd);
    if (!signature && consent == IO_OVERWRITE_UNFORMATTED)
        return 0;
    error_record(err, ERR_INPUT,
                 "writing would destroy what is in %s (%s), where libblkid found %s; add "
                 "--overwrite if that is meant, or name a directory to write to a scratch file",
                 target->path, format_size(target->size).s,
                 signature ? signature : "no file system, partition table or other signature");
    free(signature);
    return -1;
}

int guard_write(const struct io_target *target, enum io_consent consent, struct error *err)
{
    if (!exists_already(target))
        return 0;
    if (refuse_if_in_use(target, err) < 0)
        return -1;
    if (target->kind == TARGET_DEVICE && target->has_device &&
        blockdev_is_read_only(&target->device))
        return error_set(err, ERR_INPUT, "%s is a read-only device; only reads can run on it",
                         target->path);
    if (refuse_without_consent(target, consent, err) < 0)
        return -1;
    if (faccessat(AT_FDCWD, target->path, W_OK, AT_EACCESS) < 0)
        return error_errno(err, ERR_INPUT, "cannot write to %s", target->path);
    return 0;
}

int guard_overlap(const struct io_target *targets, size_t count, const char *dump_path, bool writes,
                  struct error *err)
{
    struct stat dump;
    bool has_dump = dump_path && (strcmp(dump_path, "-") ? stat(dump_path, &dump)
                                                         : fstat(STDIN_FILENO, &dump)) == 0;
    for (const struct io_target *a = targets; a < targets + count; a++) {
        if (!exists_already(a))
            continue;
        if (writes && has_dump && storage_overlaps(&a->status, &dump))
            return error_set(err, ERR_INPUT, "the replay would write over its own dump, %s",
                             dump_path);
        for (const struct io_target *b = targets; b < a; b++)
            if (exists_already(b) && storage_overlaps(&a->status, &b->status))
                return error_set(err, ERR_INPUT, "%s and %s share their bytes; name one of them",
                                 b->path, a->path);
    }
    return 0;
}

struct output {
    const char *option, *path;
};

static bool path_overlaps(const char *path, const struct stat *other)
{
    struct stat status;
    return path && stat(path, &status) == 0 &&
           (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) && storage_overlaps(&status, other);
}

static const char *target_under(const struct io_settings *settings, const struct stat *output)
{
    for (size_t i = 0; i < settings->target_count; i++)
        if (path_overlaps(settings->targets[i], output))
            return settings->targets[i];
    return NULL;
}

static int guard_output(const struct io_settings *settings, struct output output, struct error *err)
{
    struct stat status;
    if (stat(output.path, &status) < 0)
        return 0;
    const char *target = target_under(settings, &status);
    if (target)
        return error_set(err, ERR_INPUT, "%s %s would replace the target %s; choose another name",
                         output.option, output.path, target);
    if (path_overlaps(settings->replay_path, &status))
        return error_set(err, ERR_INPUT, "%s %s would replace the dump; choose another name",
                         output.option, output.path);
    char *reason = storage_why_protected(output.path);
    if (!reason)
        return 0;
    error_record(err, ERR_INPUT, "%s will not replace %s: %s; choose another name", output.option,
                 output.path, reason);
    free(reason);
    return -1;
}

/* Also of files that do not exist yet. */
static bool same_destination(const char *a, const char *b)
{
    const char *name_a = basename(a), *name_b = basename(b);
    char *folder_a = alloc_printf("%.*s.", (int)(name_a - a), a);
    char *folder_b = alloc_printf("%.*s.", (int)(name_b - b), b);
    bool same = !strcmp(a, b) || file_is_same(a, b) ||
                (!strcmp(name_a, name_b) && file_is_same(folder_a, folder_b));
    free(folder_a);
    free(folder_b);
    return same;
}

int io_check_outputs(const struct io_settings *settings, struct error *err)
{
    const struct output outputs[] = {{"--output", settings->result_path},
                                     {"--logfile", settings->log_path},
                                     {"--aio-tracefile", settings->queue_log_path}};
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (!outputs[i].path)
            continue;
        if (guard_output(settings, outputs[i], err) < 0)
            return -1;
        for (size_t j = 0; j < i; j++)
            if (outputs[j].path && same_destination(outputs[i].path, outputs[j].path))
                return error_set(err, ERR_INPUT, "%s and %s both name %s; give each its own file",
                                 outputs[j].option, outputs[i].option, outputs[i].path);
    }
    struct stat printed;
    const char *target = fstat(STDOUT_FILENO, &printed) ? NULL : target_under(settings, &printed);
    if (target)
        return error_set(err, ERR_INPUT, "standard output goes into the target %s", target);
    return 0;
}
