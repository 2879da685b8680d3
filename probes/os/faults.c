/* Page faults: the first write to each page of anonymous memory, small or huge. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "probes/os/work.h"

#define REGION_BYTES (16 * MIB)

/* Did the write at `offset` bring in the whole page? The kernel falls back to a small one without
 * a word, and that would pass for a very fast huge fault. */
static bool page_is_whole(const struct os_work *work, size_t offset)
{
    size_t small = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char resident = 0;
    mincore((char *)work->region.base + offset + work->page_bytes - small, small, &resident);
    return resident & 1;
}

int os_open_region(struct os_work *work, struct error *err)
{
    bool huge = work->operation->pages == PAGES_THP;
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    if (huge && (pages_resolve(PAGES_AUTO) != PAGES_THP ||
                 !file_u64(&page_bytes, "/sys/kernel/mm/transparent_hugepage/hpage_pmd_size")))
        return error_set(err, ERR_MACHINE, "transparent huge pages are off");
    work->page_bytes = page_bytes;
    struct region_request request = {page_bytes > REGION_BYTES ? page_bytes : REGION_BYTES,
                                     work->operation->pages};
    if (region_alloc(&work->region, request, err) < 0)
        return -1;
    work->next_offset = work->region.bytes;
    region_touch(&work->region, 0, 1);
    if (huge && !interrupted() && !page_is_whole(work, 0))
        return error_set(err, ERR_MACHINE,
                         "the kernel gave no huge page: they are disabled for this process, or "
                         "memory is too fragmented");
    return 0;
}

/* No sanitiser may add its own faults. */
__attribute__((no_sanitize("address", "thread"))) static void write_byte(volatile char *address)
{
    *address = 1;
}

int os_run_faults(struct worker *w, struct os_work *work, struct error *err)
{
    do {
        if (work->next_offset == work->region.bytes) {
            if (madvise(work->region.base, work->region.bytes, MADV_DONTNEED) < 0)
                return error_errno(err, ERR_MACHINE, "cannot give pages back to the kernel");
            work->next_offset = 0;
        }
        uint64_t start = clock_ns();
        write_byte((char *)work->region.base + work->next_offset);
        uint64_t ns = excess(clock_ns() - start, work->clock_read_ns);
        if (work->region.pages != PAGES_THP || page_is_whole(work, work->next_offset))
            os_record(w, work, ns);
        else
            work->huge_pages_denied++;
        work->next_offset += work->page_bytes;
    } while (worker_continues(w));
    return 0;
}
