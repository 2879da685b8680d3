/* Latency by percentile, from the histograms of results. The x axis counts nines, which gives the
 * tail as much room as the body. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "probes/io/view.h"
#include "report/html/views.h"

#define MAX_NINES 6
#define STEPS_A_NINE 24
/* A percentile that rests on fewer I/Os than this is not drawn. */
#define LEAST_IN_TAIL 5

static const struct chart_tick ticks[] = {
    {0.30103, {"p50"}}, {1, {"p90"}},     {2, {"p99"}},      {3, {"p99.9"}},
    {4, {"p99.99"}},    {5, {"p99.999"}}, {6, {"p99.9999"}},
};

/* A commit's latency covers its write and its flush; reads and writes say more than their blend. */
static bool is_telling(const struct result *result, const struct series *histogram)
{
    const struct series *commit = series_find(&result->histograms, "commit_latency");
    if (commit)
        return histogram == commit || strcmp(histogram->name, "read_latency") == 0;
    return result->histograms.count == 1 || strcmp(histogram->name, "latency") != 0;
}

/* The caller frees it. A chart of one benchmark names that in its heading. */
static char *name_of(const struct page *page, const struct entry *entry)
{
    return join_labels(entry->run->label,
                       separates_benchmarks(page->collection) ? "" : entry->result->name);
}

static bool add_histogram(struct page *page, struct chart_plot *plot, const struct entry *entry,
                          const struct series *histogram)
{
    const struct column *latency = series_column(histogram, "latency_ns");
    const struct column *count = series_column(histogram, "count");
    double total = count ? stats_sum(count->values, histogram->row_count) : 0;
    if (!latency || !count || !(total >= 2 * LEAST_IN_TAIL))
        return false;
    char *name = name_of(page, entry);
    bool whole = strcmp(histogram->name, "latency") == 0;
    char *label = join_labels(name, whole ? "" : words_for(histogram->name).s);
    struct chart_line *line = chart_add_line(plot, label, (unsigned)plot->line_count);
    line->estimated = is_modelled(latency->source);
    line->unmarked = true;
    free(label);
    free(name);

    size_t row = 0;
    double reached = count->values[0];
    for (int step = 0; step <= MAX_NINES * STEPS_A_NINE; step++) {
        double nines = (double)step / STEPS_A_NINE, tail = total * pow(10, -nines);
        if (tail < LEAST_IN_TAIL)
            break;
        while (reached < total - tail && row + 1 < histogram->row_count)
            reached += count->values[++row];
        chart_add_point(line, (struct chart_point){nines, latency->values[row]});
    }
    return true;
}

static void print_table(struct page *page, struct entries entries)
{
    static const struct {
        const char *name;
        double tail; /* the share of the I/Os that a percentile rests on */
    } metrics[] = {{"iops"},
                   {"bytes_per_s"},
                   {"latency_p50_ns", 0.5},
                   {"latency_p99_ns", 0.01},
                   {"latency_max_ns"}};
    fputs("<div class=\"scroll\"><table class=\"figures\"><tr>", page->out);
    page_cells(page, "th", "Workload", "IOPS", "Throughput", "p50", "p99", "Max", NULL);
    for (size_t i = 0; i < entries.count; i++) {
        char *name = name_of(page, &entries.items[i]);
        fputs("</tr><tr>", page->out);
        page_name(page, "td", "name", name);
        free(name);
        const struct numbers *numbers = &entries.items[i].result->metrics;
        for (size_t j = 0; j < COUNT_OF(metrics); j++)
            if (metrics[j].tail && numbers_value(numbers, "ios") * metrics[j].tail < LEAST_IN_TAIL)
                page_element(page, "td", "aside", "too few I/Os");
            else
                page_number_cell(page, numbers_find(numbers, metrics[j].name));
    }
    fputs("</tr></table></div>", page->out);
}

static void print_percentiles(struct page *page, struct entries all)
{
    struct chart_plot plot = {
        .x = {"Percentile of I/Os", .ticks = ticks, .tick_count = COUNT_OF(ticks)},
        .y = {"Latency", "ns", .log = true}};
    struct entries shown = {0};
    for (size_t i = 0; i < all.count; i++) {
        const struct result *result = all.items[i].result;
        bool drawn = false;
        for (size_t j = 0; j < result->histograms.count && !sweep_of(result); j++)
            if (is_telling(result, result->histograms.items[j]))
                drawn |= add_histogram(page, &plot, &all.items[i], result->histograms.items[j]);
        if (drawn)
            APPEND(shown.items, shown.count, all.items[i]);
    }
    if (chart_plot_has_data(&plot)) {
        figure_open(page, FIGURE_WIDE, "Latency percentiles",
                    separates_benchmarks(page->collection) ? all.items->result->name : NULL,
                    "Each step to the right is ten times rarer. A line ends where too few I/Os "
                    "are left to tell.");
        chart_plot_print(page->out, &plot);
        print_table(page, shown);
        figure_close(page, shown);
    }
    chart_plot_free(&plot);
    free(shown.items);
}

static char *by_benchmark(const struct entry *entry)
{
    return sweep_of(entry->result) ? NULL : alloc_string(entry->result->name);
}

void html_view_io(struct page *page, struct entries all)
{
    html_view_job_costs(page, all);
    if (separates_benchmarks(page->collection))
        page_print_groups(page, all, by_benchmark, print_percentiles);
    else
        print_percentiles(page, all);
}
