/* Kernels side by side: their time by phase, and the counters of each phase. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/kernels/view.h"
#include "report/html/views.h"
#include "report/terminal.h"

/* A column is shown if any kernel or phase has a value for it, and is then explained below. */
static const struct figure_column {
    const char *name, *heading, *meaning;
    bool per_row;
} columns[] = {
    {"time_s", "Time", "One pass over the rows, without the set-up; the median of the passes."},
    {"total_time_s", "Time with set-up",
     "From extra passes that include the set-up. Use it to compare with a database."},
    {"floor_s", "Floor",
     "An estimate of the least time that the phase could take on this machine: the longest of its "
     "time when its data fits in cache, and the times that memory needs for its random and its "
     "sequential accesses."},
    {"speedup", "Speed-up (×)", "How many times as fast as the first kernel."},
    {"rows_per_s", "Rows a second"},
    {"bytes_per_s", "Read rate"},
    {"storage_idle_s", "Storage idle"},
    {"ipc", "IPC", "Instructions completed in each cycle."},
    {"backend_bound_memory", "Memory-bound",
     "The share of the core's issue slots that were lost in waiting for memory."},
    {"memory_stall_cycles", "Memory stall cycles"},
    {"backend_stall_cycles", "Back-end stall cycles"},
    {"retiring", "Retiring", "The share of the core's issue slots that did useful work."},
    {"dram_fills", "DRAM fills a row", "Cache lines fetched from main memory, for each row.", true},
    {"memory_stall_share", "Stalled on memory",
     "The estimated share of the time spent waiting for memory, from how much faster the same work "
     "runs when its data fits in cache."},
    {"simulated_instructions", "Instructions a row", NULL, true},
    {"simulated_llc_misses", "Cache misses a row", NULL, true},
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

        struct chart_bar floor = {"its floor (least possible)", .estimated = true};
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

static void print_meanings(struct page *page, const bool *shown)
{
    fputs("<dl class=\"terms\">", page->out);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (shown[i] && columns[i].meaning) {
            page_cells(page, "dt", columns[i].heading, NULL);
            page_cells(page, "dd", columns[i].meaning, NULL);
        }
    fputs("</dl>", page->out);
}

static void print_table(struct page *page, struct entries kernels)
{
    bool shown[COUNT_OF(columns)], judged = false;
    for (size_t i = 0; i < kernels.count; i++)
        judged |= kernel_has_floors(kernels.items[i].result);
    fputs("<div class=\"scroll\"><table class=\"figures\"><tr><th>Kernel</th>", page->out);
    if (judged)
        page_cells(page, "th", "Bound by", NULL);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if ((shown[i] = has_column(kernels, i)))
            page_cells(page, "th", columns[i].heading, NULL);
    fputs("</tr>", page->out);
    for (size_t i = 0; i < kernels.count; i++) {
        const struct result *result = kernels.items[i].result;
        fputs("<tr class=\"whole\">", page->out);
        page_cells(page, "td", kernel_name(result), judged ? "" : NULL, NULL);
        print_figures(page, shown, &result->metrics, &result->counters);
        for (size_t j = 0; j < result->phases.count; j++) {
            const struct part *phase = result->phases.items[j];
            fputs("<tr class=\"phase\">", page->out);
            page_element(page, "td", NULL, "%s%s", phase->name,
                         is_setup(phase) ? " (not in the time)" : "");
            if (judged)
                page_cells(page, "td", fields_text(phase->facts, "bound", ""), NULL);
            print_figures(page, shown, &phase->metrics, &phase->counters);
        }
    }
    fputs("</table></div>", page->out);
    print_meanings(page, shown);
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

/* What was run and whether it was right, as in the terminal's heading. */
static char *describe_workload(struct result_run run)
{
    const struct result *first = run.results[0];
    char *text = NULL;
    if (json_object_get(first->check, "rows"))
        alloc_append(&text, " · ", "%s · %s rows · %s groups · %s", result_set_id(first),
                     format_count(fields_real(first->check, "rows", NAN)).s,
                     format_count(fields_real(first->check, "groups", NAN)).s,
                     terminal_threads(first).s);
    alloc_append(&text, " · ", "%s", kernels_check_verdict(run));
    return text;
}

static void print_workload(struct page *page, struct entries kernels)
{
    const struct entry *first = &kernels.items[0];
    struct result **results = alloc_zeroed(kernels.count, sizeof(struct result *));
    for (size_t i = 0; i < kernels.count; i++)
        results[i] = (struct result *)kernels.items[i].result;
    struct result_run run = {first->run->document, results, kernels.count};
    char *title = alloc_printf("%s, by phase", first->result->probe);
    char *caption = describe_workload(run), *fastest = kernels_fastest(run);
    figure_open(page, FIGURE_WIDE, title, first->run->label, caption);
    if (fastest)
        page_element(page, "p", "explanation", "%s", fastest);
    print_bars(page, kernels);
    print_table(page, kernels);
    for (size_t i = 0; i < kernels.count; i++)
        kernel_device_html(page, kernels.items[i].result);
    print_explanations(page, kernels);
    figure_close(page, kernels);
    free(fastest);
    free(caption);
    free(title);
    free(results);
}

void html_view_kernels(struct page *page, struct entries results)
{
    page_print_groups(page, results, by_run_and_set, print_workload);
}
