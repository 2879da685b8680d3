/* The text views of mb mem's matrices: between NUMA nodes, and between cores. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/mem/view.h"
#include "report/matrix.h"
#include "result/quantity.h"

#define MAX_SIDE 64
#define CPU_COLUMNS 12 /* that fit the terminal side by side */
#define NODE_COLUMNS 8

/* In strips of `width` columns. Frees the matrix. */
static void print_matrix(const struct terminal *terminal, struct matrix matrix, const char *corner,
                         double scale, size_t width)
{
    char alignment[MAX_SIDE + 2] = "";
    size_t columns = matrix.cells ? matrix.columns.count : 0;
    for (size_t first = 0; first < columns; first += width) {
        size_t end = first + width < columns ? first + width : columns;
        memset(alignment, 'r', end - first + 1);
        alignment[end - first + 1] = '\0';
        struct table table = {alignment};
        table_cell(&table, "%s", corner);
        for (size_t column = first; column < end; column++)
            table_cell(&table, "%.0f", matrix.columns.ids[column]);
        for (size_t row = 0; row < matrix.rows.count; row++) {
            table_cell(&table, "%.0f", matrix.rows.ids[row]);
            for (size_t column = first; column < end; column++) {
                double value = matrix.cells[row * columns + column];
                table_cell(&table, "%s", isnan(value) ? "·" : format_real(value * scale).s);
            }
        }
        fputc('\n', terminal->out);
        table_print(terminal, &table);
    }
    matrix_free(&matrix);
}

static void print_node_pairs(const struct terminal *terminal, struct result_run run)
{
    struct table table = {"rrrl"};
    table_cells(&table, "CPU NODE", "MEMORY NODE", "MEASURED", "", NULL);
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        const char *metric =
            numbers_find(&result->metrics, "latency_ns") ? "latency_ns" : "bytes_per_s";
        table_cell(&table, "%.0f", fields_real(result->params, "cpu_node", 0));
        table_cell(&table, "%.0f", fields_real(result->params, "memory_node", 0));
        table_cells(&table, text_mem_value(result, metric).s, text_mem_spread(result, metric).s,
                    NULL);
    }
    table_print(terminal, &table);
}

void text_mem_numa(const struct terminal *terminal, struct result_run run)
{
    const struct result *summary = set_find(run, "summary");
    summary = summary ? summary : run.results[0];
    terminal_heading(terminal, "NUMA · %s · %s · every page is on its intended node",
                     format_size(fields_real(summary->params, "size_bytes", 0)).s,
                     text_mem_pages(summary).s);
    if (!series_find(&summary->series, "matrix")) {
        print_node_pairs(terminal, run);
        return;
    }
    terminal_paragraph(terminal, 2,
                       "Each row is a CPU node, and each column a memory node. Latency is measured "
                       "on one core, and %s bandwidth on all of a node's cores together.",
                       fields_text(summary->params, "op", "read"));
    print_matrix(terminal,
                 matrix_of(summary, "cpu_node", "memory_node", "latency_ns", false, MAX_SIDE),
                 "  ns", 1, NODE_COLUMNS);
    print_matrix(terminal,
                 matrix_of(summary, "cpu_node", "memory_node", "bytes_per_s", false, MAX_SIDE),
                 "GB/s", 1e-9, NODE_COLUMNS);
    struct quantity slower = quantity_ratio(quantity_of(summary, "remote_latency_ns"),
                                            quantity_of(summary, "local_latency_ns"));
    struct quantity narrower = quantity_ratio(quantity_of(summary, "remote_bytes_per_s"),
                                              quantity_of(summary, "local_bytes_per_s"));
    fputc('\n', terminal->out);
    if (slower.value > 0 && narrower.value > 0)
        terminal_paragraph(terminal, 0,
                           "Another node's memory takes %s as long and gives %s the bandwidth "
                           "(medians of the pairs).",
                           quantity_format_ratio(slower).s, quantity_format_ratio(narrower).s);
    else if (isnan(numbers_value(&summary->metrics, "remote_latency_ns")))
        terminal_paragraph(terminal, 0, "All the memory that can be used here is local.");
    else
        terminal_paragraph(terminal, 0, "None of the memory that can be used here is local.");
}

static void print_distances(const struct terminal *terminal, const struct result *result)
{
    static const char *const distances[][2] = {{"same_core_ns", "share a core"},
                                               {"same_cache_ns", "share a last-level cache"},
                                               {"same_package_ns", "share a package"},
                                               {"other_package_ns", "are in different packages"}};
    const struct series *series = series_find(&result->series, "matrix");
    const struct column *apart = series ? series_column(series, "distance") : NULL;
    const struct column *latency = series ? series_column(series, "latency_ns") : NULL;
    struct table table = {"lrrlrr"};
    table_cells(&table, "THE TWO CPUS", "PAIRS", "MEDIAN", "", "FASTEST", "SLOWEST", NULL);
    for (size_t distance = 0; distance < COUNT_OF(distances); distance++) {
        double fastest = INFINITY, slowest = 0;
        uint64_t pairs = 0;
        for (size_t i = 0; apart && latency && i < series->row_count; i++) {
            if (apart->values[i] != (double)distance)
                continue;
            fastest = fmin(fastest, latency->values[i]);
            slowest = fmax(slowest, latency->values[i]);
            pairs++;
        }
        if (pairs > 0)
            table_cells(&table, distances[distance][1], format_grouped(pairs).s,
                        text_mem_value(result, distances[distance][0]).s,
                        text_mem_spread(result, distances[distance][0]).s,
                        pairs > 1 ? format_ns(fastest).s : "",
                        pairs > 1 ? format_ns(slowest).s : "", NULL);
    }
    table_print(terminal, &table);
}

/* By CPU where that fits, else by last cache, else by package. With -v, by CPU up to MAX_SIDE. */
static void print_cpu_matrix(const struct terminal *terminal, const struct result *result)
{
    static const char *const groupings[][3] = {{"cpu_a", "cpu_b", "CPU"},
                                               {"cache_a", "cache_b", "CACHE"},
                                               {"package_a", "package_b", "PACKAGE"}};
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        struct matrix matrix = matrix_of(result, groupings[i][0], groupings[i][1], "latency_ns",
                                         true, terminal->verbose ? MAX_SIDE : 2 * CPU_COLUMNS);
        if (matrix.cells && matrix.rows.count > 1) {
            print_matrix(terminal, matrix, groupings[i][2], 1, CPU_COLUMNS - (i > 0));
            return;
        }
        matrix_free(&matrix);
    }
}

void text_mem_c2c(const struct terminal *terminal, struct result_run run)
{
    const struct result *result = run.results[0];
    uint64_t pairs = fields_count(result->params, "pairs", 0);
    uint64_t measured = fields_count(result->params, "pairs_measured", 0);
    terminal_heading(terminal, "Core to core · ns to move a cache line one way · %s CPUs · %s%s%s",
                     format_grouped(fields_count(result->params, "cpu_count", 0)).s,
                     measured < pairs ? format_grouped(measured).s : "every pair",
                     measured < pairs ? " sampled pairs of " : "",
                     measured < pairs ? format_grouped(pairs).s : "");
    print_distances(terminal, result);
    print_cpu_matrix(terminal, result);
}
