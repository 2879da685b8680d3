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
#define IO_MAX_SHARES 64

enum io_pattern {
    IO_SEQ,
    IO_RAND,
    IO_SHUFFLE, /* a random order that visits each block once */
    IO_ZIPF,
    IO_SEEKDIST, /* to and fro between the two ends of the range */
    IO_SEEKINCR, /* to and fro around its middle, further each time */
    IO_REPLAY,
    IO_PARETO, /* a share h of the blocks gets 1 - h of the I/Os */
    IO_ZONED,  /* random, with a given share of the I/Os in each part of the range */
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

/* The block sizes of reads or of writes: a list, or a range. All zeros stands for block_bytes. */
struct io_sizes {
    unsigned count;
    struct io_size_share {
        uint64_t bytes;
        double share; /* of the I/Os; the shares add up to 1 */
    } split[IO_MAX_SHARES];
    uint64_t least_bytes, most_bytes; /* any multiple of the least, up to the most */
};

/* Zones follow each other from the start of the range. Each kind of share adds up to 1. */
struct io_zone {
    double io_share, range_share;
};

/* The most that each thread may read, or write, in a second. With both set, the lower one holds. */
struct io_limit {
    double iops, bytes_per_s;
};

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
    /* The scratch file starts empty and grows with each write. When it reaches the range's size, it
     * is emptied and grows again. */
    bool append;
    bool drop_cache; /* drops the range from the page cache before the run */

    enum io_pattern pattern;
    double write_share; /* 0 to 1 */
    uint64_t block_bytes, misalign_bytes;
    uint64_t stride_blocks; /* of the two seek patterns */
    double zipf_exponent, pareto_share;
    struct io_zone zones[IO_MAX_SHARES];
    unsigned zone_count;
    struct io_sizes sizes[2]; /* by OP_READ and OP_WRITE */
    uint64_t align_bytes;     /* of random offsets; the default is the smallest block size */
    uint64_t skip_bytes;      /* the gap after each sequential I/O */
    double sequential_share;  /* of a random pattern's I/Os, those that follow the one before */
    const char *replay_path;
    bool replay_timed, replay_loop, replay_wrap;

    enum io_engine engine;
    unsigned depth; /* for each thread */
    bool direct, poll_device, poll_submissions;
    enum io_sync sync;
    uint64_t sync_every; /* writes for each fsync or fdatasync; the default is 1 */
    bool sync_at_end;    /* each thread ends with an fsync, which counts in the run's time */

    /* The run ends after `count` I/Os or `seconds`, whichever is set and comes first. The run
     * options' timeout overrides `seconds`. */
    uint64_t count;
    double seconds, warmup_s;
    double rate; /* I/Os a second, over all threads */
    /* By OP_READ and OP_WRITE. Unlike `rate`, a limit is no schedule: latency counts from when an
     * I/O is issued. In a mix, a direction that is at its limit gives its turn to the other. */
    struct io_limit limits[2];
    bool poisson; /* the gaps between limited I/Os are random, not even */
    uint64_t think_spins, think_sleep_us;
    /* If set, a thread issues this many I/Os, waits for all of them, and only then sleeps. */
    uint64_t think_every;
    /* Each thread also ends once it has moved this many bytes, or this many times its range. */
    uint64_t io_bytes, passes;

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
