/* The survey: the steps that the modules offer, and what their results say about the machine. */
#ifndef MB_PROBES_SURVEY_SURVEY_H
#define MB_PROBES_SURVEY_SURVEY_H

#include "probes/survey/steps.h"

#define MOST_SURVEY_STEPS 64

/* The steps of all modules, in the order in which they run; NULL past the last. */
const struct survey_step *survey_step_at(size_t index);
const char *survey_step_name(size_t index);

/* All zeros is the default. */
struct survey_settings {
    /* Where the scratch file goes. By default the current folder, or a temporary one if that cannot
     * be written to. */
    const char *directory;
    bool full;
    bool left_out[MOST_SURVEY_STEPS];
};

int survey_check(const struct survey_settings *settings, struct error *err);
/* NULL if no folder can be written to. */
const char *survey_scratch_folder(const struct survey_settings *settings);
/* Sets up what steps need to run, and gives the bench's document its digest. */
int survey_open(struct survey *survey, struct bench *bench, const struct run_options *options,
                const struct survey_settings *settings, struct error *err);

/* A step that cannot run here is skipped, with its reason in the digest; it fails only if none
 * could. The options' timeout is the measuring time of all steps together, and their threads are
 * the most that a step uses. */
int survey_run(struct bench *bench, const struct run_options *options,
               const struct survey_settings *settings, struct error *err);

/* The pace at which the next round takes only the time that is affordable. The latest round took
 * `round_s` at this pace, and a round measures for `measuring_s` at a pace of 1. */
double survey_next_pace(double pace, double measuring_s, double round_s, double affordable_s);

/* Under the finding crowded_core, warns of each key number that is a typical sample, and so was
 * slowed. Those that rest on the best samples were not. */
void survey_warn_if_crowded(struct document *document);

#endif
