/* The views of mb os: a row for each test, then what explains the figures. */
#include "probes/os/view.h"

#include <string.h>

#include "base/alloc.h"
#include "report/html/page.h"

static const struct {
    const char *test, *label;
} labels[] = {
    {"syscall", "system call"},       {"switch", "context switch and back"},
    {"wakeup", "wake-up and back"},   {"thread", "starting a thread"},
    {"fork", "starting a process"},   {"tcp", "loopback TCP round trip"},
    {"gettime", "reading the clock"}, {"timer", "a timer's lateness"},
    {"jitter", "a gap of jitter"},
};

static const char *const percentiles[] = {"latency_p50_ns", "latency_p99_ns", "latency_p999_ns",
                                          "latency_max_ns"};

static struct label label_of(const struct result *result)
{
    const char *test = fields_text(result->params, "test", result->name);
    double page_bytes = fields_real(result->params, "page_bytes", 0);
    if (!strcmp(test, "fault"))
        return label_printf("page fault, %s", page_bytes > 0 ? format_size(page_bytes).s : "huge");
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (!strcmp(test, labels[i].test))
            return label_printf("%s", labels[i].label);
    return label_printf("%s", test);
}

static void add_row(struct table *table, const struct result *result)
{
    const struct number *mean = numbers_find(&result->metrics, "latency_ns");
    table_cells(table, label_of(result).s, terminal_value(mean).s, terminal_spread(mean).s, NULL);
    for (size_t i = 0; i < COUNT_OF(percentiles); i++) {
        const struct number *number = numbers_find(&result->metrics, percentiles[i]);
        table_cell(table, "%s", number ? terminal_value(number).s : "");
    }
}

static void print_notes(const struct terminal *terminal, const struct result *result)
{
    const struct number *lost = numbers_find(&result->metrics, "lost_share");
    const char *explanation = fields_text(result->extra, "explanation", NULL);
    if (explanation)
        terminal_hanging(terminal, "• %s", explanation);
    if (number_available(lost))
        terminal_hanging(terminal,
                         "• A spinning thread loses %s of its time, in %s gaps a second, to "
                         "interrupts, other work and any hypervisor.",
                         terminal_value(lost).s,
                         format_count(numbers_value(&result->metrics, "gaps_per_s")).s);
}

/* The 99.9th is the first to go. */
static bool lacks_percentile(struct result_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        const struct number *tail = numbers_find(&run.results[i]->metrics, "latency_p999_ns");
        if (tail && !number_available(tail))
            return true;
    }
    return false;
}

size_t text_view_os(const struct terminal *terminal, struct result_run run)
{
    const struct result *measured = NULL;
    size_t rows = 0;
    struct table table = {"lrlrrrr"};
    for (size_t i = 0; i < run.count; i++) {
        if (json_object_get(run.results[i]->extra, "skipped"))
            continue;
        if (!rows++)
            table_cells(&table, "", "MEAN", "", "MEDIAN", "99%", "99.9%", "MAX", NULL);
        add_row(&table, measured = run.results[i]);
    }
    if (measured) {
        terminal_heading(terminal, "The operating system · Linux %s · CPU %s",
                         fields_text(run.document->machine, "kernel", "?"),
                         fields_text(measured->params, "cpus", "?"));
        table_print(terminal, &table);
        fputc('\n', terminal->out);
    }
    if (measured && run.count == 1)
        terminal_counters(terminal, &measured->counters);
    for (size_t i = 0; i < run.count; i++)
        print_notes(terminal, run.results[i]);
    if (lacks_percentile(run))
        terminal_hanging(terminal,
                         "• A percentile that is n/a needs more timings; raise --timeout.");
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        if (json_object_get(result->extra, "skipped"))
            terminal_hanging(terminal, "Skipped %s: %s", result->name,
                             fields_text(result->extra, "skipped", ""));
    }
    return run.count;
}

static void print_html_row(struct page *page, const struct result *result)
{
    fputs("<tr>", page->out);
    page_cells(page, "td", label_of(result).s, NULL);
    page_number_cell(page, numbers_find(&result->metrics, "latency_ns"));
    for (size_t i = 0; i < COUNT_OF(percentiles); i++)
        page_number_cell(page, numbers_find(&result->metrics, percentiles[i]));
    fputs("</tr>", page->out);
}

static void print_figure(struct page *page, struct entries set)
{
    figure_open(page, FIGURE_HALF, "What the kernel's services cost", set.items[0].run->label,
                NULL);
    fputs("<div class=\"scroll\"><table class=\"figures\"><tr>", page->out);
    page_cells(page, "th", "Operation", "Mean", "Median", "99%", "99.9%", "Max", NULL);
    fputs("</tr>", page->out);
    for (size_t i = 0; i < set.count; i++)
        print_html_row(page, set.items[i].result);
    fputs("</table></div>", page->out);
    for (size_t i = 0; i < set.count; i++) {
        const char *explanation = fields_text(set.items[i].result->extra, "explanation", NULL);
        if (explanation)
            page_element(page, "p", "aside", "%s", explanation);
    }
    figure_close(page, set);
}

void html_view_os(struct page *page, struct entries results)
{
    page_print_groups(page, results, by_detailed_set, print_figure);
}
