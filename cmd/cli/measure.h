/* The options and the course that all measuring commands share. */
#ifndef MB_CMD_CLI_MEASURE_H
#define MB_CMD_CLI_MEASURE_H

#include <argp.h>

#include "cmd/cli/output.h"
#include "harness/runner.h"

struct measure_options {
    struct output_options output;
    struct run_options run;
    enum counter_policy counters;
    char *events;     /* every --events, joined by commas */
    char *affinity;   /* every --affinity, joined by + */
    double monitor_s; /* the sampling interval; 0 without --monitor */
    bool dry_run;
};

/* Child parsers, whose input is a zeroed struct measure_options. */
/* Output, --repeat, --events, --counters, --monitor and --dry-run: those that mb stat takes. */
extern const struct argp meter_argp;
/* All of those, and threads, their places, --timeout, --seed and --pages. */
extern const struct argp measure_argp;

/* measure_argp under its heading, for a command that lists further children. */
#define MEASURE_CHILD                                                                              \
    {                                                                                              \
        &measure_argp, 0, "Threads and sampling:", 20                                              \
    }
/* For a command's own struct argp. Its parser sets state->child_inputs[0] at ARGP_KEY_INIT. */
extern const struct argp_child measure_children[];

struct measure_plan {
    /* Optional: refuses what can be refused without running or writing anything. --dry-run ends
     * after it, which is how mb run checks a whole suite first. */
    int (*check)(const struct bench *bench, void *settings, struct error *err);
    int (*run)(struct bench *bench, void *settings, struct error *err);
    void *settings;
};

/* Sets up the bench, runs the plan, prints and saves what it measured even if it then failed, frees
 * the options and returns the exit code. main dies of an interrupt afterwards. */
int measure(struct measure_options *options, struct measure_plan plan);

/* Runs the measuring command that argv names on a bench that is already set up. Its results are
 * added to that bench's document, and nothing is printed or saved. */
int measure_within(struct bench *bench, int argc, char **argv, struct error *err);

void measure_options_free(struct measure_options *options);

/* Runs this very command line in callgrind. After an interrupt *simulated may be NULL. */
int simulated_run(struct document **simulated, struct error *err);

/* True in that run, whose options it then changes: one sample, saved where simulated_run looks. */
bool simulated_take_over(struct measure_options *options);

#endif
