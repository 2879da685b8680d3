#include "base/file_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define FLOCK_TRIES 5
#define FLOCK_PAUSE_NS 10000000

struct file_knowledge file_knowledge;

static struct kept_file {
    char *path, *kept_as;
    bool until_whole;
} * kept;
static size_t kept_count;

/* The only way to see such a lock is to take it, so another mb that is looking holds it for a
 * moment, and so does udev on a device. A lock counts only if it lasts. */
static bool has_flock(int fd)
{
    for (int tries = 0; tries < FLOCK_TRIES; tries++) {
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) {
            flock(fd, LOCK_UN);
            return false;
        }
        clock_sleep_until(clock_ns() + FLOCK_PAUSE_NS);
    }
    return true;
}

char *file_lock_holder(int fd)
{
    struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    bool has_fcntl_lock = fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
    if (has_fcntl_lock && lock.l_pid > 0)
        return alloc_printf("process %d holds a lock on it", (int)lock.l_pid);
    return has_fcntl_lock || has_flock(fd)
               ? alloc_string("another process, such as a running mb record, holds a lock on it")
               : NULL;
}

int file_guard(const char *path, struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    char *reason = file_knowledge.why_protected ? file_knowledge.why_protected(path) : NULL;
    int fd = reason ? -1 : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 && !reason)
        fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd >= 0) {
        reason = file_lock_holder(fd);
        close(fd);
    }
    if (!reason)
        return 0;
    error_record(err, ERR_INPUT, "will not replace %s: %s; choose another name", path, reason);
    free(reason);
    return -1;
}

char *file_name_beside(const char *path, const char *label)
{
    const char *name = basename(path), *extension = strrchr(name, '.');
    if (!extension || extension == name)
        extension = strchr(name, '\0');
    if (text_ends_with(name, ".tar.gz"))
        extension -= strlen(".tar");
    for (unsigned number = 1;; number++) {
        struct stat status;
        char *beside =
            alloc_printf("%.*s.%s%u%s", (int)(extension - path), path, label, number, extension);
        if (lstat(beside, &status) < 0)
            return beside;
        free(beside);
    }
}

int file_keep_earlier(const char *path, bool until_whole, struct error *err)
{
    struct stat status;
    if (stat(path, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
        (file_knowledge.is_partial && file_knowledge.is_partial(path)))
        return 0;
    for (size_t i = 0; i < kept_count; i++)
        if (file_is_same(path, kept[i].kept_as))
            return 0;
    /* With a hard link the name is never missing, but not every file system has them. */
    char *kept_as = file_name_beside(path, "old");
    if (linkat(AT_FDCWD, path, AT_FDCWD, kept_as, AT_SYMLINK_FOLLOW) < 0 &&
        (errno == EEXIST || rename(path, kept_as) < 0)) {
        error_record_errno(err, ERR_MACHINE, "cannot keep the earlier %s as %s", path, kept_as);
        free(kept_as);
        return -1;
    }
    APPEND(kept, kept_count, ((struct kept_file){alloc_string(path), kept_as, until_whole}));
    return 0;
}

void file_forget_earlier(const char *path)
{
    for (size_t i = kept_count; i-- > 0;)
        if (kept[i].until_whole && strcmp(kept[i].path, path) == 0) {
            unlink(kept[i].kept_as);
            free(kept[i].kept_as);
            free(kept[i].path);
            kept[i] = kept[--kept_count];
        }
}

void file_list_kept(void (*tell)(const char *path, const char *kept_as))
{
    for (size_t i = 0; i < kept_count; i++)
        tell(kept[i].path, kept[i].kept_as);
}
