/* The files and devices of a list of jobs. Each is opened, guarded and filled once, however many
 * jobs and copies use it. */
#ifndef MB_PROBES_IO_JOB_FILES_H
#define MB_PROBES_IO_JOB_FILES_H

#include "probes/io/jobs.h"
#include "probes/io/session.h"

struct job_file {
    /* Owns the descriptor. The range of a scratch file spans those of all its users. */
    struct io_target target;
    /* Of a scratch file that stands for a name: the two parts of that name. NULL otherwise. */
    char *directory, *name;
    bool written, direct;
    unsigned users; /* copies of jobs */
};

struct job_files {
    const struct io_jobs *jobs;
    struct job_file *items;
    size_t count;
    /* One for each job. Their targets borrow the descriptors, and `number` is the index in `items`.
     */
    struct io_session *sessions;
};

static inline unsigned job_copies(const struct io_job *job)
{
    return job->copies ? job->copies : 1;
}

/* How many targets each copy has. A job that names none has one that is only a size. */
static inline size_t job_targets(const struct io_job *job)
{
    size_t count = job->settings.target_count / (job->targets_by_copy ? job_copies(job) : 1);
    return count ? count : 1;
}

/* Looks at the files and applies every guard, without changing anything. Close them whether or not
 * this fails. */
int job_files_inspect(struct job_files *files, const struct io_jobs *jobs, struct error *err);
/* The first step that changes anything: claims what will be written, and makes and fills scratch
 * files. */
int job_files_ready(struct job_files *files, const struct bench *bench, struct error *err);
/* Before each run of a job: empties a file that grows, and drops the cache if the job asks for it.
 */
int job_files_refresh(struct io_session *session, struct error *err);
void job_files_close(struct job_files *files);

#endif
