/* The params of mb io's results as a job file for fio. */
#ifndef MB_PROBES_IO_VIEW_FIO_JOB_H
#define MB_PROBES_IO_VIEW_FIO_JOB_H

#include <stdio.h>

#include "result/result.h"

/* A job for each result, to run one after another. Prints nothing, and fails, if fio cannot do what
 * one of them did. */
int fio_job_print(FILE *out, const struct document *document, struct error *err);

#endif
