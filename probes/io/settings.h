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

/* Is each write followed by a call of its own that makes it durable? */
static inline bool settings_flush(const struct io_settings *settings)
{
    return settings->sync == IO_SYNC_FSYNC || settings->sync == IO_SYNC_FDATASYNC;
}

#endif
