/* The top of a page of several machines' surveys: their key numbers side by side. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/escape.h"
#include "report/html/views.h"
#include "report/side_by_side/wording.h"

/* A ratio of this, or of its inverse, fills the bar. */
#define FULL_BAR_RATIO 4.0
/* Up to this many machines, a cell has room for a bar. */
#define MOST_MACHINES_WITH_BARS 4

static void print_name(struct page *page, const struct side_by_side *table, size_t machine)
{
    page_element(page, "b", "letter", "%s", side_letter(machine).s);
    page_element(page, "span", "machine", " %s", table->machines.items[machine].name);
}

static void open_card(struct page *page, const char *style, const char *title)
{
    page_open_section(page);
    fprintf(page->out, "<div class=\"card wide sides %s\">", style);
    page_element(page, "h3", NULL, "%s", title);
}

static void open_table(struct page *page, const struct side_by_side *table, const char *title)
{
    size_t count = table->machines.count;
    fprintf(page->out,
            "<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"%s\">"
            "<table class=\"%s\"><thead><tr><td></td>",
            title,
            count == 2                         ? "two few"
            : count <= MOST_MACHINES_WITH_BARS ? "few"
                                               : "many");
    for (size_t machine = 0; machine < count; machine++) {
        fputs("<th scope=\"col\">", page->out);
        print_name(page, table, machine);
        fputs("</th>", page->out);
    }
    fputs("</tr></thead><tbody>\n", page->out);
}

static void open_row(struct page *page, const char *label)
{
    fputs("<tr><th scope=\"row\">", page->out);
    escape_xml(page->out, label);
    fputs("</th>", page->out);
}

static double bar_percent(double logarithm)
{
    return 50 + 50 * fmax(-1, fmin(1, logarithm / log(FULL_BAR_RATIO)));
}

/* It grows from the middle: to the right if the machine is better. */
static void print_bar(struct page *page, struct change change)
{
    double end = bar_percent(change.centre);
    fprintf(page->out,
            "<svg aria-hidden=\"true\"><rect x=\"%.1f%%\" width=\"%.1f%%\" y=\"2\" height=\"10\"/>"
            "<line class=\"base\" x1=\"50%%\" x2=\"50%%\" y1=\"-7\" y2=\"21\"/>",
            fmin(end, 50), fabs(end - 50));
    if (change_is_bounded(change))
        fprintf(page->out, "<line x1=\"%.1f%%\" x2=\"%.1f%%\" y1=\"7\" y2=\"7\"/>",
                bar_percent(change.low), bar_percent(change.high));
    fputs("</svg>", page->out);
}

static void print_ratio(struct page *page, struct performance performance)
{
    const struct standing_words *words = &standing_words[performance.standing];
    struct label interval = side_interval(performance);
    fprintf(page->out, "<span class=\"ratio\" title=\"95%% interval: %s%s%s\">",
            *interval.s ? interval.s : "unknown", words->meaning ? "; " : "",
            words->meaning ? words->meaning : "");
    page_element(page, "b", NULL, "%s×", side_ratio(performance).s);
    page_element(page, "span", "word", " %s", words->word);
    fputs("</span>", page->out);
}

static void print_cell(struct page *page, const struct side_by_side *table,
                       const struct side_row *row, size_t machine, enum basis basis)
{
    const struct side_cell *cell = &row->cells[machine];
    struct performance performance = cell->on[basis];
    fprintf(page->out, "<td class=\"%s\"><div>", standing_names[performance.standing]);
    if (cell->count == 0)
        page_element(page, "span", "value unavailable", "n/a");
    else if (basis == BASIS_PRICE)
        page_element(page, "span", "value", "%s", side_rate_for_price(table, row, machine).s);
    else
        page_number(page, &cell->median);
    if (performance.standing != STANDING_NONE) {
        print_ratio(page, performance);
        if (table->machines.count <= MOST_MACHINES_WITH_BARS)
            print_bar(page, performance.change);
    }
    fputs("</div></td>", page->out);
}

