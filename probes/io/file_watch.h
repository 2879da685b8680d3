/* Notices that another program has cut a file while a thread writes to it. */
#ifndef MB_PROBES_IO_FILE_WATCH_H
#define MB_PROBES_IO_FILE_WATCH_H

#include "probes/io/target.h"

/* What one thread last saw of one file. All zeros is nothing yet. */
struct file_watch {
    uint64_t size, size_due_ns;
    uint64_t blocks, blocks_due_ns;
};

/* Brings the size up to date. True if the file has just lost data: when a write in flight extends a
 * file that was cut, its size may be as before, and only the holes tell. */
bool file_watch_update(struct file_watch *watch, const struct target *target, int fd,
                       uint64_t now_ns);

#endif
