/* The text views of mb mem's curves: against size, chains, load and threads. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "probes/mem/view.h"
#include "report/text_chart.h"
#include "result/quantity.h"

#define BAR_COLUMNS 15
#define MAX_BANDS 8
#define SHORT_OF_CLAIM 0.7

static double axis_value(const struct result *result)
{
    return fields_real(result->axis, "value", 0);
}

static size_t count_points(struct result_run run)
{
    size_t count = 0;
    while (count < run.count && result_is_point(run.results[count]))
        count++;
    return count;
}

static double largest_value(struct result_run run, const char *metric)
{
    double largest = 0;
    for (size_t i = 0; i < count_points(run); i++)
        largest = fmax(largest, numbers_value(&run.results[i]->metrics, metric));
    return largest;
}

/* The cells of a metric: its value, its spread, and a bar beside the largest of the curve. */
static void add_bar_cells(struct table *table, struct result_run run, size_t index,
                          const char *metric)
{
    const struct result *point = run.results[index];
    double share = numbers_value(&point->metrics, metric) / largest_value(run, metric);
    table_cells(table, text_mem_value(point, metric).s, text_mem_spread(point, metric).s,
                terminal_bar(share > 0 ? share : 0, BAR_COLUMNS).s, NULL);
}

static struct label cycles_cell(const struct result *result)
{
    const struct number *cycles = numbers_find(&result->metrics, "latency_cycles");
    if (!number_available(cycles))
        return terminal_value(cycles);
    return label_printf("%s%s", cycles->source == SOURCE_ESTIMATED ? "~" : "",
                        format_real(cycles->value).s);
}

/* Only plain names go into a chart, whatever a saved file holds. */
static const char *level_name(const struct result *level)
{
    static const char *const names[] = {"L1", "L2", "L3", "L4", "L5", "DRAM"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(names[i], fields_text(level->params, "level", "")) == 0)
            return names[i];
    return "?";
}

static void print_sweep_chart(const struct terminal *terminal, struct result_run run)
{
    struct text_chart_point *points = alloc_zeroed(run.count, sizeof *points);
    struct text_chart_band bands[MAX_BANDS];
    struct text_chart chart = {points, 0, "ns", bands};
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        struct text_chart_point point = {axis_value(result),
                                         numbers_value(&result->metrics, "latency_ns")};
        double size = numbers_value(&result->metrics, "size_bytes");
        if (point.x > 0 && point.y > 0)
            points[chart.count++] = point;
        else if (size > 0 && chart.band_count < MAX_BANDS)
            bands[chart.band_count++] = (struct text_chart_band){level_name(result), size};
    }
    text_chart_print(terminal, &chart);
    free(points);
}

static void print_sweep_points(const struct terminal *terminal, struct result_run run)
{
    struct table table = {"rrlr"};
    table_cells(&table, "SIZE", "LATENCY", "", "CYCLES", NULL);
    for (size_t i = 0; i < count_points(run); i++) {
        const struct result *point = run.results[i];
        table_cells(&table, format_size(axis_value(point)).s, text_mem_value(point, "latency_ns").s,
                    text_mem_spread(point, "latency_ns").s, cycles_cell(point).s, NULL);
    }
    table_print(terminal, &table);
}

static void print_levels(const struct terminal *terminal, struct result_run levels)
{
    struct table table = {"lrrrlr"};
    table_cells(&table, "LEVEL", "MEASURED", "LISTED", "LATENCY", "", "CYCLES", NULL);
    for (size_t i = 0; i < levels.count; i++) {
        const struct result *level = levels.results[i];
        double claimed = fields_real(level->params, "claimed_bytes", 0);
        table_cell(&table, "%s", level_name(level));
        table_cell(&table, "%s%s", fields_bool(level->params, "open_ended", false) ? "≥ " : "",
                   quantity_format_range(quantity_of(level, "size_bytes"), "bytes").s);
        table_cells(&table, claimed > 0 ? format_size(claimed).s : "",
                    text_mem_value(level, "latency_ns").s, text_mem_spread(level, "latency_ns").s,
                    cycles_cell(level).s, NULL);
    }
    table_print(terminal, &table);
    fputc('\n', terminal->out);
    for (size_t i = 0; i < levels.count; i++) {
        const struct result *level = levels.results[i];
        double claimed = fields_real(level->params, "claimed_bytes", 0);
        struct quantity size = quantity_of(level, "size_bytes");
        const char *explanation = fields_text(level->extra, "explanation", NULL);
        if (quantity_below(size, SHORT_OF_CLAIM * claimed) &&
            !fields_bool(level->params, "open_ended", false))
            terminal_paragraph(terminal, 0,
                               "The %s is listed as %s, but this core gets %s: other programs or "
                               "VMs may be using the rest. Count on no more than %s.",
                               level_name(level), format_size(claimed).s,
                               quantity_format_range(size, "bytes").s, format_size(size.low).s);
        if (explanation)
            terminal_paragraph(terminal, 0, "%s", explanation);
    }
    const struct number *cycles = numbers_find(&levels.results[0]->metrics, "latency_cycles");
    if (cycles && cycles->source == SOURCE_ESTIMATED && cycles->method)
        terminal_paragraph(terminal, 0, "~ estimated: %s.", cycles->method);
}

