/* The part of their description that GROUP BY and JOIN share. */
#include "probes/kernels/view.h"

const struct metric_description kernel_metrics[] = {
    {"time_s", "time", "The time for one pass over the rows"},
    {"total_time_s", "total time, with set-up",
     "The time for a pass that also gets and frees its memory, and gathers its own statistics"},
    {"rows_per_s", "rows a second", "The rows over the time for a pass"},
    {"speedup", "speed-up", "How many times as fast as the baseline, over passes taken in turn"},
    {"peak_bytes", "peak memory", "The most memory that its own tables and buffers took"},
    {"memory_stall_share", "time waiting for memory",
     "The share of the time that is saved when the same work runs on data that fits in cache"},
    {"huge_page_share", "huge pages", "The share of the memory that was on huge pages"},
    {0},
};

const struct curve_kind kernel_curves[] = {
    {.x = {.log = true}, .y_metrics = {"time_s"}, .y = {"Time for a pass", .log = true}},
    {0},
};
