/* Who depends on the bytes of a file or block device.
 *
 * An exclusive open is the kernel's own answer for a device, and sees into other mount namespaces.
 * The mount table, the swap table and sysfs give the user a name, and answer for devices that this
 * user cannot open. Loop devices claim nothing, so they are followed both ways. */
#include "machine/storage_use.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/loop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/text.h"
#include "machine/blockdev.h"

/* A block device, or else a file. */
struct store {
    bool is_device;
    struct blockdev device;
    dev_t file_system;
    ino_t inode;
};

static struct store store_of_device(dev_t number)
{
    struct store store = {.is_device = true, .device = {.number = number, .disk = number}};
    blockdev_by_number(number, &store.device);
    return store;
}

static struct store store_of(const struct stat *status)
{
    if (S_ISBLK(status->st_mode))
        return store_of_device(status->st_rdev);
    return (struct store){.file_system = status->st_dev, .inode = status->st_ino};
}

/* One and the same, or a disk and its partition. Two partitions share nothing. */
static bool stores_meet(const struct store *a, const struct store *b)
{
    if (a->is_device != b->is_device)
        return false;
    if (!a->is_device)
        return a->file_system == b->file_system && a->inode == b->inode;
    return a->device.number == b->device.number || a->device.disk == b->device.number ||
           a->device.number == b->device.disk;
}

/* Fails with ENODEV where /dev has something else under the device's name, as in a container. */
static int open_device(const struct blockdev *device, int flags)
{
    char path[PATH_MAX];
    struct stat status;
    snprintf(path, sizeof path, "/dev/%s", device->name);
    if (stat(path, &status) < 0 || !S_ISBLK(status.st_mode) || status.st_rdev != device->number) {
        errno = ENODEV;
        return -1;
    }
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | flags);
}

/* What is behind a loop device, or behind the one that `store` is a partition of. */
static bool loop_backing(const struct store *store, struct store *backing)
{
    char path[PATH_MAX];
    if (!store->is_device || !file_line(path, sizeof path, "/sys/dev/block/%u:%u/loop/backing_file",
                                        major(store->device.disk), minor(store->device.disk)))
        return false;

    /* The driver knows the inode. The path may since have been removed, while another link to the
     * file lives on, or belong to another mount namespace. */
    struct loop_info64 info = {0};
    int fd = open_device(&store->device, 0);
    bool answered = fd >= 0 && ioctl(fd, LOOP_GET_STATUS64, &info) == 0;
    if (fd >= 0)
        close(fd);
    struct stat status;
    if (answered && info.lo_rdevice)
        *backing = store_of_device(info.lo_rdevice);
    else if (answered)
        *backing = (struct store){.file_system = info.lo_device, .inode = info.lo_inode};
    else if (stat(path, &status) == 0)
        *backing = store_of(&status);
    else
        return false;
    return true;
}

/* The kernel's tables write a space as \040. */
static char *unescape_path(char *text)
{
    char *out = text;
    for (const char *in = text; *in; out++) {
        if (in[0] == '\\' && strspn(in + 1, "01234567") >= 3) {
            *out = (char)((in[1] - '0') << 6 | (in[2] - '0') << 3 | (in[3] - '0'));
            in += 4;
        } else {
            *out = *in++;
        }
    }
    *out = '\0';
    return text;
}

static bool path_meets(const char *path, const struct store *store)
{
    struct stat status;
    if (path[0] != '/' || stat(path, &status) < 0)
        return false;
    struct store named = store_of(&status);
    return stores_meet(&named, store);
}

static char *mount_in_line(char *line, const struct store *store)
{
    enum {
        NUMBER = 2,
        MOUNT_POINT = 4
    };
    char *after_dash = strstr(line, " - "), *fields[MOUNT_POINT + 1];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        fields[i] = strsep(&line, " ");
    if (!after_dash || !line || !store->is_device)
        return NULL;

    char *low;
    unsigned long high = strtoul(fields[NUMBER], &low, 10);
    struct store mounted = store_of_device(makedev(high, strtoul(low + 1, NULL, 10)));
    if (stores_meet(&mounted, store))
        return alloc_printf("/dev/%s is mounted on %s", mounted.device.name,
                            unescape_path(fields[MOUNT_POINT]));

    /* btrfs and FUSE show a number of their own, and the device only as the source. */
    after_dash += strlen(" - ");
    strsep(&after_dash, " ");
    char *source = strsep(&after_dash, " ");
    if (source && text_starts_with(source, "/dev/") && path_meets(unescape_path(source), store))
        return alloc_printf("%s is mounted on %s", source, unescape_path(fields[MOUNT_POINT]));
    return NULL;
}

