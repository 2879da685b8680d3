/* What play, summary and plot share: the LOG, --disk-only, and the notes about a recording. */
#ifndef MB_CMD_CLI_REPLAY_H
#define MB_CMD_CLI_REPLAY_H

#include <argp.h>

#include "monitor/replay/recording.h"
#include "report/monitor/perfmonger.h"

struct replay_options {
    const char *path;
    struct perfmonger_style style; /* `exact` and `disk_only` are set here */
    regex_t disk_pattern;
};

/* For a command's own struct argp. Its parser sets state->child_inputs[0] at ARGP_KEY_INIT, to a
 * zeroed struct replay_options. */
extern const struct argp_child replay_children[];

struct replay_plan {
    /* Optional: called with each interval. False ends the replay. */
    bool (*each)(void *context, const struct usage *interval);
    /* Optional: called at the end, unless the file is damaged or has no interval. */
    int (*finish)(void *context, const struct usage *total, const struct recording_facts *facts,
                  struct error *err);
    void *context;
};

/* Reads the recording, says what it lacks, frees the options and returns the exit code. */
int replay(struct replay_options *options, struct replay_plan plan);

/* --format of play, live and summary: PerfMonger's output to the letter, without its name. */

/* A child parser, whose input is a struct perfmonger_style. It sets `exact`. */
extern const struct argp style_argp;

/* Prints the text. On a terminal it goes through `pager`, a program and its arguments split at
 * blanks, unless that is NULL or empty or cannot be run. */
void pager_show(const char *pager, const char *text);

#endif
