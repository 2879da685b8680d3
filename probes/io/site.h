/* What all workloads of one command share: the targets, the dump and the logs. */
#ifndef MB_PROBES_IO_SITE_H
#define MB_PROBES_IO_SITE_H

#include "base/file.h"
#include "probes/io/blktrace.h"
#include "probes/io/log.h"
#include "probes/io/stopwatch.h"
#include "probes/io/target.h"

struct site {
    const struct io_settings *settings;
    struct target *targets;
    size_t target_count;
    struct trace trace;
    /* From site_ready on. */
    struct log io_log, queue_log;
    uint64_t fill_generation; /* of the stamps that filling left, or ANY_GENERATION */
    struct stopwatch stopwatch;
};

/* Reads the dump and looks at the targets. Close the site whether or not this fails. */
int site_inspect(struct site *site, const struct io_settings *settings, struct error *err);
/* Applies the guards. `writes` is about the workloads; --prefill is known from the settings. */
int site_guard(const struct site *site, bool writes, struct error *err);
/* The first step that changes anything: makes scratch files, fills, and opens the logs. */
int site_ready(struct site *site, const struct bench *bench, bool writes, struct error *err);
int site_save_logs(struct site *site, struct error *err);
void site_close(struct site *site);

/* Does this command write the target's whole range before it measures? */
bool site_fills(const struct site *site, const struct target *target);

/* Fills the target of that index, with stamps if the site has a generation for them and otherwise
 * with random data. An interrupt ends it early, and is no error. */
int fill_target(const struct bench *bench, const struct site *site, size_t index,
                struct error *err);

/* Waits until what was written is on the device, which is where a buffered write meets a full disk
 * or a bad sector, and then drops the range from the page cache. */
int settle_target(const struct target *target, struct error *err);

#endif
