/* A target of mb io: looking at it and opening it. */
#include "probes/io/target.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "machine/scratch.h"

const char *const target_kind_names[] = {"none", "file", "device", "scratch"};

uint64_t target_present_size(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    return size < 0 ? 0 : (uint64_t)size;
}

int target_set_direct(int fd, bool direct)
{
    int flags = fcntl(fd, F_GETFL);
    return flags < 0 ? -1 : fcntl(fd, F_SETFL, direct ? flags | O_DIRECT : flags & ~O_DIRECT);
}

char *target_label(const struct io_target *target)
{
    return alloc_printf("%s%s", target->kind == TARGET_SCRATCH ? "the scratch file in " : "",
                        target->path);
}

static uint64_t direct_alignment(const struct io_target *target)
{
#ifdef STATX_DIOALIGN
    struct statx status;
    if (target->fd >= 0 && statx(target->fd, "", AT_EMPTY_PATH, STATX_DIOALIGN, &status) == 0 &&
        (status.stx_mask & STATX_DIOALIGN) && status.stx_dio_offset_align)
        return status.stx_dio_offset_align;
#endif
    if (!target->has_device)
        return SECTOR_BYTES;
    return blockdev_queue_value(&target->device, "logical_block_size", SECTOR_BYTES);
}

static int refuse_direct(const struct io_target *target, struct error *err)
{
    return error_set(err, ERR_INPUT,
                     "%s does not support direct I/O; drop --direct, or direct=1 from a job file",
                     target->path);
}

int target_check_direct(const struct io_target *target, struct error *err)
{
    if (target_set_direct(target->fd, true) < 0)
        return refuse_direct(target, err);
    target_set_direct(target->fd, false);
    return 0;
}

static bool is_storage(mode_t mode)
{
    return S_ISREG(mode) || S_ISBLK(mode);
}

static int open_existing(struct io_target *target, bool direct, struct error *err)
{
    /* Opening a tape or a watchdog has effects of its own, so the type is checked before too. */
    if (is_storage(target->status.st_mode)) {
        target->fd = open(target->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        if (target->fd < 0 || fstat(target->fd, &target->status) < 0)
            return error_errno(err, ERR_INPUT, "cannot open %s", target->path);
    }
    if (!is_storage(target->status.st_mode))
        return error_set(err, ERR_INPUT, "%s is not a block device, a file or a directory",
                         target->path);
    if (direct && target_check_direct(target, err) < 0)
        return -1;
    target->kind = S_ISBLK(target->status.st_mode) ? TARGET_DEVICE : TARGET_FILE;
    target->size = target_present_size(target->fd);
    return 0;
}

int target_set_range(struct io_target *target, const struct io_settings *settings,
                     struct error *err)
{
    if (settings->append && target->kind != TARGET_SCRATCH)
        return error_set(err, ERR_INPUT,
                         "--append grows a scratch file, and %s exists already; name a directory",
                         target->path);
    target->grows = settings->append;
    target->start = settings->start_bytes;
    target->end = settings->size_bytes ? target->start + settings->size_bytes : settings->end_bytes;
    if (target->fd < 0 && !target->size)
        target->size = target->end ? target->end : target->start + IO_DEFAULT_SCRATCH_BYTES;
    if (!target->end)
        target->end = target->size;

    bool ends_beyond = target->end > target->size;
    if (ends_beyond || (target->start && target->start >= target->size))
        return error_set(err, ERR_INPUT,
                         "the range %s at byte %" PRIu64
                         ", beyond the end of %s, which has %" PRIu64
                         " bytes (%s); mb never extends a target",
                         ends_beyond ? "ends" : "starts", ends_beyond ? target->end : target->start,
                         target->path, target->size, format_size(target->size).s);
    return 0;
}

int target_inspect(struct io_target *target, const char *path, const struct io_settings *settings,
                   struct error *err)
{
    *target = (struct io_target){.path = path ? path : "nothing", .fd = -1, .direct_alignment = 1};
    if (!path)
        return target_set_range(target, settings, err);

    if (stat(path, &target->status) < 0) {
        if (errno != ENOENT)
            return error_errno(err, ERR_INPUT, "cannot open %s", path);
        return error_set(err, ERR_INPUT,
                         "%s does not exist; name a directory to get a scratch file in it", path);
    }
    if (S_ISDIR(target->status.st_mode))
        target->kind = settings->engine == IO_ENGINE_NULL ? TARGET_NONE : TARGET_SCRATCH;
    else if (open_existing(target, settings->direct, err) < 0)
        return -1;

    target->has_device = blockdev_under(&target->status, &target->device);
    target->direct_alignment = direct_alignment(target);
    if (target_set_range(target, settings, err) < 0)
        return -1;
    if (target->kind == TARGET_SCRATCH)
        return scratch_check(path, target->size, "choose a smaller --size", err);
    return 0;
}

int target_claim(struct io_target *target, struct error *err)
{
    if (target->kind == TARGET_SCRATCH)
        return scratch_open(target->path, &target->fd, err);

    int fd = open(target->path,
                  O_RDWR | O_CLOEXEC | O_NOCTTY | (target->kind == TARGET_DEVICE ? O_EXCL : 0));
    if (fd < 0 && errno == EBUSY)
        return error_set(err, ERR_INPUT, "%s is in use, so mb will not write to it", target->path);
    if (fd < 0)
        return error_errno(err, ERR_INPUT, "cannot open %s for writing", target->path);

    struct stat status;
    if (fstat(fd, &status) < 0 || status.st_dev != target->status.st_dev ||
        status.st_ino != target->status.st_ino) {
        close(fd);
        return error_set(err, ERR_INPUT, "%s was replaced while mb was checking it", target->path);
    }
    close(target->fd);
    target->fd = fd;
    return 0;
}

int target_reopen(const struct io_target *target, bool writes, bool direct, struct error *err)
{
    /* By descriptor, not by name: the name may have come to mean something that was not checked. */
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", target->fd);
    int fd = open(path, (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (fd < 0)
        fd = fcntl(target->fd, F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return error_errno(err, ERR_MACHINE, "cannot open %s for each thread", target->path);
    if (target_set_direct(fd, direct) < 0) {
        close(fd);
        return refuse_direct(target, err);
    }
    /* Allowed only to the owner. It keeps reads from causing writes. */
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NOATIME);
    return fd;
}

void target_close(struct io_target *target)
{
    if (target->fd >= 0)
        close(target->fd);
    target->fd = -1;
}
