/* The description of mb cpu. */
#include "probes/cpu/view.h"
#include "probes/modules.h"
#include "probes/survey/steps.h"

static const struct metric_description metrics[] = {
    {"latency_cycles", "latency",
     "Core cycles until the next instruction can use the result, or that a mispredicted branch "
     "loses"},
    {"issue_cycles", "reciprocal throughput",
     "Core cycles for each of many independent instructions"},
    {"per_cycle", "per cycle", "Independent instructions that the core completes in a cycle"},
    {"partial_latency_cycles", "partial latency",
     "Core cycles for a store and a load of its upper half, which is forwarded and never renamed"},
    {"blocked_latency_cycles", "blocked latency",
     "Core cycles for a store and a wider load of its address, which cannot be forwarded"},
    {"window_entries", "reorder window",
     "Instructions that the core can hold while the oldest waits for memory"},
    {"sibling_share", "sibling busy",
     "The share of the time in which the core's other hardware thread held half of the window"},
    {"flops_per_s", "FLOP/s",
     "Double-precision operations a second, of all threads together; an FMA counts as two"},
    {"flops_per_cycle", "FLOPs per cycle", "Double-precision operations of one thread in a cycle"},
    {"core_ghz", "core clock", "The clock rate of the cores under this load"},
    {"slowdown", "slowdown",
     "How many times as long a loop takes on one CPU while another runs it too; near 2 if they "
     "share a core"},
    {0},
};

extern const struct survey_step cpu_steps[];

const struct module module_cpu = {"cpu",
                                  &command_cpu,
                                  .title = "Core",
                                  .metrics = metrics,
                                  .text = text_view_cpu,
                                  .html = html_view_cpu,
                                  .steps = cpu_steps};
