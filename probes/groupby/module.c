/* The description of mb groupby. */
#include "probes/kernels/view.h"
#include "probes/modules.h"
#include "probes/survey/steps.h"

extern const struct survey_step groupby_steps[];

static const char *const legend_params[] = {
    "kernel", "by", "agg", "rows", "groups", "dist", "zipf_exponent", "column", "threads", NULL};

const struct module module_groupby = {"groupby",
                                      &command_groupby,
                                      .title = "GROUP BY",
                                      .shared_metrics = kernel_metrics,
                                      .text = text_view_kernels,
                                      .html = html_view_kernels,
                                      .curves = kernel_curves,
                                      .legend_params = legend_params,
                                      .steps = groupby_steps};
