/* Storage: the plans of mb io, over block devices, files and scratch files in directories. */
#ifndef MB_PROBES_IO_IO_H
#define MB_PROBES_IO_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/units.h"
#include "harness/runner.h"
#include "storage/engine.h"

#define IO_DEFAULT_BLOCK_BYTES (4 * KIB)
#define IO_DEFAULT_SCRATCH_BYTES GIB
#define IO_DEFAULT_SECONDS 3.0
#define IO_MAX_BLOCK_BYTES GIB
#define IO_MAX_DEPTH 4096
#define IO_MAX_TARGETS 256

enum io_pattern {
    IO_SEQ,
    IO_RAND,
    IO_SHUFFLE, /* a random order that visits each block once */
    IO_ZIPF,
    IO_SEEKDIST, /* to and fro between the two ends of the range */
    IO_SEEKINCR, /* to and fro around its middle, further each time */
    IO_REPLAY,
};

/* What existing files and devices may be written to. Those in use never may. */
enum io_consent {
    IO_KEEP_ALL,
    IO_OVERWRITE_UNFORMATTED, /* those in which libblkid finds nothing */
    IO_OVERWRITE,
};

enum io_sweep {
    IO_SWEEP_NONE,
    IO_SWEEP_DEPTH,
    IO_SWEEP_BLOCK,
    IO_SWEEP_ALL, /* whichever of the two the settings leave open */
};

/* Each is indexed by its enum and ends with NULL. */
extern const char *const io_pattern_names[], *const io_sync_names[], *const io_sweep_names[];

/* Zero or NULL is the default of each: sequential buffered reads of 4 KiB, one at a time. */
struct io_settings {
    /* Devices, files and directories. A directory stands for a scratch file in it, which has no
     * name, is filled before the run and may be written to without consent. */
    const char *const *targets;
    size_t target_count;
    /* The range within each target. It ends at end_bytes, or after size_bytes, or with the target.
     */
    uint64_t start_bytes, end_bytes, size_bytes;
    enum io_consent consent;
    bool prefill;

    enum io_pattern pattern;
    double write_share; /* 0 to 1 */
    uint64_t block_bytes, misalign_bytes;
    uint64_t stride_blocks; /* of the two seek patterns */
    double zipf_exponent;
    const char *replay_path;
    bool replay_timed, replay_loop, replay_wrap;

    enum io_engine engine;
    unsigned depth; /* for each thread */
    bool direct, poll_device, poll_submissions;
    enum io_sync sync;

    /* The run ends after `count` I/Os or `seconds`, whichever is set and comes first. The run
     * options' timeout overrides `seconds`. */
    uint64_t count;
    double seconds, warmup_s;
    double rate; /* I/Os a second, over all threads */
    uint64_t think_spins, think_sleep_us;

    bool verify, continue_on_error;
    enum io_sweep sweep;

    const char *log_path, *queue_log_path;
    const char *result_path; /* only checked: saving the result must not cost a target either */
};

static inline struct engine_settings io_engine_settings(const struct io_settings *s)
{
    return (struct engine_settings){s->engine,
                                    s->depth,
                                    s->sync,
                                    s->poll_device,
                                    s->poll_submissions,
                                    s->sweep != IO_SWEEP_NONE};
}

/* Refuses all that can be refused without writing anything. */
int io_check(const struct io_settings *settings, const struct run_options *options,
             struct error *err);

/* The part of that which keeps logs and results off the targets. It reads no dump, which may be a
 * pipe, so it can come before io_run. */
int io_check_outputs(const struct io_settings *settings, struct error *err);

/* Checks and measures. Appends one result, or a sweep's points and knees. */
int io_run(struct bench *bench, const struct run_options *options,
           const struct io_settings *settings, struct error *err);

/* Checks, and appends the results that io_run would, with their names and params only. */
int io_describe(struct bench *bench, const struct run_options *options,
                const struct io_settings *settings, struct error *err);

#endif
