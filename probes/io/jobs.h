/* Several I/O loads, run at the same time or in stages, as a job file describes them. */
#ifndef MB_PROBES_IO_JOBS_H
#define MB_PROBES_IO_JOBS_H

#include "probes/io/io.h"

#define IO_MAX_JOBS 1024
#define IO_MAX_COPIES 4096 /* of all jobs together */

struct io_job {
    const char *name; /* no other job may have it */

    /* What each copy does. `count`, `rate` and the range hold for each copy, and the range for each
     * of its files. A job with no end of its own runs for 3 s. Sweeps, replays and logs are
     * refused.
     *
     * A target is one of these:
     * - a file or device that exists, to which all guards apply;
     * - a directory, which gives each copy a scratch file of its own, each time that it is listed;
     * - a name that does not exist, which stands for a scratch file in its directory. All copies
     *   and jobs that give that name share the file, and one of them must give it a size. */
    struct io_settings settings;
    /* Each copy is a thread that goes through the range on its own. The default is 1. */
    unsigned copies;
    /* The targets are a list for the first copy, then one as long for the second, and so on. */
    bool targets_by_copy;
    uint64_t start_step_bytes; /* the range of each copy starts this much after the one before */
    /* Shares of an existing target's size, in place of start_bytes, size_bytes and
     * start_step_bytes. They are rounded to whole blocks. */
    double start_share, size_share, start_step_share;

    /* Neighbouring jobs of one stage run at the same time. A stage starts when the last has ended.
     */
    unsigned stage;
    /* Neighbouring jobs of one group, other than 0, also get a result for all of them together. */
    unsigned group;
    double delay_s;   /* from the start of the stage to the job's warm-up */
    bool ends_stage;  /* the other jobs of the stage stop when this one is done */
    const char *cpus; /* a list such as 0-3,6, in place of the run options' */
};

struct io_jobs {
    const struct io_job *items;
    size_t count;
    const char *const *sources; /* the job file and its includes, which no job may write to */
    size_t source_count;
    const char *result_path; /* only checked: saving the result must not cost a target */
    bool alone;              /* also runs each job without the others of its stage */
};

/* In all three, the run options' timeout replaces each job's `seconds`, and their threads and
 * affinity are refused. An error about one job begins with "job NAME: ". */

/* Refuses all that can be refused without writing anything. It opens the targets, for reading. */
int io_jobs_check(const struct io_jobs *jobs, const struct run_options *options, struct error *err);

/* Checks every job, and then measures. It appends, as one set:
 * - "io/job=NAME" for each job, with params.job, .stage and .group and all its copies added up;
 * - with `alone`, "io/job=NAME/alone" for each job that had company, with params.alone;
 * - a summary "io/group=N" for each group of several jobs, and "io/jobs" for the whole list. */
int io_jobs_run(struct bench *bench, const struct run_options *options, const struct io_jobs *jobs,
                struct error *err);

/* Checks, and appends a result for each job with its name and params only. */
int io_jobs_describe(struct bench *bench, const struct run_options *options,
                     const struct io_jobs *jobs, struct error *err);

/* The part of the checks that looks at no file: settings that contradict each other. */
int io_jobs_check_settings(const struct io_jobs *jobs, struct error *err);

#endif
