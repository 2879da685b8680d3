/* Kernels side by side: their time by phase, and the counters of each phase. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/kernels/view.h"
#include "report/html/views.h"
#include "report/terminal.h"

/* A column is shown if any kernel or phase has a value for it. */
static const struct figure_column {
    const char *name, *heading;
    bool per_row;
} columns[] = {
    {"time_s", "Time"},
    {"total_time_s", "Time with set-up"},
    {"floor_s", "Floor"},
    {"speedup", "Speed-up (×)"},
    {"rows_per_s", "Rows a second"},
    {"bytes_per_s", "Read rate"},
    {"storage_idle_s", "Storage idle"},
    {"ipc", "IPC"},
    {"backend_bound_memory", "Memory-bound"},
    {"memory_stall_cycles", "Memory stall cycles"},
    {"backend_stall_cycles", "Back-end stall cycles"},
    {"retiring", "Retiring"},
    {"dram_fills", "DRAM fills a row", true},
    {"memory_stall_share", "Stalled on memory"},
    {"simulated_instructions", "Instructions a row", true},
    {"simulated_llc_misses", "Cache misses a row", true},
    {"page_faults", "Page faults"},
    {"peak_bytes", "Peak memory"},
};

static char *by_run_and_set(const struct entry *entry)
{
    if (!result_has_role(entry->result, "measurement") || !run_is_detailed(entry->run))
        return NULL;
    return alloc_printf("%zu\n%s", entry->run->index, result_set_id(entry->result));
}

/* The sum of the segments; one for each timed phase that has the metric. */
static double stack_phases(struct chart_bar *bar, const struct result *result, const char *metric)
{
    double sum = 0;
    for (size_t i = 0; i < result->phases.count && bar->segment_count < CHART_BAR_SEGMENTS; i++) {
        const struct part *phase = result->phases.items[i];
        double seconds = numbers_value(&phase->metrics, metric);
        if (is_setup(phase) || !isfinite(seconds))
            continue;
        bar->segments[bar->segment_count++] = (struct chart_segment){phase->name, seconds};
        sum += seconds;
    }
    return sum;
}

static void print_bars(struct page *page, struct entries kernels)
{
    struct chart_bar *bars = alloc_zeroed(2 * kernels.count, sizeof *bars);
    size_t count = 0;
    for (size_t i = 0; i < kernels.count; i++) {
        const struct result *result = kernels.items[i].result;
        const struct number *time = numbers_find(&result->metrics, "time_s");
        if (!number_available(time))
            continue;
        struct chart_bar bar = {kernel_name(result), terminal_value(time),
                                is_modelled(time->source)};
        if (stack_phases(&bar, result, "time_s") == 0)
            bar.segments[0].value = time->value;
        bar.segment_count += bar.segment_count == 0;
        bars[count++] = bar;

        struct chart_bar floor = {"its floor", .estimated = true};
        struct number least = {.unit = "s", .source = SOURCE_ESTIMATED};
        least.value = stack_phases(&floor, result, "floor_s");
        floor.figure = terminal_value(&least);
        if (floor.segment_count)
            bars[count++] = floor;
    }
    if (count)
        chart_bars_print(page->out, &(struct chart_axis){"Time for a pass", "s"}, bars, count);
    free(bars);
}

static const struct number *find(const struct numbers *metrics, const struct numbers *counters,
                                 size_t column)
{
    const struct number *number = numbers_find(metrics, columns[column].name);
    return number ? number : numbers_find(counters, columns[column].name);
}

static bool has_column(struct entries kernels, size_t column)
{
    for (size_t i = 0; i < kernels.count; i++) {
        const struct result *result = kernels.items[i].result;
        if (number_available(find(&result->metrics, &result->counters, column)))
            return true;
        for (size_t j = 0; j < result->phases.count; j++) {
            const struct part *phase = result->phases.items[j];
            if (number_available(find(&phase->metrics, &phase->counters, column)))
                return true;
        }
    }
    return false;
}

static void print_figures(struct page *page, const bool *shown, const struct numbers *metrics,
                          const struct numbers *counters)
{
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        const struct number *number = find(metrics, counters, i);
        struct number each;
        if (columns[i].per_row && number_available(number)) {
            each = *number;
            each.value /= each.ops;
            each.unit = "ratio";
            number = isfinite(each.value) ? &each : NULL;
        }
        if (shown[i])
            page_number_cell(page, number);
    }
    fputs("</tr>", page->out);
}

static void print_table(struct page *page, struct entries kernels)
{
    bool shown[COUNT_OF(columns)];
    fputs("<div class=\"scroll\"><table class=\"figures\"><tr><th>Kernel</th>", page->out);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if ((shown[i] = has_column(kernels, i)))
            page_cells(page, "th", columns[i].heading, NULL);
    fputs("</tr>", page->out);
    for (size_t i = 0; i < kernels.count; i++) {
        const struct result *result = kernels.items[i].result;
        fputs("<tr class=\"whole\">", page->out);
        page_cells(page, "td", kernel_name(result), NULL);
        print_figures(page, shown, &result->metrics, &result->counters);
        for (size_t j = 0; j < result->phases.count; j++) {
            const struct part *phase = result->phases.items[j];
            fputs("<tr class=\"phase\">", page->out);
            page_element(page, "td", NULL, "%s%s", phase->name,
                         is_setup(phase) ? " (not in the time)" : "");
            print_figures(page, shown, &phase->metrics, &phase->counters);
        }
    }
    fputs("</table></div>", page->out);
}

static void print_explanations(struct page *page, struct entries kernels)
{
    for (size_t i = 0; i < kernels.count; i++) {
        const char *explanation = fields_text(kernels.items[i].result->extra, "explanation", NULL);
        char *choice = kernel_choice(kernels.items[i].result);
        if (choice)
            page_element(page, "p", "explanation", "%s", choice);
        free(choice);
        if (explanation)
            page_element(page, "p", "explanation", "%s", explanation);
    }
    const struct number *cycles = numbers_find(&kernels.items[0].result->counters, "cycles");
    if (cycles && cycles->reason && !number_available(cycles))
        page_element(page, "p", "aside", "No hardware counters: %s.", cycles->reason);
    const struct number *fills = numbers_find(&kernels.items[0].result->counters, "dram_fills");
    if (fills && fills->source == SOURCE_ESTIMATED && fills->method)
        page_element(page, "p", "aside", "DRAM fills are estimated: %s.", fills->method);
}

static void print_workload(struct page *page, struct entries kernels)
{
    const struct entry *first = &kernels.items[0];
    const json_t *check = first->result->check;
    char *title = alloc_printf("%s, by phase", first->result->probe);
    char *caption = alloc_printf("%s · %s rows · %s groups · %s", result_set_id(first->result),
                                 format_count(fields_real(check, "rows", NAN)).s,
                                 format_count(fields_real(check, "groups", NAN)).s,
                                 terminal_threads(first->result).s);
    figure_open(page, FIGURE_WIDE, title, first->run->label,
                json_object_get(check, "rows") ? caption : NULL);
    print_bars(page, kernels);
    print_table(page, kernels);
    for (size_t i = 0; i < kernels.count; i++)
        kernel_device_html(page, kernels.items[i].result);
    print_explanations(page, kernels);
    figure_close(page, kernels);
    free(caption);
    free(title);
}

void html_view_kernels(struct page *page, struct entries results)
{
    page_print_groups(page, results, by_run_and_set, print_workload);
}
