/* A list of jobs as a job file, which fio runs and which mb io --job reads back as the same list.
 */
#ifndef MB_PROBES_IO_VIEW_FIO_FILE_H
#define MB_PROBES_IO_VIEW_FIO_FILE_H

#include <stdio.h>

#include "probes/io/fio_file.h"

/* Stands for mb's scratch file, which has no name, where several threads share it. */
#define FIO_SCRATCH_NAME ".mb-fio-scratch"

/* fio has no way to quote, and would open some other file: one that it may then write to. */
bool fio_can_spell(const char *text);

/* Prints nothing, and fails, if a name cannot be spelled. It does not use the jobs' targets, only
 * their number and their namings. For a replay, it leaves the files and the pattern to the caller.
 */
int fio_file_print(FILE *out, const struct fio_file *file, struct error *err);

#endif
