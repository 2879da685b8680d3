/* What follows the times of kernels: their counters, and whatever else their probe reported. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "base/text.h"
#include "probes/kernels/view.h"
#include "report/text_chart.h"

#define SPARKLINE_COLUMNS 56

/* The counters that are shown for each phase too. */
static const struct {
    const char *name, *heading;
} by_phase[] = {
    {"ipc", "IPC"},
    {"backend_bound_memory", "MEMORY-BOUND"},
    {"memory_stall_cycles", "MEMORY STALL CYCLES"},
    {"backend_stall_cycles", "BACK-END STALL CYCLES"},
    {"retiring", "RETIRING"},
    {"dram_fills_per_row", "DRAM FILLS/ROW"},
    {"simulated_instructions_per_row", "INSTRUCTIONS/ROW"},
    {"simulated_llc_misses_per_row", "LLC MISSES/ROW"},
};

static const char *const in_main_table[] = {"time_s",
                                            "rows_per_s",
                                            "speedup",
                                            "peak_bytes",
                                            "memory_stall_share",
                                            "host_to_device_bytes_per_s",
                                            "device_to_host_bytes_per_s",
                                            "launch_latency_ns",
                                            "probe_copy_share"};

static void counter_cells(struct table *table, const struct numbers *counters)
{
    for (size_t c = 0; c < COUNT_OF(by_phase); c++)
        kernel_cell(table, counters, by_phase[c].name);
}

static bool has_counters_by_phase(const struct numbers *counters)
{
    for (size_t c = 0; c < COUNT_OF(by_phase); c++)
        if (kernel_number(counters, by_phase[c].name))
            return true;
    return false;
}

static void print_counters_by_phase(const struct terminal *terminal, struct result_run run)
{
    if (!has_counters_by_phase(&run.results[0]->counters))
        return;
    struct table table = {.alignment = "lrrrrrrrr"};
    table_cells(&table, "KERNEL", NULL);
    for (size_t c = 0; c < COUNT_OF(by_phase); c++)
        table_cells(&table, by_phase[c].heading, NULL);
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        table_cells(&table, kernel_name(result), NULL);
        counter_cells(&table, &result->counters);
        for (size_t p = 0; p < result->phases.count; p++) {
            const struct part *phase = result->phases.items[p];
            if (fields_bool(phase->facts, "setup", false) ||
                !has_counters_by_phase(&phase->counters))
                continue;
            kernel_phase_cell(&table, result, p);
            counter_cells(&table, &phase->counters);
        }
    }
    fputc('\n', terminal->out);
    table_print(terminal, &table);
}

static const struct numbers *numbers_of(const struct result *result, bool counters)
{
    return counters ? &result->counters : &result->metrics;
}

static bool shown_elsewhere(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(in_main_table); i++)
        if (strcmp(name, in_main_table[i]) == 0)
            return true;
    for (size_t i = 0; i < COUNT_OF(by_phase); i++)
        if (strcmp(name, by_phase[i].name) == 0)
            return true;
    return false;
}

/* A row for each number that any kernel has, in the order of first mention. */
static void number_rows(const struct terminal *terminal, struct table *table, struct result_run run,
                        bool counters)
{
    for (size_t i = 0; i < run.count; i++) {
        const struct numbers *numbers = numbers_of(run.results[i], counters);
        for (size_t n = 0; n < numbers->count; n++) {
            const struct number *number = numbers->items[n];
            bool skip = !number_available(number) || shown_elsewhere(number->name) ||
                        (!terminal->verbose && text_ends_with(number->name, "_per_row"));
            for (size_t earlier = 0; earlier < i; earlier++)
                skip |=
                    kernel_number(numbers_of(run.results[earlier], counters), number->name) != NULL;
            if (skip)
                continue;
            bool user_only = number->scope && strcmp(number->scope, "user") == 0;
            table_cell(table, "%s%s", number->name, user_only ? " (user)" : "");
            for (size_t k = 0; k < run.count; k++)
                kernel_cell(table, numbers_of(run.results[k], counters), number->name);
        }
    }
}

static void print_other_numbers(const struct terminal *terminal, struct result_run run)
{
    char *alignment = alloc_zeroed(run.count + 2, 1);
    memset(alignment, 'r', run.count + 1);
    alignment[0] = 'l';
    struct table table = {.alignment = alignment};
    table_cells(&table, "PER PASS", NULL);
    for (size_t i = 0; i < run.count; i++)
        table_cells(&table, kernel_name(run.results[i]), NULL);
    number_rows(terminal, &table, run, false);
    number_rows(terminal, &table, run, true);
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    free(alignment);
}

/* Each column of the line is the mean of its stretch of the series. */
static void print_sparkline(const struct terminal *terminal, const char *label,
                            const double *values, size_t count)
{
    size_t columns = count < SPARKLINE_COLUMNS ? count : SPARKLINE_COLUMNS;
    double means[SPARKLINE_COLUMNS], highest = 0;
    for (size_t c = 0; c < columns; c++) {
        size_t first = c * count / columns, end = (c + 1) * count / columns;
        means[c] = stats_mean(values + first, end - first);
        highest = fmax(highest, means[c]);
    }
    char *line = text_sparkline(means, columns);
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 2, "%s: read throughput during a pass, from _ (idle) to %s", label,
                       format_bandwidth(highest).s);
    terminal_paragraph(terminal, 2, "%s", line);
    free(line);
}

static void print_throughput(const struct terminal *terminal, const struct result *result)
{
    for (size_t s = 0; s < result->series.count; s++) {
        const struct series *series = result->series.items[s];
        for (size_t c = 1; c < series->column_count && series->row_count > 1; c++) {
            if (strcmp(series->columns[c].unit, "bytes/s") == 0) {
                print_sparkline(terminal, kernel_name(result), series->columns[c].values,
                                series->row_count);
                return;
            }
        }
    }
}

void kernels_details(const struct terminal *terminal, struct result_run run)
{
    for (size_t i = 0; i < run.count; i++)
        print_throughput(terminal, run.results[i]);
    print_counters_by_phase(terminal, run);
    print_other_numbers(terminal, run);
    terminal_counter_notes(terminal, &run.results[0]->counters);
}
