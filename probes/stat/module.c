/* The description of mb stat. */
#include "probes/modules.h"
#include "probes/stat/view.h"

const struct metric_description command_metrics[] = {
    {"time_s", "time", "Wall-clock time, from the command's start to its end"},
    {"user_s", "user time", "CPU time spent in the program's own code"},
    {"sys_s", "system time", "CPU time that Linux spent on the program's behalf"},
    {"max_rss_bytes", "peak resident memory", "The most memory that one of its processes held"},
    {0},
};

const struct module module_stat = {"stat", &command_stat, .group = "Watch",
                                   .metrics = command_metrics, .text = text_view_stat};
