/* Checks and maps reserved huge pages. */
#include "machine/region.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/units.h"
#include "machine/cgroup.h"

#define POOL "/sys/kernel/mm/hugepages/hugepages-%" PRIu64 "kB"

static char *folder_of(const char *path)
{
    struct stat status;
    const char *slash = strrchr(path, '/');
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return alloc_string(path);
    return slash ? alloc_printf("%.*s", (int)(slash - path + 1), path) : alloc_string(".");
}

int hugetlb_page_bytes(const char *path, uint64_t *page_bytes, struct error *err)
{
    struct statfs system;
    char *folder = folder_of(path);
    bool found = statfs(folder, &system) == 0 && (uint32_t)system.f_type == HUGETLBFS_MAGIC;
    free(folder);
    if (!found)
        return error_set(err, ERR_INPUT, "%s is not on a hugetlbfs; mount one, or use --pages 2m",
                         path);
    *page_bytes = (uint64_t)system.f_bsize;
    return 0;
}

static uint64_t pool_count(uint64_t page_bytes, const char *name)
{
    uint64_t count;
    return file_u64(&count, POOL "/%s", page_bytes / KIB, name) ? count : 0;
}

static uint64_t less(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

static uint64_t cgroup_room(uint64_t page_bytes)
{
    struct cgroup group;
    struct label size = label_printf("%sB", format_size_option(page_bytes).s);
    uint64_t room = UINT64_MAX, limit, used;
    for (bool more = cgroup_find("/proc/self", "hugetlb", &group); more; more = cgroup_up(&group))
        if (file_u64(&limit, "%s/hugetlb.%s.%s", group.folder, size.s,
                     group.v2 ? "max" : "limit_in_bytes") &&
            file_u64(&used, "%s/hugetlb.%s.%s", group.folder, size.s,
                     group.v2 ? "current" : "usage_in_bytes"))
            room = less(limit, used) < room ? less(limit, used) : room;
    return room;
}

int hugetlb_check(uint64_t page_bytes, uint64_t pages, struct error *err)
{
    struct label size = format_size((double)page_bytes);
    uint64_t total;
    if (!file_u64(&total, POOL "/nr_hugepages", page_bytes / KIB))
        return error_set(err, ERR_INPUT, "this machine has no huge pages of %s; use --pages thp",
                         size.s);
    uint64_t available =
        less(pool_count(page_bytes, "free_hugepages"), pool_count(page_bytes, "resv_hugepages")) +
        less(pool_count(page_bytes, "nr_overcommit_hugepages"),
             pool_count(page_bytes, "surplus_hugepages"));
    if (pages > available)
        return error_set(err, ERR_INPUT,
                         "this run needs %" PRIu64 " huge page%s of %s, and the pool has %" PRIu64
                         " free; use --pages thp, or reserve them as root: echo %" PRIu64 " > " POOL
                         "/nr_hugepages",
                         pages, pages == 1 ? "" : "s", size.s, available, total + pages - available,
                         page_bytes / KIB);
    uint64_t allowed = cgroup_room(page_bytes) / page_bytes;
    if (pages > allowed)
        return error_set(err, ERR_INPUT,
                         "this run needs %" PRIu64
                         " huge page%s of %s, and its cgroup allows %" PRIu64
                         "; raise that limit, or use --pages thp",
                         pages, pages == 1 ? "" : "s", size.s, allowed);
    return 0;
}

int hugetlb_map(const char *path, uint64_t page_bytes, size_t bytes, void **mapping,
                struct error *err)
{
    int fd = -1, status = 0;
    int flags =
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB | __builtin_ctzll(page_bytes) << MAP_HUGE_SHIFT;
    if (path) {
        char *folder = folder_of(path);
        flags = MAP_SHARED;
        fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
        if (fd < 0)
            status = error_errno(err, ERR_INPUT, "cannot create a file in %s", folder);
        free(folder);
    }
    void *base = status < 0 ? MAP_FAILED : mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (base != MAP_FAILED)
        *mapping = base;
    else if (status == 0)
        status = error_errno(err, ERR_MACHINE, "cannot map %s of huge pages",
                             format_size((double)bytes).s);
    if (fd >= 0)
        close(fd);
    return status;
}
