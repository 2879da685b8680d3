/* Plans the buffers of all threads at once. Left to themselves, the first threads would use up the
 * limit on locked memory, and the others would run a slower path or get no ring at all. */
#include "probes/io/workload.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "machine/limits.h"

/* From this size on, making a block's data takes longer than one more system call. */
#define SPARES_FROM_BYTES (16 * KIB)
/* Enough to keep the device busy while further blocks are made. */
#define MOST_SPARES 4
/* A ring counts as locked memory too. Its length is rounded up to a power of two. */
#define RING_PAGES 4
#define RING_BYTES_PER_REQUEST 200

/* Asks the kernel, which knows both ulimit -l and who is exempt from it. No page is touched. */
static bool may_lock(uint64_t bytes)
{
    void *mapping = mmap(NULL, bytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_LOCKED, -1, 0);
    if (mapping != MAP_FAILED)
        munmap(mapping, bytes);
    return mapping != MAP_FAILED;
}

/* A huge page counts whole, however little of it a buffer uses. */
static bool fits_locked(const struct workload *workload, enum pages pages)
{
    uint64_t page = sysconf(_SC_PAGESIZE);
    uint64_t unit = pages == PAGES_4K   ? page
                    : pages == PAGES_1G ? GIB
                    : pages == PAGES_2M ? 2 * MIB
                                        : page * (page / sizeof(uint64_t)); /* one page table's */
    uint64_t ring = RING_PAGES * page + (uint64_t)RING_BYTES_PER_REQUEST * workload->settings.depth;
    return may_lock(workload->threads * (rounded_up(workload_thread_bytes(workload), unit) + ring));
}

int buffers_plan(struct workload *workload, enum pages pages, struct error *err)
{
    const struct io_settings *settings = &workload->settings;
    uint64_t bytes = settings->pattern == IO_REPLAY ? workload->session->trace.largest_bytes
                                                    : settings->block_bytes;
    workload->buffer_bytes = rounded_up(bytes, sysconf(_SC_PAGESIZE));
    bool queues = settings->engine == IO_ENGINE_URING || settings->engine == IO_ENGINE_LIBAIO;
    if (queues && workload->writes && !settings->verify && settings->pattern != IO_REPLAY &&
        bytes >= SPARES_FROM_BYTES)
        workload->spare_buffers = smaller(settings->depth, MOST_SPARES);
    if (limits_check_memory(workload_thread_bytes(workload) * workload->threads,
                            "a buffer for each I/O in flight",
                            "lower --depth, --blocksize or --threads", err) < 0)
        return -1;

    workload->pages = pages;
    if (settings->engine != IO_ENGINE_URING)
        return 0;
    workload->locks_buffers = fits_locked(workload, pages_resolve(pages));
    if (!workload->locks_buffers && pages == PAGES_AUTO && fits_locked(workload, PAGES_4K)) {
        workload->pages = PAGES_4K;
        workload->locks_buffers = true;
    }
    return 0;
}
