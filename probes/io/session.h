/* What all workloads of one command share: the targets, the dump and the logs. */
#ifndef MB_PROBES_IO_SESSION_H
#define MB_PROBES_IO_SESSION_H

#include "base/file.h"
#include "probes/io/blktrace.h"
#include "probes/io/log.h"
#include "probes/io/stopwatch.h"
#include "probes/io/target.h"

struct io_session {
    const struct io_settings *settings;
    struct io_target *targets;
    size_t target_count;
    struct trace trace;
    /* From io_session_ready on. */
    struct log io_log, queue_log;
    uint64_t fill_generation; /* of the stamps that filling left, or ANY_GENERATION */
    struct stopwatch stopwatch;
};

/* Reads the dump and looks at the targets. Close the session whether or not this fails. */
int io_session_inspect(struct io_session *session, const struct io_settings *settings,
                       struct error *err);
/* Applies the guards. `writes` is about the workloads; --prefill is known from the settings. */
int io_session_guard(const struct io_session *session, bool writes, struct error *err);
/* The first step that changes anything: makes scratch files, fills, and opens the logs. */
int io_session_ready(struct io_session *session, const struct bench *bench, bool writes,
                     struct error *err);
int io_session_save_logs(struct io_session *session, struct error *err);
void io_session_close(struct io_session *session);

/* Does this command write the target's whole range before it measures? */
bool io_session_fills(const struct io_session *session, const struct io_target *target);

/* Fills the target's range with stamps of that generation, or with random data for ANY_GENERATION.
 * An interrupt ends it early, and is no error. */
int fill_target(const struct bench *bench, const struct io_target *target, uint64_t generation,
                struct error *err);

/* Waits until what was written is on the device, which is where a buffered write meets a full disk
 * or a bad sector, and then drops the range from the page cache. */
int settle_target(const struct io_target *target, struct error *err);

#endif