static int by_level(const void *a, const void *b)
{
    return mem_level_order(*(struct result *const *)a, *(struct result *const *)b);
}

void text_mem_sweep(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0];
    size_t points = count_points(run);
    double stride = fields_real(first->params, "stride_bytes", 0);
    terminal_heading(terminal, "%s against size · %s%s · %s · %s",
                     fields_count(first->params, "chains", 1) > 1 ? "Time per load" : "Latency",
                     stride > 0 ? format_size(stride).s : "random reads",
                     stride > 0 ? " stride" : "", terminal_threads(first).s,
                     text_mem_pages(first).s);
    struct result **sorted = alloc_zeroed(run.count, sizeof(struct result *));
    run.results = memcpy(sorted, run.results, run.count * sizeof(struct result *));
    qsort(sorted + points, run.count - points, sizeof(struct result *), by_level);
    print_sweep_chart(terminal, run);
    if (points > 0 && (points == run.count || terminal->verbose))
        print_sweep_points(terminal, run);
    if (points > 0 && points < run.count && terminal->verbose)
        fputc('\n', terminal->out);
    if (points < run.count)
        print_levels(terminal,
                     (struct result_run){run.document, sorted + points, run.count - points});
    free(sorted);
}

static const struct result *tlb_point(struct result_run run, const char *layout, double size)
{
    for (size_t i = 0; i < count_points(run); i++)
        if (axis_value(run.results[i]) == size &&
            fields_have(run.results[i]->params, "layout", layout))
            return run.results[i];
    return NULL;
}

static void print_tlb_points(const struct terminal *terminal, struct result_run run)
{
    static const char *const layouts[] = {"small", "huge", "packed"};
    struct table table = {"rrrrr"};
    table_cells(&table, "LINES", "SPREAD OVER", "SMALL PAGES", "HUGE PAGES", "PACKED", NULL);
    for (size_t i = 0; i < count_points(run); i++) {
        const struct result *point = run.results[i];
        uint64_t lines = fields_count(point->params, "lines", 0);
        bool is_round = (lines & (lines - 1)) == 0;
        if (!fields_have(point->params, "layout", layouts[0]) || !(is_round || terminal->verbose))
            continue;
        table_cells(&table, format_grouped(lines).s, format_size(axis_value(point)).s, NULL);
        for (size_t k = 0; k < COUNT_OF(layouts); k++) {
            const struct result *same = tlb_point(run, layouts[k], axis_value(point));
            table_cell(&table, "%s", same ? text_mem_value(same, "latency_ns").s : "");
        }
    }
    table_print(terminal, &table);
}

static void print_tlb_level(const struct terminal *terminal, const struct result *summary,
                            const char *which, const char *const metrics[3], const char *miss)
{
    double entries = numbers_value(&summary->metrics, metrics[0]);
    if (entries > 0)
        terminal_paragraph(terminal, 0, "The %s TLB holds about %.0f pages (%s); %s adds %s.",
                           which, entries,
                           quantity_format_range(quantity_of(summary, metrics[1]), "bytes").s, miss,
                           text_mem_value(summary, metrics[2]).s);
    else
        terminal_paragraph(terminal, 0, "The curve shows no end of the %s TLB.", which);
}

void text_mem_tlb(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0], *summary = set_find(run, "summary");
    terminal_heading(terminal, "TLB · random reads of one line in every %s · %s",
                     format_size(fields_real(first->params, "page_bytes", 0)).s,
                     terminal_threads(first).s);
    print_tlb_points(terminal, run);
    if (!summary)
        return;
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "PACKED reads the same number of cache lines from adjacent addresses, so "
                       "the difference from it is the cost of address translation.");
    print_tlb_level(terminal, summary, "first-level",
                    (const char *const[]){"l1_entries", "l1_reach_bytes", "l1_miss_ns"}, "a miss");
    print_tlb_level(terminal, summary, "last-level",
                    (const char *const[]){"entries", "reach_bytes", "walk_ns"}, "a page walk");
    const struct number *speedup = numbers_find(&summary->metrics, "huge_speedup");
    if (number_available(speedup))
        terminal_paragraph(terminal, 0,
                           "Random reads of all %s take %s on small pages and %s on huge ones, "
                           "which are %s as fast.",
                           format_size(fields_real(summary->params, "size_bytes", 0)).s,
                           text_mem_value(summary, "small_latency_ns").s,
                           text_mem_value(summary, "huge_latency_ns").s,
                           quantity_format_ratio(quantity_of_number(summary, speedup)).s);
    else if (speedup && speedup->reason)
        terminal_paragraph(terminal, 0, "Huge pages were not compared: %s.", speedup->reason);
}

