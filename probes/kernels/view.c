/* The text view of GROUP BY and JOIN: kernels side by side, with their phases. */
#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/kernels/view.h"

#define BAR_COLUMNS 12

static void time_cells(struct table *table, const struct numbers *metrics, double longest)
{
    const struct number *time = kernel_number(metrics, "time_s");
    kernel_cell(table, metrics, "time_s");
    table_cell(table, "%s", time ? terminal_spread(time).s : "");
    table_cell(table, "%s", time ? terminal_bar(time->value / longest, BAR_COLUMNS).s : "");
}

static void kernel_rows(struct table *table, const struct result *result, double longest)
{
    const struct number *speedup = kernel_number(&result->metrics, "speedup");
    const struct number *rate = kernel_number(&result->metrics, "rows_per_s");
    const struct number *stalled = kernel_number(&result->metrics, "memory_stall_share");
    table_cell(table, "%s", kernel_name(result));
    time_cells(table, &result->metrics, longest);
    table_cell(table, "%s", rate ? format_count(rate->value).s : "");
    table_cell(table, "%s%s", speedup ? format_real(speedup->value).s : "", speedup ? "×" : "");
    kernel_cell(table, &result->metrics, "peak_bytes");
    if (stalled)
        table_cell(table, "~%.0f%%", stalled->value);
    else
        table_cells(table, "", NULL);
    for (size_t i = 0; i < result->phases.count; i++) {
        const struct part *phase = result->phases.items[i];
        kernel_phase_cell(table, result, i);
        if (fields_bool(phase->facts, "setup", false)) {
            kernel_cell(table, &phase->metrics, "time_s");
            table_cells(table, "", "not counted", NULL);
        } else {
            time_cells(table, &phase->metrics, longest);
        }
        table_cells(table, "", "", "", "", NULL);
    }
}

static void print_times(const struct terminal *terminal, struct result_run run)
{
    struct table table = {.alignment = "lrrlrrrr"};
    double longest = 0;
    for (size_t i = 0; i < run.count; i++)
        longest = fmax(longest, numbers_value(&run.results[i]->metrics, "time_s"));
    table_cells(&table, "KERNEL", "TIME", "", "", "ROWS/S", "SPEED", "MEMORY", "STALLED", NULL);
    for (size_t i = 0; i < run.count; i++)
        kernel_rows(&table, run.results[i], longest);
    table_print(terminal, &table);
}

static void print_fastest(const struct terminal *terminal, struct result_run run)
{
    const struct result *fastest = NULL;
    const struct number *best = NULL;
    for (size_t i = 0; i < run.count; i++) {
        const struct number *speedup = kernel_number(&run.results[i]->metrics, "speedup");
        if (speedup && (!best || speedup->value > best->value)) {
            best = speedup;
            fastest = run.results[i];
        }
    }
    if (!fastest)
        return;
    char interval[128] = "";
    if (best->has_interval)
        snprintf(interval, sizeof interval, " (%s to %s)", format_real(best->ci95[0]).s,
                 format_real(best->ci95[1]).s);
    terminal_paragraph(terminal, 0, "%s is %s× as fast as %s%s.", kernel_name(fastest),
                       format_real(best->value).s,
                       fields_text(fastest->extra, "baseline", "the first"), interval);
}

static void print_notes(const struct terminal *terminal, struct result_run run)
{
    const struct number *time = kernel_number(&run.results[0]->metrics, "time_s");
    bool estimated = false;
    for (size_t i = 0; i < run.count; i++)
        estimated |= kernel_number(&run.results[i]->metrics, "memory_stall_share") != NULL;
    char samples[128] = "Times are of one pass.";
    if (time->sample_count > 1)
        snprintf(samples, sizeof samples, "Times are medians of %zu passes%s.", time->sample_count,
                 run.count > 1 ? ", and SPEED is the median of their ratios" : "");
    fputc('\n', terminal->out);
    print_fastest(terminal, run);
    terminal_paragraph(terminal, 0, "%s%s", samples,
                       estimated ? " STALLED is an estimate: the share of the time that goes "
                                   "when the kernel's tables fit in cache."
                                 : "");
}

static bool has_floors(const struct result *result)
{
    for (size_t p = 0; p < result->phases.count; p++)
        if (json_object_get(result->phases.items[p]->facts, "bound"))
            return true;
    return false;
}

static void print_floors(const struct terminal *terminal, struct result_run run)
{
    static const char *const columns[] = {"time_s", "latency_floor_s", "bandwidth_floor_s",
                                          "instruction_floor_s"};
    struct table table = {.alignment = "lrrrrl"};
    table_cells(&table, "FLOORS", "TIME", "LATENCY", "BANDWIDTH", "INSTRUCTIONS", "BOUND BY", NULL);
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        if (has_floors(result))
            table_cells(&table, kernel_name(result), "", "", "", "", "", NULL);
        for (size_t p = 0; p < result->phases.count; p++) {
            const struct part *phase = result->phases.items[p];
            const char *bound = fields_text(phase->facts, "bound", NULL);
            if (!bound)
                continue;
            kernel_phase_cell(&table, result, p);
            for (size_t c = 0; c < COUNT_OF(columns); c++)
                kernel_cell(&table, &phase->metrics, columns[c]);
            table_cell(&table, "%s", bound);
        }
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "A floor (~) is an estimate of the least time that one resource allows.");
}

static void print_explanations(const struct terminal *terminal, struct result_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        const char *explanation = fields_text(run.results[i]->extra, "explanation", NULL);
        if (explanation) {
            fputc('\n', terminal->out);
            terminal_paragraph(terminal, 0, "%s", explanation);
        }
    }
}

static void print_top(const struct terminal *terminal, const struct result *result)
{
    const json_t *top = json_object_get(result->extra, "top");
    if (json_array_size(top) == 0)
        return;
    double rows = fields_real(result->check, "rows", NAN);
    struct table table = {.alignment = "rrl"};
    table_cells(&table, "ROWS", "SHARE", "KEY", NULL);
    for (size_t i = 0; i < json_array_size(top); i++) {
        const json_t *group = json_array_get(top, i);
        const char *key = fields_text(group, "key", "");
        uint64_t count = fields_count(group, "count", 0);
        double share = 100 * (double)count / rows;
        /* Quotes show an empty key, and tell "a " from "a". */
        bool quoted = key[0] == '\0' || key[0] == ' ' || key[strlen(key) - 1] == ' ' ||
                      strcmp(key, "NULL") == 0;
        table_cell(&table, "%s", format_grouped(count).s);
        if (share >= 0.01)
            table_cell(&table, "%.2f%%", share);
        else
            table_cell(&table, "%s", rows > 0 ? "<0.01%" : "");
        if (fields_bool(group, "null", false))
            table_cell(&table, "NULL");
        else
            table_cell(&table, quoted ? "\"%s\"" : "%s", key);
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
}

size_t text_view_kernels(const struct terminal *terminal, struct result_run run)
{
    if (result_has_role(run.results[0], "point"))
        return kernels_sweep(terminal, run);
    if (!kernel_number(&run.results[0]->metrics, "time_s"))
        return 0;
    kernels_heading(terminal, run, NULL);
    print_times(terminal, run);
    print_notes(terminal, run);
    if (has_floors(run.results[0]))
        print_floors(terminal, run);
    print_explanations(terminal, run);
    kernel_device_text(terminal, run.results[run.count - 1]);
    print_top(terminal, run.results[0]);
    answer_as_text(terminal, run.results[0]);
    kernels_details(terminal, run);
    return run.count;
}
