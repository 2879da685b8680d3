/* The defaults and checks of mb io's settings that do not depend on a target. */
#ifndef MB_PROBES_IO_SETTINGS_H
#define MB_PROBES_IO_SETTINGS_H

#include "probes/io/io.h"

/* Refuses settings that contradict each other. */
int settings_check(const struct io_settings *settings, struct error *err);

/* With the defaults filled in that do not depend on a target or on the kernel. */
struct io_settings settings_resolve(struct io_settings settings);

/* Does a schedule, not the target, decide when each I/O is issued? */
static inline bool settings_paced(const struct io_settings *settings)
{
    return settings->rate > 0 || settings->replay_timed;
}

/* Is a limit set on the rate of reads, or of writes? */
static inline bool settings_limit(const struct io_settings *settings, enum io_operation operation)
{
    return settings->limits[operation].iops > 0 || settings->limits[operation].bytes_per_s > 0;
}

/* Do some of its I/Os read, or write? A replay's depend on its dump instead. */
static inline bool settings_do(const struct io_settings *settings, enum io_operation operation)
{
    return operation == OP_READ ? settings->write_share < 1 : settings->write_share > 0;
}

static inline bool settings_limited(const struct io_settings *settings)
{
    return (settings_do(settings, OP_READ) && settings_limit(settings, OP_READ)) ||
           (settings_do(settings, OP_WRITE) && settings_limit(settings, OP_WRITE));
}

/* The smallest and the largest I/O, and the greatest number that divides every size. */
struct size_bounds {
    uint64_t least, most, divisor;
};
struct size_bounds settings_sizes_of(const struct io_settings *settings,
                                     enum io_operation operation);
/* Of the reads and the writes together. */
struct size_bounds settings_sizes(const struct io_settings *settings);

/* Does a write count as done only once it is durable? */
static inline bool settings_commit(const struct io_settings *settings)
{
    return settings->sync != IO_SYNC_NONE && settings->sync_every <= 1;
}

/* Are writes followed by a call of their own that makes them durable? */
static inline bool settings_flush(const struct io_settings *settings)
{
    return settings->sync == IO_SYNC_FSYNC || settings->sync == IO_SYNC_FDATASYNC;
}

#endif
