/* The description of mb groupby. */
#include "probes/kernels/view.h"
#include "probes/modules.h"

const struct module module_groupby = {"groupby",
                                      &command_groupby,
                                      .title = "GROUP BY",
                                      .shared_metrics = kernel_metrics,
                                      .text = text_view_kernels,
                                      .html = html_view_kernels,
                                      .curves = kernel_curves};
