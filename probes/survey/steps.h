/* What a module needs to take part in the survey. A step runs ordinary commands, and then says what
 * their results mean. It is run once in each round, so it must choose the same work each time, and
 * it sits out some rounds if its key numbers are soon known.
 * State a finding only if it holds across the intervals: ask quantity_above or quantity_below. */
#ifndef MB_PROBES_SURVEY_STEPS_H
#define MB_PROBES_SURVEY_STEPS_H

#include "harness/runner.h"
#include "module/module.h"
#include "result/digest.h"

/* Ratios at which a difference is not worth acting on, is worth it, and is large. */
#define NEGLIGIBLE 1.05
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
    double pace;  /* the share of that time which a round gets: under 1 if the survey is late */
    const struct survey_step *step;
    double seconds; /* the measuring time of that step, which is running, in this round */
};

/* The survey's options that only some steps take. */
enum {
    TAKES_THREADS = 1,
    TAKES_PAGES = 2,
    TAKES_DIRECTORY = 4
};

/* A rate that mb survey --for measures again and again. It must be work for each second of the
 * wall clock, and not that of the best moments, or it could not show throttling. */
struct long_run_figure {
    const char *name, *label;
    const char *metric;                                   /* of the first result that `run` adds */
    double weight;                                        /* of its share of the time */
    int (*run)(struct survey *survey, struct error *err); /* options.threads is always set */
    uint64_t written_bytes; /* the most that it adds to the whole run's writes */
};

struct survey_step {
    const char *name;
    double seconds;      /* its measuring time at a depth of 1 */
    const char *command; /* such as "mem --tlb" */
    /* Adds key numbers and findings. It is given those of its results that are whole and passed
     * their checks, if there are any. It is also tried on the first rounds' results, so it must
     * change nothing else. */
    void (*conclude)(const struct survey *survey, struct result_run results);
    unsigned takes;
    /* In place of `command`, for a step that fits its commands to the machine. */
    int (*run)(struct survey *survey, struct error *err);
    /* Optional, and only after rounds: works out what needs all of them, such as the steps of a
     * curve. The bench's document holds the merged results. */
    void (*finish)(struct survey *survey);
    bool once; /* it takes too long to set up again in each round, so it runs before them */
    const struct long_run_figure *long_run; /* optional; ends with {0} */
};

/* Runs a command for this share of the step's time, or with 0 for as long as its work takes. Its
 * results record it under "reproduce". */
int survey_command(struct survey *survey, double share, struct error *err, const char *format, ...)
    PRINTF_LIKE(4);
bool survey_includes(const struct survey *survey, const char *step);

/* Does nothing if the result is NULL or lacks the metric. */
void survey_key_number(const struct survey *survey, const struct result *result, const char *metric,
                       const char *label_format, ...) PRINTF_LIKE(4);
/* Among the thread sweep's points with this parameter value, the one with fewest or most threads.
 */
const struct result *survey_on_threads(struct result_run results, const char *parameter,
                                       const char *value, bool most_threads);
/* NaN if it is missing. */
double survey_param(const struct result *result, const char *name);
/* "156 ns": the central value of a metric. */
struct label survey_value(const struct result *result, const char *metric);

#endif