static char *swap_in_line(char *line, const struct store *store)
{
    char *path = unescape_path(strsep(&line, " \t"));
    return path_meets(path, store) ? alloc_printf("%s is active swap", path) : NULL;
}

static char *user_in_table(const char *path, char *(*in_line)(char *, const struct store *),
                           const struct store *store)
{
    FILE *table = fopen(path, "re");
    if (!table)
        return NULL;
    char *line = NULL, *user = NULL;
    size_t size = 0;
    while (!user && getline(&line, &size, table) > 0)
        user = in_line(line, store);
    free(line);
    fclose(table);
    return user;
}

/* The first answer that `ask` gives about an entry of a folder. */
static char *user_in_folder(const char *path, char *(*ask)(const char *entry, const void *about),
                            const void *about)
{
    DIR *folder = opendir(path);
    if (!folder)
        return NULL;
    char *user = NULL;
    for (const struct dirent *entry; !user && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            user = ask(entry->d_name, about);
    closedir(folder);
    return user;
}

static char *name_holder(const char *holder, const void *held)
{
    char mapped[128];
    if (file_line(mapped, sizeof mapped, "/sys/block/%s/dm/name", holder))
        return alloc_printf("/dev/%s is held by %s (LVM or device-mapper)", (const char *)held,
                            mapped);
    return alloc_printf("/dev/%s is held by /dev/%s", (const char *)held, holder);
}

static char *holder_of(const char *name, const void *unused)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/class/block/%s/holders", name);
    return user_in_folder(path, name_holder, name);
}

static char *holder_of_device_or_partition(const struct blockdev *device)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/sys/class/block/%s", device->name);
    char *user = holder_of(device->name, NULL);
    return user ? user : user_in_folder(path, holder_of, NULL);
}

static char *exclusive_user(const struct blockdev *device, bool doubt_counts)
{
    int fd = open_device(device, O_EXCL);
    if (fd >= 0) {
        close(fd);
        return NULL;
    }
    if (errno == EBUSY)
        return alloc_printf("/dev/%s is held by another program or driver, or mounted in another "
                            "mount namespace",
                            device->name);
    if (doubt_counts)
        return alloc_printf("/dev/%s cannot be opened to see whether it is mounted (%s)",
                            device->name, strerror(errno));
    return NULL;
}

static char *direct_user(const struct store *store, bool doubt_counts)
{
    char *user = user_in_table("/proc/swaps", swap_in_line, store);
    if (user || !store->is_device)
        return user;
    user = user_in_table("/proc/self/mountinfo", mount_in_line, store);
    if (!user && store->device.name[0])
        user = holder_of_device_or_partition(&store->device);
    return user ? user : exclusive_user(&store->device, doubt_counts);
}

struct loop_search {
    const struct store *under;
    dev_t except; /* the loop device that the search came down through */
};

static char *user_above(const struct store *store, dev_t except);

static char *user_of_loop(const char *name, const void *about)
{
    const struct loop_search *search = about;
    struct store loop = {.is_device = true}, backing;
    if (!text_starts_with(name, "loop") || !blockdev_by_name(name, &loop.device) ||
        loop.device.number == search->except || !loop_backing(&loop, &backing) ||
        !stores_meet(&backing, search->under))
        return NULL;

    char *cause = direct_user(&loop, true);
    if (!cause)
        cause = user_above(&loop, 0);
    char *user = cause ? alloc_printf("its bytes are behind /dev/%s, and %s", name, cause) : NULL;
    free(cause);
    return user;
}

/* The kernel refuses a ring of loop devices, so the recursion ends. */
static char *user_above(const struct store *store, dev_t except)
{
    return user_in_folder("/sys/block", user_of_loop, &(struct loop_search){store, except});
}

char *storage_user(const struct stat *storage)
{
    struct store store = store_of(storage), backing;
    /* The device itself needs no such check, since whoever writes to it opens it exclusively. */
    char *user = direct_user(&store, false);
    if (!user)
        user = user_above(&store, 0);
    for (; !user && loop_backing(&store, &backing); store = backing) {
        user = direct_user(&backing, true);
        if (!user)
            user = user_above(&backing, store.device.disk);
    }
    return user;
}

bool storage_overlaps(const struct stat *a, const struct stat *b)
{
    struct store first = store_of(a), next;
    for (;; first = next) {
        struct store second = store_of(b);
        for (;; second = next) {
            if (stores_meet(&first, &second))
                return true;
            if (first.is_device && second.is_device && first.device.disk == second.device.disk)
                return false; /* two partitions */
            if (!loop_backing(&second, &next))
                break;
        }
        if (!loop_backing(&first, &next))
            return false;
    }
}
