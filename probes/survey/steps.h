/* What a module needs to take part in the survey. A step runs ordinary commands, and then says what
 * their results mean. It may be run several times, so it must choose the same work each time. */
#ifndef MB_PROBES_SURVEY_STEPS_H
#define MB_PROBES_SURVEY_STEPS_H

#include "harness/runner.h"
#include "module/module.h"
#include "result/digest.h"

/* Smaller ratios are within the noise of a short run, or not worth acting on. */
#define NOTABLE 1.1
#define STRIKING 1.5

struct survey {
    struct bench *bench;       /* while a step runs, its document holds only that step's results */
    struct document *document; /* takes the key numbers and the findings */
    const struct survey_settings *settings;
    struct run_options options; /* without a timeout; threads is 0 for one on each core */
    const char *directory;      /* for a scratch file; NULL if none can be written to */
    bool full;
    double depth; /* the measuring time as a multiple of the default's */
    const struct survey_step *step;
    double seconds; /* the measuring time of that step, which is running */
};

/* The survey's options that only some steps take. */
enum {
    TAKES_THREADS = 1,
    TAKES_PAGES = 2,
    TAKES_DIRECTORY = 4
};

struct survey_step {
    const char *name;
    double seconds;      /* its measuring time at a depth of 1 */
    const char *command; /* such as "mem --tlb" */
    /* Adds key numbers and findings. It is given those of its results that are whole and passed
     * their checks, if there are any. */
    void (*conclude)(const struct survey *survey, struct result_run results);
    unsigned takes;
    /* In place of `command`, for a step that fits its commands to the machine. */
    int (*run)(struct survey *survey, struct error *err);
};

/* Runs a command for this share of the step's time, or with 0 for as long as its work takes. Its
 * results record it under "reproduce". */
int survey_command(struct survey *survey, double share, struct error *err, const char *format, ...)
    PRINTF_LIKE(4);
bool survey_includes(const struct survey *survey, const char *step);

/* Does nothing if the result is NULL or lacks the metric. */
void survey_key_number(const struct survey *survey, const struct result *result, const char *metric,
                       const char *label_format, ...) PRINTF_LIKE(4);
/* Of a sweep over threads whose parameter has this value, the point on the fewest or the most. */
const struct result *survey_on_threads(struct result_run results, const char *parameter,
                                       const char *value, bool most_threads);
/* What is missing is NaN, which fails every comparison, so no finding rests on it. */
double survey_value(const struct result *result, const char *metric);
double survey_param(const struct result *result, const char *name);
/* "3.7×" */
struct label survey_times(double ratio);

#endif
