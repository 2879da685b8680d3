/* The description of mb os. */
#include "probes/modules.h"
#include "probes/os/view.h"
#include "probes/survey/steps.h"

static const struct metric_description metrics[] = {
    {"latency_ns", "latency",
     "The mean time of one operation; for the timer its lateness, and for jitter a gap's length"},
    {"latency_p50_ns", "median latency", "Half of the operations took at most this long"},
    {"latency_p99_ns", "99th percentile", "1 operation in 100 took longer than this"},
    {"latency_p999_ns", "99.9th percentile", "1 operation in 1,000 took longer than this"},
    {"latency_max_ns", "longest", "The longest operation, or the longest gap"},
    {"lost_share", "time lost", "The share of a spinning thread's time in which it did not run"},
    {"gaps_per_s", "gaps", "How often a spinning thread was interrupted for 1 µs or more"},
    {0},
};

extern const struct survey_step os_steps[];

const struct module module_os = {"os",
                                 &command_os,
                                 .title = "Operating system",
                                 .metrics = metrics,
                                 .text = text_view_os,
                                 .html = html_view_os,
                                 .steps = os_steps};
