/* The description of mb join. */
#include "probes/kernels/view.h"
#include "probes/modules.h"

static const struct metric_description metrics[] = {
    {"bytes_per_s", "read rate", "Bytes read from storage in a second"},
    {"bytes_read", "bytes read", "What one pass reads from storage"},
    {"bytes_copied", "bytes copied", "What one pass copies to rebuild the inner tables"},
    {"storage_idle_s", "storage idle", "The time in which no thread had a read in flight"},
    {0},
};

const struct module module_join = {"join",
                                   &command_join,
                                   .title = "JOIN",
                                   .metrics = metrics,
                                   .shared_metrics = kernel_metrics,
                                   .text = text_view_kernels,
                                   .html = html_view_kernels,
                                   .curves = kernel_curves};
