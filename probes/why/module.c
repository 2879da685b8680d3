/* The description of mb why. */
#include "probes/modules.h"
#include "probes/why/view.h"

static const struct metric_description metrics[] = {
    {"accounted_s", "time accounted for",
     "The time of all threads, running or held up, of which each cause is a share"},
    {"idle_s", "idle time", "The time that threads spent in waits that held nothing up"},
    {"all_blocked_s", "time with all threads blocked", "The time in which no thread could run"},
    {0},
};

const struct module module_why = {"why",
                                  &command_why,
                                  .group = "Watch",
                                  .title = "Why it is slow",
                                  .metrics = metrics,
                                  .shared_metrics = command_metrics,
                                  .text = text_view_why,
                                  .html = html_view_why};
