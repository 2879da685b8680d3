/* The top of the page: key numbers, and a survey's findings. */
#include <stdlib.h>

#include "base/alloc.h"
#include "report/escape.h"
#include "report/html/views.h"
#include "report/terminal.h"
#include "result/digest.h"

#define MAX_PLAIN_TILES 12
/* The findings of more surveys than this would push the charts far down the page. */
#define MAX_UNFOLDED_FINDINGS 2

static void print_tile(struct page *page, const char *label, const struct result *result,
                       const struct number *number)
{
    fputs("<div class=\"tile\">", page->out);
    page_name(page, "div", "label", label);
    page_number(page, number);
    fputs("<div class=\"aside\">", page->out);
    if (!number_available(number))
        escape_xml(page->out, number->reason ? number->reason : "unavailable");
    else
        fprintf(page->out, "%s %s", terminal_spread(number).s, source_names[number->source]);
    if (!result_ok(result))
        fputs(" <b class=\"failed\">failed check</b>", page->out);
    else if (result->warning_count || result->partial)
        fputs(" <b class=\"flag\">warning</b>", page->out);
    fputs("</div></div>", page->out);
}

static void open_tiles(struct page *page, const char *heading)
{
    page_open_section(page);
    fputs("<div class=\"wide\">", page->out);
    if (*heading)
        page_element(page, "h3", NULL, "%s", heading);
    fputs("<div class=\"tiles\">", page->out);
}

/* Under the tiles, their warnings. Frees the list. */
static void close_tiles(struct page *page, struct entries shown)
{
    fputs("</div>", page->out);
    page_cautions(page, shown);
    fputs("</div>\n", page->out);
    free(shown.items);
}

static void note_shown(struct entries *shown, const struct run *run, const struct result *result)
{
    if (shown->count == 0 || shown->items[shown->count - 1].result != result)
        APPEND(shown->items, shown->count, (struct entry){run, result});
}

static void print_survey_tiles(struct page *page, const struct run *run)
{
    const json_t *summary = json_object_get(run->document->extra, "summary");
    struct entries shown = {0};
    open_tiles(page, run->label);
    for (size_t i = 0; i < json_array_size(summary); i++) {
        const struct result *result;
        const json_t *item = json_array_get(summary, i);
        const struct number *number = digest_cited(run->document, item, &result);
        if (!number)
            continue;
        print_tile(page, fields_text(item, "label", result->name), result, number);
        note_shown(&shown, run, result);
    }
    close_tiles(page, shown);
}

/* A lone result shows its first metrics; several show the answer of each. */
static void print_plain_tiles(struct page *page, struct entries entries)
{
    struct entries shown = {0};
    size_t tiles = 0;
    for (size_t i = 0; i < entries.count; i++) {
        const struct result *result = entries.items[i].result;
        for (size_t j = 0; j < result->metrics.count && !sweep_of(result); j++) {
            const struct number *number = result->metrics.items[j];
            if (tiles == MAX_PLAIN_TILES || !number_available(number) ||
                (entries.count > 1 && number != answer_of(result)))
                continue;
            if (tiles++ == 0)
                open_tiles(page, entries.count == 1 ? result->name : "");
            char *label = entries.count > 1
                              ? join_labels(result->name, metric_label(result, number->name).s)
                              : join_labels(capitalised(metric_label(result, number->name)).s, "");
            print_tile(page, label, result, number);
            note_shown(&shown, entries.items[i].run, result);
            free(label);
        }
    }
    if (tiles)
        close_tiles(page, shown);
}

/* Runs that can be compared get no tiles: surveys stand side by side, and others become bars. */
void view_key_numbers(struct page *page)
{
    const struct collection *collection = page->collection;
    for (size_t i = 0; i < collection->run_count && !collection->side_by_side; i++)
        if (collection->runs[i].has_current_summary && run_is_detailed(&collection->runs[i]))
            print_survey_tiles(page, &collection->runs[i]);
    if (!page->section_open && collection->machine_count == 1 && !collection->machines[0]->overlaid)
        print_plain_tiles(page, collection->current);
}

static void print_finding(struct page *page, const struct run *run, const json_t *finding)
{
    const struct result *result;
    const struct number *number = digest_cited(run->document, finding, &result);
    fputs("<li>", page->out);
    escape_xml(page->out, fields_text(finding, "message", ""));
    if (number) {
        fputs("<div class=\"aside\">", page->out);
        page_element(page, "span", NULL, "%s, %s: ", result->name,
                     metric_label(result, number->name).s);
        page_number(page, number);
        fputs("</div>", page->out);
    }
    fputs("</li>", page->out);
}

void view_findings(struct page *page)
{
    size_t surveys = 0;
    for (size_t i = 0; i < page->collection->run_count; i++)
        surveys += page->collection->runs[i].has_current_summary;
    bool folded = surveys > MAX_UNFOLDED_FINDINGS;
    for (size_t i = 0; i < page->collection->run_count; i++) {
        const struct run *run = &page->collection->runs[i];
        const json_t *findings = json_object_get(run->document->extra, "findings");
        const json_t *skipped = json_object_get(run->document->extra, "skipped");
        if (!run->has_current_summary || !run_is_detailed(run) ||
            json_array_size(findings) + json_array_size(skipped) == 0)
            continue;
        page_open_section(page);
        fputs("<div class=\"card findings\">", page->out);
        fputs(folded ? "<details><summary>" : "", page->out);
        page_element(page, "h3", NULL, "Findings%s%s", *run->label ? " for " : "", run->label);
        fputs(folded ? "</summary>" : "", page->out);
        fputs("<ul>", page->out);
        for (size_t j = 0; j < json_array_size(findings); j++)
            print_finding(page, run, json_array_get(findings, j));
        fputs("</ul>", page->out);
        for (size_t j = 0; j < json_array_size(skipped); j++)
            page_element(page, "p", "aside", "Skipped %s: %s.",
                         fields_text(json_array_get(skipped, j), "step", "a step"),
                         fields_text(json_array_get(skipped, j), "reason", "no reason given"));
        fputs(folded ? "</details></div>\n" : "</div>\n", page->out);
    }
}
