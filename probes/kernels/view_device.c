/* What a device did in each phase of a kernel, and what its link can do. */
#include "base/alloc.h"
#include "probes/kernels/view.h"

static void print_phases(const struct terminal *terminal, const struct result *result)
{
    static const char *const columns[] = {"device_time_s",   "device_kernel_s", "copy_to_device_s",
                                          "bytes_to_device", "copy_to_host_s",  "bytes_to_host"};
    struct table table = {.alignment = "lrrrrrr"};
    table_cells(&table, "PHASE", "ELAPSED", "KERNELS", "COPYING IN", "BYTES IN", "COPYING OUT",
                "BYTES OUT", NULL);
    for (size_t p = 0; p < result->phases.count; p++) {
        const struct part *phase = result->phases.items[p];
        if (!kernel_number(&phase->metrics, columns[0]))
            continue;
        table_cell(&table, "%s", phase->name);
        for (size_t c = 0; c < COUNT_OF(columns); c++) {
            if (numbers_value(&phase->metrics, columns[c]) > 0)
                kernel_cell(&table, &phase->metrics, columns[c]);
            else
                table_cells(&table, "none", NULL);
        }
    }
    table_print(terminal, &table);
}

void kernel_device_text(const struct terminal *terminal, const struct result *result)
{
    const char *device = fields_text(result->params, "device", NULL);
    if (!device)
        return;
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "On the %s %s, by its own clock. Copies and kernels overlap. Counters are "
                       "those of the host thread alone.",
                       fields_text(result->params, "device_type", "device"), device);
    fputc('\n', terminal->out);
    print_phases(terminal, result);
    fputc('\n', terminal->out);
    const struct numbers *metrics = &result->metrics;
    terminal_number(terminal, "Host to device",
                    numbers_find(metrics, "host_to_device_bytes_per_s"));
    terminal_number(terminal, "Device to host",
                    numbers_find(metrics, "device_to_host_bytes_per_s"));
    terminal_number(terminal, "Kernel launch", numbers_find(metrics, "launch_latency_ns"));
    double share = numbers_value(metrics, "probe_copy_share");
    if (share > 0)
        terminal_paragraph(terminal, 2,
                           "The probe takes in its rows at %.0f%% of the host-to-device bandwidth.",
                           share);
}
