/* The description of mb survey. Only a long run has results of its own. */
#include "probes/modules.h"
#include "probes/survey/view.h"

static const struct metric_description metrics[] = {
    {"sustained_rate", "sustained rate", "The median after the last step, or of the whole run"},
    {"initial_rate", "initial rate", "The median before the first step, or of the whole run"},
    {0},
};

const struct module module_survey = {"survey", &command_survey, .metrics = metrics,
                                     .text = text_view_long_run};
