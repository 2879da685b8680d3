/* What a device did in each phase of a kernel, and what its link can do. */
#include <stdlib.h>

#include "base/alloc.h"
#include "probes/kernels/view.h"

/* The heading's threads, the counters and the peak memory are all the host's. */
static char *describe_device(const struct result *result)
{
    unsigned long long units = fields_count(result->params, "device_compute_units", 0);
    return alloc_printf("%s ran on the %s %s, with %llu compute unit%s. One host thread drove it. "
                        "The counters are those of that thread, and the memory is the host's.",
                        kernel_name(result), fields_text(result->params, "device_type", "device"),
                        fields_text(result->params, "device", ""), units, units == 1 ? "" : "s");
}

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
    if (!fields_text(result->params, "device", NULL))
        return;
    char *description = describe_device(result);
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "%s These times are by the device's own clock, so they leave out the "
                       "host's work, and copies overlap kernels.",
                       description);
    free(description);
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

void kernel_device_html(struct page *page, const struct result *result)
{
    static const char *const names[] = {"host_to_device_bytes_per_s",
                                        "device_to_host_bytes_per_s",
                                        "launch_latency_ns",
                                        "probe_copy_share",
                                        "bytes_to_device",
                                        "bytes_to_host",
                                        "device_memory_bytes"};
    if (!fields_text(result->params, "device", NULL))
        return;
    char *description = describe_device(result);
    page_element(page, "p", "explanation", "%s", description);
    free(description);
    fputs("<div class=\"scroll\"><table class=\"figures\"><tr>", page->out);
    page_cells(page, "th", "Kernel", "Host to device", "Device to host", "Kernel launch",
               "Probe's share of bandwidth", "Bytes in", "Bytes out", "Device memory", NULL);
    fputs("</tr><tr>", page->out);
    page_cells(page, "td", kernel_name(result), NULL);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        page_number_cell(page, numbers_find(&result->metrics, names[i]));
    fputs("</tr></table></div>", page->out);
}
