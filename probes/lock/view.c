/* The text view of mb lock: one mode in full, or modes and thread counts in a table. */
#include "probes/lock/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define BAR_COLUMNS 12
#define MOST_ROWS 256

static const struct number *metric_of(const struct result *result, const char *name)
{
    return numbers_find(&result->metrics, name);
}

static const char *mode_of(const struct result *result)
{
    return fields_text(result->params, "mode", "");
}

static void print_heading(const struct terminal *terminal, struct result_run run)
{
    const struct result *first = run.results[0];
    uint64_t inside = fields_count(first->params, "critical", 0);
    uint64_t outside = fields_count(first->params, "non_critical", 0);
    bool counts_agree = true, same_threads = true;
    for (size_t i = 0; i < run.count; i++) {
        counts_agree = counts_agree && result_ok(run.results[i]);
        same_threads = same_threads && fields_count(run.results[i]->params, "threads", 0) ==
                                           fields_count(first->params, "threads", 0);
    }
    struct label work = inside || outside
                            ? label_printf("%s multiplies in the lock, %s outside",
                                           format_count(inside).s, format_count(outside).s)
                            : label_printf("empty critical section");
    terminal_heading(terminal, "%s · %s · %s · %s", run.count > 1 ? "Locks" : mode_of(first),
                     same_threads ? terminal_threads(first).s : "by thread count", work.s,
                     counts_agree ? "no update lost" : "COUNTS DIFFER");
}

static void print_one(const struct terminal *terminal, const struct result *result)
{
    terminal_number(terminal, "latency", metric_of(result, "latency_ns"));
    terminal_number(terminal, "of it, work", metric_of(result, "work_ns"));
    terminal_number(terminal, "throughput", metric_of(result, "ops_per_s"));
    terminal_number(terminal, "fairness", metric_of(result, "fairness"));
    terminal_counters(terminal, &result->counters);
}

static void add_row(struct table *table, const struct result *result, bool names_mode, double most)
{
    const struct number *rate = metric_of(result, "ops_per_s");
    uint64_t threads = fields_count(result->params, "threads", 1);
    double fairness = numbers_value(&result->metrics, "fairness");
    bool has_rate = number_available(rate) && rate->value > 0;
    table_cells(table, names_mode ? mode_of(result) : "", format_grouped(threads).s,
                terminal_value(metric_of(result, "latency_ns")).s, terminal_value(rate).s,
                has_rate ? terminal_spread(rate).s : "",
                has_rate ? terminal_bar(rate->value / most, BAR_COLUMNS).s : "", NULL);
    if (threads > 1 && !isnan(fairness))
        table_cell(table, "%.2f", fairness);
    else
        table_cell(table, "%s", "");
}

static bool mode_came_before(struct result_run run, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (strcmp(mode_of(run.results[i]), mode_of(run.results[index])) == 0)
            return true;
    return false;
}

static void print_table(const struct terminal *terminal, struct result_run run)
{
    double most = 0;
    for (size_t i = 0; i < run.count; i++)
        most = fmax(most, numbers_value(&run.results[i]->metrics, "ops_per_s"));
    struct table table = {"lrrrllr"};
    table_cells(&table, "MODE", "THREADS", "LATENCY", "THROUGHPUT", "", "", "FAIRNESS", NULL);
    for (size_t first = 0; first < run.count; first++) {
        if (mode_came_before(run, first))
            continue;
        for (size_t i = first; i < run.count; i++)
            if (strcmp(mode_of(run.results[i]), mode_of(run.results[first])) == 0)
                add_row(&table, run.results[i], i == first, most);
    }
    table_print(terminal, &table);
    const struct number *work = metric_of(run.results[0], "work_ns");
    fputc('\n', terminal->out);
    terminal_paragraph(
        terminal, 0,
        "LATENCY is one thread's time per operation, and THROUGHPUT is that of all threads. With N "
        "threads, FAIRNESS runs from 1/N (one got everything) to 1 (equal shares).");
    if (work)
        terminal_paragraph(terminal, 0, "Each latency includes %s of work.",
                           terminal_value(work).s);
}

size_t text_view_lock(const struct terminal *terminal, struct result_run run)
{
    run.count = run.count < MOST_ROWS ? run.count : MOST_ROWS;
    print_heading(terminal, run);
    if (run.count == 1)
        print_one(terminal, run.results[0]);
    else
        print_table(terminal, run);
    return run.count;
}

/* Its "clk" is a tick of the time-stamp counter. */
int micbench_view_lock(FILE *out, const struct result *result, struct error *err)
{
    const struct number *rate = numbers_find(&result->metrics, "ops_per_s");
    double ticks_a_second = numbers_value(&result->metrics, "tsc_ghz") * 1e9;
    if (!rate || isnan(ticks_a_second))
        return error_set(err, ERR_INPUT, "micbench has no format for %s", result->name);
    /* A count is that of one sample, so the threads' totals are given for one sample too. */
    bool counted = fields_count(result->params, "count", 0) > 0 && rate->sample_count > 0;
    double samples = counted ? (double)rate->sample_count : 1;
    char *mode = text_printable(fields_text(result->params, "mode", "unknown"));
    fprintf(out, "multiplicity\t%.0f\nmode\t%s\ncount\t%.0f\n",
            fields_real(result->params, "threads", 0), mode,
            fields_real(result->params, "count", 0));
    fprintf(out, "critical_job_size\t%.0f\nnoncritical_job_size\t%.0f\n",
            fields_real(result->params, "critical", 0),
            fields_real(result->params, "non_critical", 0));
    free(mode);
    for (size_t i = 0; i < result->threads.count; i++) {
        const struct numbers *thread = &result->threads.items[i]->metrics;
        double ticks = numbers_value(thread, "time_s") * ticks_a_second / samples;
        double ops = numbers_value(thread, "ops") / samples;
        fprintf(out, "clk_%zu\t%.0f\nops_%zu\t%.0f\nclk_per_ops_%zu\t%f\n", i, ticks, i, ops, i,
                ticks / ops);
    }
    return 0;
}
