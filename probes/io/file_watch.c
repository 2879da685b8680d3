/* Watches a file's size and the number of its blocks. */
#include "probes/io/stream.h"

#include "machine/storage_use.h"

/* Asking before every write would cost the fastest runs a tenth of their rate, and could not stop a
 * write that is on its way either. */
#define SIZE_INTERVAL_NS 20000
#define BLOCKS_INTERVAL_NS 1000000

bool file_watch_update(struct file_watch *watch, const struct io_target *target, int fd,
                       uint64_t now_ns)
{
    if (now_ns < watch->size_due_ns)
        return false;
    watch->size = target_present_size(fd);
    watch->size_due_ns = now_ns + SIZE_INTERVAL_NS;

    struct stat status;
    if (now_ns < watch->blocks_due_ns || fstat(fd, &status) < 0)
        return false;
    bool fell = (uint64_t)status.st_blocks < watch->blocks;
    watch->blocks = status.st_blocks;
    watch->blocks_due_ns = now_ns + BLOCKS_INTERVAL_NS;
    /* Some file systems give back blocks that they had only reserved, so a fall proves nothing. */
    return fell &&
           storage_unwritten_bytes(fd, target->start, target->end) > target->unwritten_bytes;
}
