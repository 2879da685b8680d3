/* fio's job files, translated into a list of jobs. mb-job(5) describes what is understood.
 * Translating reads the job file and its includes, and looks at nothing else that they name. */
#ifndef MB_PROBES_IO_FIO_FILE_H
#define MB_PROBES_IO_FIO_FILE_H

#include "probes/io/jobs.h"

/* How a job names its files, in fio's spelling. */
struct fio_naming {
    const char *job;                           /* as it was written, which another job may share */
    const char *directory, *filename, *format; /* each may be NULL */
    unsigned files;                            /* of each copy, where there is no `filename` */
    bool must_exist;                           /* allow_file_create=0 */
};

/* What is said about one line: a reason to refuse the file, or a note. */
struct fio_remark {
    bool refuses;
    const char *text; /* begins with the file and the line */
};

/* All zeros is empty. */
struct fio_file {
    struct io_job *jobs;
    struct fio_naming *namings; /* one for each job */
    size_t job_count;
    uint64_t seed; /* the first randseed, or 0 */

    struct fio_remark *remarks;
    size_t remark_count, refusal_count;
    const char **sources; /* the paths of the job file and of what it includes */
    size_t source_count;

    json_t *remarked; /* the texts of the remarks, so that none is made twice */
    void **owned;     /* all that the fields above point to */
    size_t owned_count;
};

/* These fail if any remark refuses the file. Free the file either way. */
int fio_file_load(const char *path, struct fio_file *file, struct error *err);
/* For a text that has no file: it may include none. */
int fio_file_parse(const char *text, struct fio_file *file, struct error *err);
void fio_file_free(struct fio_file *file);

/* Looks at the names at last. It refuses a directory that is none, and a missing device or a
 * missing file that may not be created, each of which would otherwise stand for a scratch file. */
int fio_file_check_names(const struct fio_file *file, struct error *err);

#endif