void text_mem_mlp(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0], *summary = set_find(run, "summary");
    terminal_heading(terminal, "Misses in flight · %s · %s · %s", text_mem_size(first).s,
                     terminal_threads(first).s, text_mem_pages(first).s);
    struct table table = {"rrllrr"};
    table_cells(&table, "CHAINS", "TIME PER LOAD", "", "", "LATENCY", "IN FLIGHT", NULL);
    for (size_t i = 0; i < count_points(run); i++) {
        double ns = numbers_value(&run.results[i]->metrics, "latency_ns");
        table_cell(&table, "%.0f", axis_value(run.results[i]));
        add_bar_cells(&table, run, i, "latency_ns");
        table_cell(&table, "%s", format_ns(ns * axis_value(run.results[i])).s);
        table_cell(
            &table, "%.1f",
            fmin(numbers_value(&first->metrics, "latency_ns") / ns, axis_value(run.results[i])));
    }
    table_print(terminal, &table);
    if (!summary)
        return;
    fputc('\n', terminal->out);
    struct quantity misses = quantity_of(summary, "misses_in_flight");
    terminal_paragraph(
        terminal, 0,
        "This core keeps %s %s in flight: one load alone takes %s, and on the "
        "curve's plateau each takes %s. More than %.0f independent loads gain little.",
        misses.has_interval
            ? label_printf("%.1f (%.1f to %.1f)", misses.value, misses.low, misses.high).s
            : label_printf("about %.0f", misses.value).s,
        fields_real(first->params, "times_cache", 2) <= 1 ? "cache reads" : "misses",
        text_mem_value(summary, "latency_ns").s, text_mem_value(summary, "best_ns_per_load").s,
        numbers_value(&summary->metrics, "enough_chains"));
    if (fields_real(first->params, "times_cache", 2) <= 1)
        terminal_paragraph(
            terminal, 0,
            "Beyond about 14 chains, the pointers no longer fit in registers. At a size that fits "
            "in cache, those rows show that cost and not the core's limit.");
}

void text_mem_loaded(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0], *summary = set_find(run, "summary");
    uint64_t loaders = fields_count(first->params, "load_threads", 0);
    terminal_heading(terminal, "Loaded latency · %s · load from %s thread%s, %.0f%% %swrites",
                     text_mem_size(first).s, format_grouped(loaders).s, loaders == 1 ? "" : "s",
                     100 * fields_real(first->params, "rwmix", 0),
                     fields_bool(first->params, "nt", false) ? "streaming " : "");
    struct table table = {"rrrll"};
    table_cells(&table, "LOAD", "BANDWIDTH", "LATENCY", "", "", NULL);
    for (size_t i = 0; i < count_points(run); i++) {
        table_cell(&table, "%.0f%%", axis_value(run.results[i]));
        table_cell(&table, "%s", text_mem_value(run.results[i], "bytes_per_s").s);
        add_bar_cells(&table, run, i, "latency_ns");
    }
    table_print(terminal, &table);
    if (!summary)
        return;
    fputc('\n', terminal->out);
    terminal_paragraph(terminal, 0,
                       "LOAD is the other cores' traffic, as a share of the most that they can "
                       "make. A read takes %s when they are idle, and %s at the peak of %s.",
                       text_mem_value(summary, "idle_latency_ns").s,
                       text_mem_value(summary, "loaded_latency_ns").s,
                       text_mem_value(summary, "peak_bytes_per_s").s);
}

void text_mem_bandwidths(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0];
    bool by_threads = fields_have(first->axis, "name", "threads");
    if (by_threads)
        terminal_heading(terminal, "%s · against threads · %s", text_mem_operation(first).s,
                         text_mem_pages(first).s);
    else
        terminal_heading(terminal, "%s · against size · %s · %s", text_mem_operation(first).s,
                         terminal_threads(first).s, text_mem_pages(first).s);
    struct table table = {"rlrllr"};
    table_cells(&table, by_threads ? "THREADS" : "", "SIZE", "BANDWIDTH", "", "", "PER THREAD",
                NULL);
    for (size_t i = 0; i < run.count; i++) {
        const struct result *point = run.results[i];
        double each = numbers_value(&point->metrics, "bytes_per_s") / axis_value(point);
        table_cells(&table, by_threads ? format_count(axis_value(point)).s : "",
                    text_mem_size(point).s, NULL);
        add_bar_cells(&table, run, i, "bytes_per_s");
        table_cell(&table, "%s", by_threads ? format_bandwidth(each).s : "");
    }
    table_print(terminal, &table);
}
