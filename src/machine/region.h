/* Large memory for workloads, on the pages and nodes that were asked for or not at all. */
#ifndef MB_MACHINE_REGION_H
#define MB_MACHINE_REGION_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/units.h"

/* The usual size of a transparent huge page. */
#define HUGE_PAGE_BYTES (2 * MIB)

enum pages {
    PAGES_AUTO, /* transparent huge pages where the kernel offers them */
    PAGES_4K,   /* the base page, whatever its size */
    PAGES_THP,
    PAGES_2M,
    PAGES_1G,
};
extern const char *const pages_names[]; /* ends with NULL */

/* What PAGES_AUTO means on this machine. */
enum pages pages_resolve(enum pages pages);

struct region_request {
    uint64_t bytes;
    enum pages pages;
    const struct id_list *nodes; /* NULL or empty: wherever it is first touched */
    const char *hugetlb_path;    /* NULL, or a file or folder on hugetlbfs to take pages from */
    uint64_t hugetlb_page_bytes; /* 0, or the page size that its file system must have */
};

/* All zeros is empty. */
struct region {
    void *base; /* aligned to a huge page when it lies on them */
    size_t bytes;
    void *mapping;
    size_t mapping_bytes;
    enum pages pages; /* never PAGES_AUTO */
};

/* Refuses `count` such regions unless all would fit now: in memory, in the pool of huge pages and
 * on the nodes. */
int region_check(struct region_request request, unsigned count, struct error *err);
/* Zeroed and untouched. Refuses what would not fit now; since untouched memory does not count as
 * used, whoever needs several regions checks their sum first. */
int region_alloc(struct region *region, struct region_request request, struct error *err);
void region_free(struct region *region);

/* Faults in a range for writing, keeping its contents. Stops early on an interrupt. */
void region_touch(const struct region *region, size_t offset, size_t bytes);
/* The first `bytes` of a region are divided among `parts` threads, without splitting a huge page.
 * The first function faults one part in. The second gives it back to Linux, so that it is zero and
 * untouched again. */
void region_touch_part(const struct region *region, size_t bytes, unsigned part, unsigned parts);
void region_discard_part(const struct region *region, size_t bytes, unsigned part, unsigned parts);
/* The share of the touched part that huge pages really back, 0 to 1; NaN when unknown. */
double region_huge_share(const struct region *region);
/* Asks the kernel where each page is, and fails unless all are on these nodes. */
int region_verify_nodes(const struct region *region, const struct id_list *nodes,
                        struct error *err);

/* Huge pages from the kernel's reserved pools, directly or through a hugetlbfs. */

/* The page size of the hugetlbfs that a file or folder is, or would be, on. */
int hugetlb_page_bytes(const char *path, uint64_t *page_bytes, struct error *err);
/* Refuses more pages than the pool has free, or than the cgroup allows: touching one too many would
 * end the process with SIGBUS. */
int hugetlb_check(uint64_t page_bytes, uint64_t pages, struct error *err);
/* `bytes` is whole pages. With a path they come from a nameless file on its file system, so that an
 * existing file is untouched and nothing is left behind. */
int hugetlb_map(const char *path, uint64_t page_bytes, size_t bytes, void **mapping,
                struct error *err);

#endif
