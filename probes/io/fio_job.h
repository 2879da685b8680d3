/* From the options of one section to a job. */
#ifndef MB_PROBES_IO_FIO_JOB_H
#define MB_PROBES_IO_FIO_JOB_H

#include "probes/io/fio_options.h"

struct fio_section {
    struct fio_file *file;
    const struct fio_line *heading;
    const struct fio_options *options;
    /* For each option that is set, by its main name, the index of its last line among `lines`. */
    json_t *places;
    const struct fio_line *lines;
};

/* The line that set the option, or else the section's heading. */
const struct fio_line *fio_line_of(const struct fio_section *section, const char *option);

/* Each fills in its part of the job, and remarks on options that do not go together. */
/* The targets and the range. The job must have its name. It counts only the targets of one copy. */
void fio_translate_files(const struct fio_section *section, struct io_job *job,
                         struct fio_naming *naming);
/* All other settings. It comes second. */
void fio_translate_load(const struct fio_section *section, struct io_job *job);

#endif
