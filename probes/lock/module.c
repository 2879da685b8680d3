/* The description of mb lock. */
#include "probes/lock/view.h"
#include "probes/modules.h"
#include "probes/survey/steps.h"
#include "report/html/views.h"

static const struct metric_description metrics[] = {
    {"latency_ns", "latency", "The time for one operation as a thread sees it, waiting included"},
    {"ops_per_s", "throughput", "Operations a second, of all threads together"},
    {"fairness", "fairness", "1 if all threads got the same share, and 1/N if one of N got all"},
    {"work_ns", "work", "The part of the latency that is the arithmetic asked for"},
    {"tsc_ghz", "time-stamp counter",
     "The rate of the time-stamp counter, which is the clock of micbench's format"},
    {0},
};

static const struct curve_kind curves[] = {
    {"Lock throughput", "Operations of all threads together.", NULL, "threads",
     .x = {"Threads", "count", .log = true}, .y_metrics = {"ops_per_s"},
     .y = {"Operations a second", .log = true}},
    {"Lock latency", "The time for one operation of one thread, including its waiting.", NULL,
     "threads", .x = {"Threads", "count", .log = true}, .y_metrics = {"latency_ns"},
     .y = {"Time for an operation", .log = true}},
    {0},
};

extern const struct survey_step lock_steps[];

static const char *const legend_params[] = {"mode", "critical", "non_critical", "count", NULL};

const struct module module_lock = {"lock",
                                   &command_lock,
                                   .title = "Locks",
                                   .metrics = metrics,
                                   .text = text_view_lock,
                                   .micbench = micbench_view_lock,
                                   .curves = curves,
                                   .legend_params = legend_params,
                                   .steps = lock_steps};
