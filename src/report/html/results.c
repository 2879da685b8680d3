/* Every figure of every current result, folded away under its name. */
#include <stdlib.h>

#include "base/alloc.h"
#include "report/escape.h"
#include "report/html/views.h"
#include "report/terminal.h"

/* With no more results than this, they start unfolded. */
#define MAX_UNFOLDED 3

static char *by_run(const struct entry *entry)
{
    return run_is_detailed(entry->run) ? alloc_printf("%zu", entry->run->index) : NULL;
}

static char *by_sweep_or_result(const struct entry *entry)
{
    return sweep_of(entry->result) ? alloc_printf("sweep %s", sweep_of(entry->result))
                                   : alloc_printf("%p", (const void *)entry->result);
}

static void print_row(struct page *page, const char *name, const struct result *result,
                      const struct number *number)
{
    const struct metric_description *metric =
        module_metric(module_named(result->probe), number->name);
    const char *why = number_available(number) ? number->method : number->reason;
    fputs("<tr title=\"", page->out);
    escape_xml(page->out, metric ? metric->meaning : "");
    fputs("\">", page->out);
    page_name(page, "td", "name", name);
    page_number_cell(page, number);
    page_cells(page, "td", terminal_spread(number).s, NULL);
    page_element(page, "td", "why", "%s%s%s", source_names[number->source], why ? ": " : "",
                 why ? why : "");
    fputs("</tr>", page->out);
}

static void print_rows(struct page *page, const struct result *result,
                       const struct numbers *numbers)
{
    for (size_t i = 0; i < numbers->count; i++)
        print_row(page, numbers->items[i]->name, result, numbers->items[i]);
}

static void print_top_groups(struct page *page, const json_t *top)
{
    if (json_array_size(top) == 0)
        return;
    fputs("<table class=\"numbers\"><tr><th>Largest groups</th><th>Rows</th></tr>", page->out);
    for (size_t i = 0; i < json_array_size(top); i++) {
        const json_t *group = json_array_get(top, i);
        fputs("<tr>", page->out);
        page_cells(page, "td", fields_text(group, "key", ""),
                   format_grouped(fields_count(group, "count", 0)).s, NULL);
        fputs("</tr>", page->out);
    }
    fputs("</table>", page->out);
}

static void print_texts(struct page *page, const char *tag, const json_t *texts)
{
    fputs("<tr>", page->out);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        page_cells(page, tag, text ? text : "", NULL);
    }
    fputs("</tr>", page->out);
}

static void print_joined_groups(struct page *page, const json_t *groups)
{
    const json_t *rows = json_object_get(groups, "rows");
    if (json_array_size(rows) == 0)
        return;
    fputs("<div class=\"scroll\"><table>", page->out);
    print_texts(page, "th", json_object_get(groups, "columns"));
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_texts(page, "td", json_array_get(rows, i));
    fputs("</table></div>", page->out);
}

static void print_result(struct page *page, const struct result *result)
{
    fputs("<table class=\"numbers\">", page->out);
    print_rows(page, result, &result->metrics);
    print_rows(page, result, &result->counters);
    fputs("</table>", page->out);
    print_top_groups(page, json_object_get(result->extra, "top"));
    print_joined_groups(page, json_object_get(result->extra, "groups"));
    char *params = fields_in_words(result->params);
    page_element(page, "p", "aside", "%s", params);
    free(params);
}

static void print_sweep(struct page *page, struct entries points)
{
    fputs("<table class=\"numbers\">", page->out);
    for (size_t i = 0; i < points.count; i++)
        if (answer_of(points.items[i].result))
            print_row(page, points.items[i].result->name, points.items[i].result,
                      answer_of(points.items[i].result));
    fputs("</table>", page->out);
}

static void print_fold(struct page *page, struct entries entries, bool unfolded)
{
    const struct result *first = entries.items[0].result;
    bool failed = false, warned = false;
    for (size_t i = 0; i < entries.count; i++) {
        failed |= !result_ok(entries.items[i].result);
        warned |= entries.items[i].result->warning_count > 0 || entries.items[i].result->partial;
    }
    fprintf(page->out, "<details%s><summary>", unfolded || failed ? " open" : "");
    page_name(page, "span", "name", sweep_of(first) ? sweep_of(first) : first->name);
    if (failed || warned)
        page_element(page, "b", failed ? "failed" : "flag", failed ? "failed check" : "warning");
    if (sweep_of(first)) {
        page_element(page, "span", "aside", "%zu point%s", entries.count,
                     entries.count > 1 ? "s" : "");
    } else if (answer_of(first)) {
        page_element(page, "span", "aside answer", "%s",
                     metric_label(first, answer_of(first)->name).s);
        page_number(page, answer_of(first));
    }
    fputs("</summary>", page->out);
    page_cautions(page, entries);
    if (sweep_of(first))
        print_sweep(page, entries);
    else
        print_result(page, first);
    page_command(page, entries.items[0].run, first);
    fputs("</details>\n", page->out);
}

static void print_run(struct page *page, struct entries entries)
{
    const struct run *run = entries.items[0].run;
    page_open_section(page);
    fputs("<div class=\"card wide folds\">", page->out);
    char *title = join_labels(run->label, run->machine->overlaid ? "" : run->file_name);
    page_element(page, "h3", NULL, "%s", title);
    free(title);
    char *tags = fields_in_words(run->document->tags);
    char *about = join_labels(time_in_words(run->document->started).s, tags);
    page_element(page, "p", "aside", "%s", about);
    free(about);
    free(tags);
    struct groups folds = groups_by(entries, by_sweep_or_result);
    for (size_t i = 0; i < folds.count; i++)
        print_fold(page, folds.items[i], page->collection->current.count <= MAX_UNFOLDED);
    groups_free(&folds);
    fputs("</div>\n", page->out);
}

void view_all_results(struct page *page)
{
    struct groups runs = groups_by(page->collection->current, by_run);
    for (size_t i = 0; i < runs.count; i++)
        print_run(page, runs.items[i]);
    groups_free(&runs);
}