static void print_figures(struct page *page, const struct side_by_side *table, enum basis basis)
{
    open_table(page, table, basis == BASIS_PRICE ? "For its price" : "Key numbers");
    for (size_t i = 0; i < table->row_count; i++) {
        if (basis == BASIS_PRICE && !side_row_has_ratio(table, &table->rows[i], basis))
            continue;
        open_row(page, table->rows[i].label);
        for (size_t machine = 0; machine < table->machines.count; machine++)
            print_cell(page, table, &table->rows[i], machine, basis);
        fputs("</tr>\n", page->out);
    }
    fputs("</tbody><tfoot>", page->out);
    open_row(page, "Against A");
    fputs("<td></td>", page->out);
    for (size_t machine = 1; machine < table->machines.count; machine++)
        fprintf(page->out, "<td><span>%zu better,</span> <span>%zu worse</span></td>",
                side_by_side_count(table, machine, basis, STANDING_BETTER),
                side_by_side_count(table, machine, basis, STANDING_WORSE));
    fputs("</tr></tfoot></table></div>", page->out);
}

/* Takes the text. */
static void print_and_free(struct page *page, const char *tag, const char *style, char *text)
{
    page_element(page, tag, style, "%s", text);
    free(text);
}

/* Its lines break only between its facts. Takes the text. */
static void print_description(struct page *page, char *text)
{
    static const char separator[] = " · ";
    fputs("<p class=\"aside\">", page->out);
    const char *rest = text;
    for (const char *end; (end = strstr(rest, separator)); rest = end + strlen(separator)) {
        page_element(page, "span", NULL, "%.*s ·", (int)(end - rest), rest);
        fputc(' ', page->out);
    }
    page_element(page, "span", NULL, "%s", rest);
    fputs("</p>", page->out);
    free(text);
}

static void print_machines(struct page *page, const struct side_by_side *table)
{
    fputs("<ul class=\"machines\">", page->out);
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        fputs("<li>", page->out);
        print_name(page, table, machine);
        print_description(page, side_description(table, machine));
        fputs("</li>", page->out);
    }
    fputs("</ul>", page->out);
    for (size_t machine = 1;
         machine < table->machines.count && table->machines.count <= MOST_MACHINES_WITH_BARS;
         machine++)
        print_and_free(page, "p", "conclusion", side_conclusion(table, machine));
}

static void print_notes(struct page *page, const struct side_by_side *table)
{
    print_and_free(page, "p", "aside", side_key(table, false));
    if (table->machines.count <= MOST_MACHINES_WITH_BARS)
        page_element(page, "p", "aside bar-key",
                     "A bar to the right is better, on a logarithmic scale that ends at %g×. The "
                     "thin line is the ratio's 95%% interval.",
                     FULL_BAR_RATIO);
    json_t *notes = side_notes(table, true);
    for (size_t i = 0; i < json_array_size(notes); i++)
        page_element(page, "p", "caution", "%s", json_string_value(json_array_get(notes, i)));
    json_decref(notes);
    char *warnings = side_warnings(table);
    if (warnings)
        page_element(page, "p", "caution", "Warnings, which are explained under Results: %s.",
                     warnings);
    free(warnings);
}

static void print_differences(struct page *page, const struct side_by_side *table)
{
    json_t *differences = side_differences(table), *texts;
    if (json_object_size(differences) > 0) {
        open_card(page, "differences", "What differs");
        open_table(page, table, "What differs");
        const char *title;
        json_object_foreach (differences, title, texts) {
            open_row(page, title);
            for (size_t i = 0; i < json_array_size(texts); i++)
                page_cells(page, "td", json_string_value(json_array_get(texts, i)), NULL);
            fputs("</tr>\n", page->out);
        }
        fputs("</tbody></table></div></div>\n", page->out);
    }
    json_decref(differences);
}

void view_side_by_side(struct page *page)
{
    const struct side_by_side *table = page->collection->side_by_side;
    if (!table)
        return;
    open_card(page, "measured", "Side by side");
    print_machines(page, table);
    print_figures(page, table, BASIS_MEASURED);
    print_notes(page, table);
    fputs("</div>\n", page->out);
    if (side_by_side_has_prices(table)) {
        open_card(page, "priced", "For its price");
        page_element(page, "p", "aside",
                     "Each ratio is divided by the ratio of the prices. A rate is also shown "
                     "divided by its machine's price.");
        print_figures(page, table, BASIS_PRICE);
        fputs("</div>\n", page->out);
    }
    print_differences(page, table);
}
