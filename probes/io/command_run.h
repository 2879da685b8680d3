/* What mb io and micbench-btreplay do once their options are parsed. */
#ifndef MB_PROBES_IO_COMMAND_RUN_H
#define MB_PROBES_IO_COMMAND_RUN_H

#include "cmd/cli/measure.h"
#include "probes/io/io.h"

enum io_action {
    IO_MEASURE,
    IO_PRINT_PLAN,
    IO_PRINT_FIO
};

struct io_plan {
    struct measure_options options;
    struct io_settings settings;
    enum io_action action;
    const char *job_path; /* with it, only `consent` counts among the settings */
    bool alone;
};

/* Frees the options and returns the exit code. */
int io_plan_carry_out(struct io_plan *plan);
/* The part of that which is for a plan with a job file. */
int io_job_file_carry_out(struct io_plan *plan);

extern const struct command command_btreplay;

#endif
