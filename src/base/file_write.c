/* Writes files so that a failure or a crash leaves the earlier contents in place. */
#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file_guard.h"
#include "base/interrupt.h"

/* The length of the path up to and with its last slash. */
static int folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path + 1) : 0;
}

/* Unlike realpath, this also follows a link to a file that is not there yet. */
static char *follow_links(const char *path)
{
    char *current = alloc_string(path), target[PATH_MAX];
    ssize_t length;
    for (int hops = 0; hops < 40 && (length = readlink(current, target, sizeof target - 1)) > 0;
         hops++) {
        target[length] = '\0';
        char *next =
            alloc_printf("%.*s%s", target[0] == '/' ? 0 : folder_length(current), current, target);
        free(current);
        current = next;
    }
    return current;
}

/* Standard output or error under another name. Renaming over the file behind it would cut off
 * whatever else is written there. */
static int standard_stream(const struct stat *status)
{
    struct stat stream;
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && stream.st_dev == status->st_dev &&
            stream.st_ino == status->st_ino)
            return fd;
    return -1;
}

static bool written_in_place(const struct stat *status)
{
    return !S_ISREG(status->st_mode) || standard_stream(status) >= 0;
}

static int refuse_existing(const char *path, const struct stat *status, struct error *err)
{
    if (S_ISBLK(status->st_mode))
        return error_set(err, ERR_INPUT, "will not write to %s: it is a block device; name a file",
                         path);
    if (S_ISDIR(status->st_mode))
        return error_set(err, ERR_INPUT, "cannot write %s: it is a folder; name a file in it",
                         path);
    if (standard_stream(status) < 0 && access(path, W_OK) < 0)
        return error_errno(err, ERR_INPUT, "cannot write %s", path);
    return 0;
}

static int open_temporary(struct atomic_file *file, const struct stat *replaced)
{
    file->temporary = alloc_printf("%.*s.mb-%ld-%llx.tmp", folder_length(file->path), file->path,
                                   (long)getpid(), (unsigned long long)clock_ns());
    int fd = open(file->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0 && replaced)
        fchmod(fd, replaced->st_mode & 0777);
    return fd;
}

int atomic_file_open_unguarded(struct atomic_file *file, const char *path, struct error *err)
{
    struct stat status;
    *file = (struct atomic_file){0};
    if (!*path)
        return error_set(err, ERR_INPUT, "the name of the output file is empty");
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return error_errno(err, ERR_INPUT, "cannot write %s", path);
    if (exists && refuse_existing(path, &status, err) < 0)
        return -1;
    int fd;
    if (exists && written_in_place(&status)) {
        int stream = standard_stream(&status);
        file->path = alloc_string(path);
        fflush(stdout);
        fd = stream >= 0 ? fcntl(stream, F_DUPFD_CLOEXEC, 0) : open(path, O_WRONLY | O_CLOEXEC);
    } else {
        file->path = follow_links(path);
        fd = open_temporary(file, exists ? &status : NULL);
    }
    if (fd >= 0 && (file->stream = fdopen(fd, "w")))
        return 0;
    error_record_errno(err, ERR_INPUT, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    atomic_file_abandon(file);
    return -1;
}

int atomic_file_open(struct atomic_file *file, const char *path, struct error *err)
{
    if (atomic_file_open_unguarded(file, path, err) < 0)
        return -1;
    if (!file->temporary || file_guard(path, err) == 0)
        return 0;
    atomic_file_abandon(file);
    return -1;
}

static int rename_temporary(struct atomic_file *file, const char *path, struct error *err)
{
    if (rename(file->temporary, path) < 0)
        return error_errno(err, ERR_MACHINE, "cannot write %s", path);
    free(file->temporary);
    file->temporary = NULL;
    return 0;
}

static int put_in_place(struct atomic_file *file, struct error *err)
{
    if (file_guard(file->path, err) < 0) {
        char *beside = file_name_beside(file->path, "new");
        if (rename_temporary(file, beside, err) == 0)
            error_record(err, ERR_INPUT, "%s (this one is saved as %s)", err->message, beside);
        free(beside);
        return -1;
    }
    bool partial = file->partial || interrupted();
    if ((partial && file_keep_earlier(file->path, true, err) < 0) ||
        rename_temporary(file, file->path, err) < 0)
        return -1;
    if (!partial)
        file_forget_earlier(file->path);
    return 0;
}

int atomic_file_commit(struct atomic_file *file, struct error *err)
{
    int result = 0;
    if (fflush(file->stream) != 0 || ferror(file->stream) ||
        (file->temporary && fsync(fileno(file->stream)) < 0))
        result = error_errno(err, ERR_MACHINE, "cannot write %s", file->path);
    else if (file->temporary)
        result = put_in_place(file, err);
    atomic_file_abandon(file);
    return result;
}

void atomic_file_abandon(struct atomic_file *file)
{
    if (file->stream)
        fclose(file->stream);
    if (file->temporary)
        unlink(file->temporary);
    free(file->temporary);
    free(file->path);
    *file = (struct atomic_file){0};
}

int file_check_writable(const char *path, struct error *err)
{
    /* Opening a pipe just to try it would show its reader an end of file. */
    struct stat status;
    if (stat(path, &status) == 0 && written_in_place(&status))
        return refuse_existing(path, &status, err);
    struct atomic_file file;
    if (atomic_file_open(&file, path, err) < 0)
        return -1;
    atomic_file_abandon(&file);
    return 0;
}

int file_make_parents(const char *path, struct error *err)
{
    char *folder = alloc_string(path);
    int result = 0;
    for (char *slash = folder; !result && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(folder, F_OK) < 0 && mkdir(folder, 0777) < 0 && errno != EEXIST)
            result = error_errno(err, ERR_INPUT, "cannot create the folder %s", folder);
        *slash = '/';
    }
    free(folder);
    return result;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    remove(path);
    return 0;
}

void file_remove_folder(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool file_is_same(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
