/* Plans the buffers of all threads at once. Left to themselves, the first threads would use up the
 * limit on locked memory, and the others would run a slower path or get no ring at all. */
#include "probes/io/workload.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "machine/limits.h"
#include "probes/io/record.h"
#include "probes/io/settings.h"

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
static bool fit_locked(const struct workload *workloads, size_t count, enum pages pages)
{
    uint64_t page = sysconf(_SC_PAGESIZE), bytes = 0;
    uint64_t unit = pages == PAGES_4K   ? page
                    : pages == PAGES_1G ? GIB
                    : pages == PAGES_2M ? 2 * MIB
                                        : page * (page / sizeof(uint64_t)); /* one page table's */
    for (const struct workload *w = workloads; w < workloads + count; w++) {
        uint64_t ring = RING_PAGES * page + (uint64_t)RING_BYTES_PER_REQUEST * w->settings.depth;
        if (w->settings.engine == IO_ENGINE_URING)
            bytes += w->threads * (rounded_up(workload_thread_bytes(w), unit) + ring);
    }
    return bytes == 0 || may_lock(bytes);
}

int buffers_plan_together(struct workload *workloads, size_t count, enum pages pages,
                          struct error *err)
{
    uint64_t bytes = 0;
    for (const struct workload *w = workloads; w < workloads + count; w++)
        bytes += (workload_thread_bytes(w) + sizeof(struct record)) * w->threads;
    if (limits_check_memory(bytes, "a buffer for each I/O in flight",
                            workloads->job ? "lower the jobs' depths, block sizes or copies"
                                           : "lower --depth, --blocksize or --threads",
                            err) < 0)
        return -1;

    bool locks = fit_locked(workloads, count, pages_resolve(pages));
    bool small_pages = !locks && pages == PAGES_AUTO && fit_locked(workloads, count, PAGES_4K);
    for (struct workload *w = workloads; w < workloads + count; w++) {
        bool registers = w->settings.engine == IO_ENGINE_URING;
        w->locks_buffers = registers && (locks || small_pages);
        w->pages = registers && small_pages ? PAGES_4K : pages;
    }
    return 0;
}

int buffers_plan(struct workload *workload, enum pages pages, struct error *err)
{
    const struct io_settings *settings = &workload->settings;
    uint64_t bytes = settings->pattern == IO_REPLAY ? workload->session->trace.largest_bytes
                                                    : settings_sizes(settings).most;
    workload->buffer_bytes = rounded_up(bytes, sysconf(_SC_PAGESIZE));
    bool queues = settings->engine == IO_ENGINE_URING || settings->engine == IO_ENGINE_LIBAIO;
    struct size_bounds written = settings_sizes_of(settings, OP_WRITE);
    if (queues && workload->writes && !settings->verify && settings->pattern != IO_REPLAY &&
        written.least == written.most && written.most >= SPARES_FROM_BYTES) {
        workload->spare_buffers = smaller(settings->depth, MOST_SPARES);
        workload->spare_bytes = written.most;
    }
    return buffers_plan_together(workload, 1, pages, err);
}
