#include "machine/storage_use.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"

/* The usual case, which then costs no search of the machine's mounts. */
static bool is_earlier_result(int fd)
{
    char start[3];
    return pread(fd, start, sizeof start, 0) == sizeof start && start[0] == '{' &&
           start[1] == '\n' && start[2] == ' ';
}

static char *why_protected(int fd, const struct stat *status)
{
    if (fd >= 0 && is_earlier_result(fd))
        return NULL;
    char *reason = storage_user(status);
    if (reason || fd < 0)
        return reason;
    char *signature = storage_signature(fd);
    reason = signature ? alloc_printf("it holds %s", signature) : NULL;
    free(signature);
    return reason;
}

char *storage_why_protected(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return NULL;
    if (S_ISBLK(status.st_mode))
        return alloc_string("it is a block device");
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char *reason = why_protected(fd, &status);
    if (fd >= 0)
        close(fd);
    return reason;
}
