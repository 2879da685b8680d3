/* Maps regions on the kind of page that was asked for, and reads back what they got. */
#include "machine/region.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "machine/limits.h"
#include "machine/nodes.h"

#define THP_FOLDER "/sys/kernel/mm/transparent_hugepage"
/* Where the base page is 64 KiB a transparent huge page is 512 MiB: too much to round every small
 * region up to. */
#define MOST_ROUNDING (32 * MIB)

const char *const pages_names[] = {"auto", "4k", "thp", "2m", "1g", NULL};

static size_t base_page(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static bool thp_offered(void)
{
    char line[128];
    return file_line(line, sizeof line, THP_FOLDER "/enabled") && !strstr(line, "[never]");
}

enum pages pages_resolve(enum pages pages)
{
    if (pages != PAGES_AUTO)
        return pages;
    return thp_offered() ? PAGES_THP : PAGES_4K;
}

/* What a request comes to on this machine. */
struct backing {
    enum pages pages;
    uint64_t page_bytes;
    bool reserved;
};

static int choose_from_hugetlbfs(struct region_request request, struct backing *backing,
                                 struct error *err)
{
    if (hugetlb_page_bytes(request.hugetlb_path, &backing->page_bytes, err) < 0)
        return -1;
    if (request.hugetlb_page_bytes && request.hugetlb_page_bytes != backing->page_bytes)
        return error_set(err, ERR_INPUT, "the hugetlbfs of %s has pages of %s, not of %s",
                         request.hugetlb_path, format_size((double)backing->page_bytes).s,
                         format_size((double)request.hugetlb_page_bytes).s);
    backing->pages = backing->page_bytes >= GIB ? PAGES_1G : PAGES_2M;
    backing->reserved = true;
    return 0;
}

static int choose_backing(struct region_request request, struct backing *backing, struct error *err)
{
    *backing = (struct backing){pages_resolve(request.pages), base_page()};
    if (request.hugetlb_path)
        return choose_from_hugetlbfs(request, backing, err);
    if (backing->pages == PAGES_2M || backing->pages == PAGES_1G)
        *backing =
            (struct backing){backing->pages, backing->pages == PAGES_1G ? GIB : 2 * MIB, true};
    if (backing->pages != PAGES_THP)
        return 0;
    if (!thp_offered())
        return error_set(err, ERR_INPUT,
                         "transparent huge pages are off; use --pages 4k, or as root: "
                         "echo madvise > " THP_FOLDER "/enabled");
    if (!file_u64(&backing->page_bytes, THP_FOLDER "/hpage_pmd_size"))
        backing->page_bytes = HUGE_PAGE_BYTES;
    if (request.pages == PAGES_AUTO && backing->page_bytes > MOST_ROUNDING &&
        request.bytes < backing->page_bytes / 2)
        *backing = (struct backing){PAGES_4K, base_page()};
    return 0;
}

static int check_backing(struct region_request request, struct backing backing, unsigned count,
                         struct error *err)
{
    uint64_t pages = request.bytes ? (request.bytes - 1) / backing.page_bytes + 1 : 1, bytes;
    if (__builtin_mul_overflow(pages, count, &pages) ||
        __builtin_mul_overflow(pages, backing.page_bytes, &bytes))
        bytes = pages = UINT64_MAX;
    if (backing.reserved && bytes < UINT64_MAX
            ? hugetlb_check(backing.page_bytes, pages, err) < 0
            : limits_check_memory(bytes, "this run", "use a smaller size", err) < 0)
        return -1;
    return nodes_check_room(request.nodes, bytes, backing.reserved ? backing.page_bytes : 0, err);
}

int region_check(struct region_request request, unsigned count, struct error *err)
{
    struct backing backing;
    return choose_backing(request, &backing, err) < 0 ? -1
                                                      : check_backing(request, backing, count, err);
}

static int map_ordinary(struct region *region, size_t bytes, size_t alignment, struct error *err)
{
    /* The inaccessible margins keep the kernel from merging this mapping with its neighbours, whose
     * huge pages would then be counted as ours. */
    size_t mapping_bytes = bytes + alignment + base_page();
    void *mapping = mmap(NULL, mapping_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED)
        return error_errno(err, ERR_MACHINE, "cannot map %s", format_size((double)bytes).s);
    region->mapping = mapping;
    region->mapping_bytes = mapping_bytes;
    region->base = (void *)rounded_up((uintptr_t)mapping + 1, alignment);
    if (mprotect(region->base, bytes, PROT_READ | PROT_WRITE) < 0)
        return error_errno(err, ERR_MACHINE, "cannot map %s", format_size((double)bytes).s);
    madvise(region->base, bytes, region->pages == PAGES_THP ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    /* A fork would copy its page tables, and leave each page to fault again when it is written. */
    madvise(region->base, bytes, MADV_DONTFORK);
    return 0;
}

static int map_reserved(struct region *region, const char *path, size_t bytes, size_t page_bytes,
                        struct error *err)
{
    if (hugetlb_map(path, page_bytes, bytes, &region->mapping, err) < 0)
        return -1;
    region->base = region->mapping;
    region->mapping_bytes = bytes;
    return 0;
}

int region_alloc(struct region *region, struct region_request request, struct error *err)
{
    struct backing backing;
    *region = (struct region){0};
    if (choose_backing(request, &backing, err) < 0 || check_backing(request, backing, 1, err) < 0)
        return -1;
    region->bytes = request.bytes;
    region->pages = backing.pages;
    size_t bytes = rounded_up(request.bytes ? request.bytes : 1, backing.page_bytes);
    int status = backing.reserved
                     ? map_reserved(region, request.hugetlb_path, bytes, backing.page_bytes, err)
                     : map_ordinary(region, bytes, backing.page_bytes, err);
    if (status == 0 && request.nodes && request.nodes->count)
        status = nodes_bind(region->base, bytes, request.nodes, err);
    if (status < 0)
        region_free(region);
    return status;
}

void region_free(struct region *region)
{
    if (region->mapping)
        munmap(region->mapping, region->mapping_bytes);
    *region = (struct region){0};
}

void region_touch(const struct region *region, size_t offset, size_t bytes)
{
    size_t page = base_page(), end = offset + bytes;
    for (; offset < end && !interrupted(); offset = rounded_up(offset + 1, page))
        __atomic_fetch_or((volatile char *)region->base + offset, 0, __ATOMIC_RELAXED);
}

static size_t part_start(size_t bytes, unsigned part, unsigned parts)
{
    return smaller(divided_up(bytes, HUGE_PAGE_BYTES) * part / parts * HUGE_PAGE_BYTES, bytes);
}

void region_touch_part(const struct region *region, size_t bytes, unsigned part, unsigned parts)
{
    size_t start = part_start(bytes, part, parts);
    region_touch(region, start, part_start(bytes, part + 1, parts) - start);
}

void region_discard_part(const struct region *region, size_t bytes, unsigned part, unsigned parts)
{
    size_t start = part_start(bytes, part, parts);
    madvise((char *)region->base + start, part_start(bytes, part + 1, parts) - start,
            MADV_DONTNEED);
}

double region_huge_share(const struct region *region)
{
    if (region->pages == PAGES_2M || region->pages == PAGES_1G)
        return 1;
    FILE *file = fopen("/proc/self/smaps", "re");
    if (!file)
        return NAN;
    char *line = NULL;
    size_t capacity = 0;
    double resident = 0, huge = 0;
    uintptr_t first = (uintptr_t)region->base;
    for (bool inside = false; getline(&line, &capacity, file) > 0;) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-' && start >= first + region->bytes)
            break;
        if (*rest == '-')
            inside = start >= first;
        else if (inside && text_starts_with(line, "Rss:"))
            resident += strtod(strchr(line, ':') + 1, NULL);
        else if (inside && text_starts_with(line, "AnonHugePages:"))
            huge += strtod(strchr(line, ':') + 1, NULL);
    }
    free(line);
    fclose(file);
    return resident > 0 ? huge / resident : NAN;
}

int region_verify_nodes(const struct region *region, const struct id_list *nodes, struct error *err)
{
    return nodes_verify(region->base, region->bytes, nodes, err);
}
