/* The description and the text view of users' own benchmarks. */
#include "probes/bench/bench.h"
#include "probes/modules.h"
#include "report/terminal.h"

static const struct metric_description metrics[] = {
    {"latency_ns", "time", "The time for one iteration, as the median of the samples"},
    {"latency_cycles", "cycles", "The time for one iteration in cycles of the core's clock"},
    {"latency_mean_ns", "mean time", "All of the timed time, divided by all of the iterations"},
    {"ops_per_s", "iterations/s", "Iterations a second, of all threads together"},
    {"bytes_per_s", "bytes/s", "Bytes a second, of all threads together"},
    {"items_per_s", "items/s", "Items a second, of all threads together"},
    {"iterations", "iterations", "The number of iterations that were timed"},
    {0},
};

static void print_whole(const struct terminal *terminal, const struct result *result)
{
    const struct number *time = numbers_find(&result->metrics, "latency_ns");
    if (number_available(time))
        terminal_heading(terminal, "%s · %s", result->name, terminal_threads(result).s);
    else
        terminal_heading(terminal, "%s", result->name);
    for (const struct metric_description *metric = metrics; metric->name; metric++)
        terminal_number(terminal, metric->label, numbers_find(&result->metrics, metric->name));
    if (!number_available(time))
        return;
    fputc('\n', terminal->out);
    terminal_counters(terminal, &result->counters);
}

static void add_value(struct table *table, const struct number *number)
{
    table_cell(table, "%s", number_available(number) ? terminal_value(number).s : "");
}

static void add_row(struct table *table, const struct result *result)
{
    const struct numbers *own = &result->metrics;
    const struct number *time = numbers_find(own, "latency_ns");
    const struct number *items = numbers_find(own, "items_per_s");
    if (!items && fields_count(result->params, "threads", 1) > 1)
        items = numbers_find(own, "ops_per_s");
    const char *gap = result_ok(result) ? "skipped" : "failed";
    table_cells(table, result->name, number_available(time) ? terminal_value(time).s : gap,
                number_available(time) ? terminal_spread(time).s : "", NULL);
    add_value(table, numbers_find(own, "latency_cycles"));
    add_value(table, numbers_find(&result->counters, "ipc"));
    add_value(table, numbers_find(own, "bytes_per_s"));
    add_value(table, items);
    table_cell(table, "%s", result->warning_count ? "!" : "");
}

static size_t text_view_bench(const struct terminal *terminal, struct result_run run)
{
    if (terminal->verbose || json_object_get(run.results[0]->params, "events")) {
        print_whole(terminal, run.results[0]);
        return 1;
    }
    struct table table = {"lrrrrrrl"};
    const struct number *estimate = NULL;
    table_cells(&table, "BENCHMARK", "TIME", "", "CYCLES", "IPC", "BYTES", "ITEMS", "", NULL);
    for (size_t i = 0; i < run.count; i++) {
        const struct number *cycles = numbers_find(&run.results[i]->metrics, "latency_cycles");
        add_row(&table, run.results[i]);
        if (cycles && cycles->source == SOURCE_ESTIMATED && cycles->method)
            estimate = cycles;
    }
    table_print(terminal, &table);
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "Each time is the measured median for one iteration, with its 95%% "
                       "interval. %s%s%s-v shows every figure and counter.",
                       estimate ? "~ is estimated: " : "", estimate ? estimate->method : "",
                       estimate ? ". " : "");
    return run.count;
}

const struct module module_bench = {BENCH_PROBE_NAME, .title = "Benchmarks", .metrics = metrics,
                                    .text = text_view_bench};
