/* mb survey --for: measures a few rates in turn for a long time, under a load that never lets up,
 * and reports when each stepped to another level. */
#ifndef MB_PROBES_SURVEY_LONG_RUN_H
#define MB_PROBES_SURVEY_LONG_RUN_H

#include "probes/survey/survey.h"

/* What a run of the chosen steps will do and write, in a sentence; the caller frees it. */
char *long_run_announcement(const struct survey_settings *settings, double seconds);

/* A figure that cannot be measured is skipped with its reason; it fails only if none can be. */
int long_run(struct bench *bench, const struct run_options *options,
             const struct survey_settings *settings, double seconds, struct error *err);

/* One measurement of a figure. */
struct long_run_reading {
    double time_s, rate;
    bool throttled, stolen, preempted; /* it came with that warning */
};

struct long_run_readings {
    const char *label, *unit;
    struct long_run_reading *items; /* in order, and at least one */
    size_t count;
};

/* Gives the result its metrics and series, and the document its key number and findings. */
void long_run_conclude(struct document *document, struct result *result,
                       const struct long_run_readings *readings);

#endif
