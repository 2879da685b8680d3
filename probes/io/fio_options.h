/* The options of one section of a job file, in fio's own terms. */
#ifndef MB_PROBES_IO_FIO_OPTIONS_H
#define MB_PROBES_IO_FIO_OPTIONS_H

#include "base/text.h"
#include "probes/io/fio_text.h"

/* Bytes, or a percentage of the file. */
struct fio_extent {
    uint64_t bytes, percent;
};

enum fio_error_policy {
    FIO_GO_ON_AFTER_READ = 1,
    FIO_GO_ON_AFTER_WRITE = 2,
};

/* A job starts as a copy of the global sections above it. Arrays of two go by OP_READ and OP_WRITE.
 */
struct fio_options {
    const char *name;
    uint64_t numjobs, kb_base, randseed;
    bool stonewall, new_group, group_reporting, exitall;
    const char *cpus_allowed;

    const char *directory, *filename, *filename_format;
    uint64_t nrfiles, openfiles, filesize;
    bool allow_file_create, overwrite, file_append, create_on_open, preallocates, invalidate;
    bool picks_file_at_random;
    struct fio_extent size, io_size, offset, offset_increment;

    bool reads, writes, is_random, norandommap, lfsr;
    uint64_t skip_bytes, write_percent, percentage_random[2];
    enum io_pattern distribution; /* IO_RAND if it is uniform */
    double skew;
    struct fio_zone {
        uint64_t io_percent;
        struct fio_extent extent;
    } zones[IO_MAX_SHARES];
    unsigned zone_count;

    uint64_t bs[2], blockalign[2];
    struct io_sizes sizes[2]; /* from bsrange and bssplit */

    enum io_engine engine;
    bool engine_merges; /* vsync joins neighbouring I/Os into one call */
    uint64_t iodepth, iodepth_low;
    bool direct, hipri, sqthread_poll;
    enum io_sync sync;
    uint64_t fsync, fdatasync;
    bool end_fsync, fsync_on_close;

    bool time_based, poisson, verifies, do_verify;
    uint64_t runtime_us, ramp_us, startdelay_us, thinktime_us, thinktime_blocks;
    uint64_t loops, number_ios, rate[2], rate_iops[2];
    unsigned error_policy;
};

struct fio_options fio_defaults(void);
/* Sets one option, or makes a remark about it. */
void fio_set_option(struct fio_file *file, struct fio_options *options,
                    const struct fio_line *line);
/* The main name of the option, which may be given by an alias. NULL if it has no setter. */
const char *fio_option_name(const char *name);

/* Makes the remark about an option that has no setter: one that mb can ignore, lacks or does not
 * know. `suggestion` has been offered the options that do have one. */
void fio_judge_other_option(struct fio_file *file, const struct fio_line *line,
                            struct suggestion suggestion);

#endif
