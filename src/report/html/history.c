/* The section History: the changes that were found, a chart of each figure, and a table of runs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "compare/verdict.h"
#include "report/compare/wording.h"
#include "report/escape.h"
#include "report/html/run_labels.h"
#include "report/html/trend.h"
#include "report/html/views.h"

#define MOST_TICKS 8
#define MOST_LISTED_CHANGES 20
#define MOST_LISTED_WARNINGS 3 /* under one chart; the table has them all */
#define MOST_TABLE_FIGURES 4
#define MOST_TABLE_ROWS 1000 /* besides those with a remark */
/* A shorter history seldom shows a change, so finding none in it says nothing. */
#define LEAST_TELLING_RUNS 8

static const struct run *run_at(const struct trend_line *line, const struct change_point *change)
{
    return line->points[change->index].entry.run;
}

/* "+30%". */
static struct label size_of_change(const struct change_point *change)
{
    return wording_change(log(change->after / change->before));
}

static const char *direction_of_change(const struct trend *trend, const struct change_point *change)
{
    enum better better = figure_of(&trend->newest)->better;
    if (better == BETTER_NEITHER)
        return "changed";
    return (change->after > change->before) == (better == BETTER_HIGHER) ? "better" : "worse";
}

/* "commit=abc, 071.json, 2026-12-25 05:00 UTC". The caller frees it. */
static char *describe_run(const struct run *run)
{
    char *text = fields_in_words(run->document->tags);
    alloc_append(&text, ", ", "%s", run->file_name);
    if (*run->document->started)
        alloc_append(&text, ", ", "%s", time_in_words(run->document->started).s);
    return text;
}

static void print_change(struct page *page, const struct trend *trend,
                         const struct trend_line *line, const struct change_point *change)
{
    const struct run *run = run_at(line, change);
    const char *unit = figure_of(&trend->newest)->unit;
    fprintf(page->out, "<li class=\"%s\">", direction_of_change(trend, change));
    page_element(page, "b", NULL, "%s, %s: ", size_of_change(change).s,
                 direction_of_change(trend, change));
    page_element(page, "span", NULL, "%s%s%s %s from %s to %s %s ", figure_title(&trend->newest),
                 trend->line_count > 1 ? " on " : "",
                 trend->line_count > 1 ? line->machine->name : "",
                 change->gradual ? "drifted" : "went", format_value(change->before, unit).s,
                 format_value(change->after, unit).s, change->gradual ? "around" : "at");
    fprintf(page->out, "<a href=\"#run-%zu\">run %zu</a>", run->number, run->number);
    char *description = describe_run(run);
    page_element(page, "span", NULL, " (%s).", description);
    free(description);
    fputs("</li>", page->out);
}

/* Was a change found, or was any line long enough to have shown one? */
static bool is_telling(struct trends trends)
{
    for (const struct trend *trend = trends.items; trend < trends.items + trends.count; trend++)
        for (size_t i = 0; i < trend->line_count; i++)
            if (trend->change_count > 0 || trend->lines[i].count >= LEAST_TELLING_RUNS)
                return true;
    return false;
}

static void print_changes(struct page *page, struct trends trends)
{
    size_t total = 0;
    for (size_t i = 0; i < trends.count; i++)
        total += trends.items[i].change_count;
    page_open_section(page);
    fputs("<div class=\"card wide changes\">", page->out);
    page_element(page, "h3", NULL, "%s lasting change%s found in %zu runs",
                 total ? format_grouped(total).s : "No", total > 1 ? "s" : "",
                 page->collection->history_run_count);
    page_element(
        page, "p", "aside",
        "A change is a step of at least %g%% that stands out from the noise, and lasts for "
        "three runs or more.",
        100 * DEFAULT_THRESHOLD);
    fputs("<ul>", page->out);
    size_t listed = 0;
    for (const struct trend *trend = trends.items; trend < trends.items + trends.count; trend++)
        for (const struct trend_line *line = trend->lines; line < trend->lines + trend->line_count;
             line++)
            for (size_t i = 0; i < line->changes.count && listed++ < MOST_LISTED_CHANGES; i++)
                print_change(page, trend, line, &line->changes.items[i]);
    if (total > MOST_LISTED_CHANGES)
        page_element(page, "li", NULL, "The table of runs has %zu more.",
                     total - MOST_LISTED_CHANGES);
    fputs("</ul></div>\n", page->out);
}

/* What the charts share. Runs are spaced evenly, as commits are, and a few are labelled. */
struct run_axis {
    struct label *labels;
    char **tooltips;
    struct chart_tick ticks[MOST_TICKS];
    struct chart_axis axis;
};

static void run_axis_build(struct run_axis *runs, const struct collection *collection)
{
    size_t count = collection->history_run_count;
    /* The margins leave room for the first and the last label. */
    double margin = fmax(0.4, (double)count / 25);
    *runs = (struct run_axis){run_labels(collection), alloc_zeroed(count, sizeof *runs->tooltips),
                              .axis = {"Runs, oldest first", .low = 1 - margin,
                                       .high = (double)count + margin, .ticks = runs->ticks}};
    for (size_t i = 0; i < count; i += 1 + (count - 1) / MOST_TICKS)
        runs->ticks[runs->axis.tick_count++] = (struct chart_tick){(double)i + 1, runs->labels[i]};
    for (size_t i = 0; i < count; i++) {
        char *description = describe_run(collection->history_runs[i]);
        runs->tooltips[i] = alloc_printf("Run %zu (%s)", i + 1, description);
        free(description);
    }
}

static void add_line(struct chart_plot *plot, const struct trend_line *runs,
                     const struct run_axis *axis)
{
    struct chart_line *line =
        chart_add_line(plot, runs->machine->name, (unsigned)runs->machine->index);
    line->every_point = true;
    for (const struct trend_point *own = runs->points; own < runs->points + runs->count; own++) {
        struct chart_point point = point_of((double)own->entry.run->number, own->number);
        point.name = axis->tooltips[own->entry.run->number - 1];
        point.disturbed = own->warning != NULL;
        chart_add_point(line, point);
        line->estimated |= own->number && is_modelled(own->number->source);
    }
    for (size_t i = 0; i < runs->changes.count; i++) {
        const struct change_point *change = &runs->changes.items[i];
        size_t number = run_at(runs, change)->number;
        char *label =
            alloc_printf("%s at %s", size_of_change(change).s, axis->labels[number - 1].s);
        chart_add_edge(plot, (double)number - 0.5, label);
        free(label);
    }
}

/* "Disturbed: the host took 12% of the CPU time". The caller frees it. */
static char *describe_warning(const struct trend_point *point)
{
    return alloc_printf("%s: %s", point->disturbed ? "Disturbed" : "Warning",
                        point->warning->message);
}

/* The newest run's own warnings end the figure. */
static void print_older_warnings(struct page *page, const struct trend *trend)
{
    size_t count = 0, left_out = 0;
    for (const struct trend_line *line = trend->lines; line < trend->lines + trend->line_count;
         line++)
        for (size_t i = line->count; i-- > 0;) {
            const struct trend_point *point = &line->points[i];
            left_out += !point->number;
            if (!point->warning || point->entry.run == trend->newest.run ||
                count++ >= MOST_LISTED_WARNINGS)
                continue;
            page_element(page, "p", "caution", "Run %zu (%s) %s: %s", point->entry.run->number,
                         point->entry.run->file_name,
                         point->disturbed ? "was disturbed" : "has a warning",
                         point->warning->message);
        }
    if (count > MOST_LISTED_WARNINGS)
        page_element(page, "p", "aside", "%zu earlier runs have warnings too.",
                     count - MOST_LISTED_WARNINGS);
    page_note_left_out(page, left_out);
}

static void print_chart(struct page *page, struct trend *trend, const struct run_axis *axis)
{
    struct label quantity = figure_quantity(&trend->newest);
    struct chart_plot plot = {.x = axis->axis, .y = {quantity.s, figure_of(&trend->newest)->unit}};
    for (size_t i = 0; i < trend->line_count; i++)
        add_line(&plot, &trend->lines[i], axis);
    figure_open(page, FIGURE_HALF, figure_title(&trend->newest), NULL,
                figure_direction(&trend->newest));
    chart_plot_print(page->out, &plot);
    print_older_warnings(page, trend);
    figure_close(page, only(&trend->newest));
    chart_plot_free(&plot);
}

struct table_row {
    const struct number *figures[MOST_TABLE_FIGURES];
    char *changes; /* NULL for none */
    char *warning; /* the first, or NULL */
};

/* `column` is the trend's place in the table, which may be past its last one. */
static void add_to_rows(struct table_row *rows, const struct trend *trend, size_t column)
{
    for (const struct trend_line *line = trend->lines; line < trend->lines + trend->line_count;
         line++) {
        for (const struct trend_point *point = line->points; point < line->points + line->count;
             point++) {
            struct table_row *row = &rows[point->entry.run->number - 1];
            if (column < MOST_TABLE_FIGURES)
                row->figures[column] = point->number;
            if (point->warning && !row->warning &&
                (point->disturbed || column < MOST_TABLE_FIGURES))
                row->warning = describe_warning(point);
        }
        for (size_t i = 0; i < line->changes.count; i++)
            alloc_append(&rows[run_at(line, &line->changes.items[i])->number - 1].changes, "; ",
                         "%s %s", figure_title(&trend->newest),
                         size_of_change(&line->changes.items[i]).s);
    }
}

static void print_row(struct page *page, const struct run *run, const struct table_row *row,
                      size_t columns, bool with_host)
{
    fprintf(page->out, "<tr id=\"run-%zu\" class=\"%s\"><td>%zu</td>", run->number,
            row->changes   ? "changed"
            : row->warning ? "disturbed"
                           : "",
            run->number);
    char *tags = fields_in_words(run->document->tags);
    char *remark = join_labels(row->changes ? row->changes : "", row->warning ? row->warning : "");
    for (size_t i = 0; i < columns; i++)
        page_number_cell(page, row->figures[i]);
    page_element(page, "td", "text", "%s", tags);
    page_element(page, "td", "text", "%s", time_in_words(run->document->started).s);
    page_element(page, "td", "text", "%s", run->file_name);
    if (with_host)
        page_element(page, "td", "text", "%s", fields_text(run->document->machine, "hostname", ""));
    page_element(page, "td", "remark", "%s", remark);
    fputs("</tr>\n", page->out);
    free(remark);
    free(tags);
}

static void print_table(struct page *page, struct trends trends)
{
    const struct collection *collection = page->collection;
    size_t count = collection->history_run_count;
    size_t columns = trends.count < MOST_TABLE_FIGURES ? trends.count : MOST_TABLE_FIGURES;
    bool with_host = collection->machine_count > 1 || collection->machines[0]->host_count > 1;
    struct table_row *rows = alloc_zeroed(count, sizeof *rows);
    for (size_t i = 0; i < trends.count; i++)
        add_to_rows(rows, &trends.items[i], i);

    fputs("<div class=\"card wide runs\"><h3>Runs, newest first</h3>", page->out);
    if (trends.count > columns)
        page_element(page, "p", "aside", "With %zu of their %zu figures.", columns, trends.count);
    if (count > MOST_TABLE_ROWS)
        page_element(page, "p", "aside", "The newest %d, and every other that has a remark.",
                     MOST_TABLE_ROWS);
    fputs("<div class=\"scroll\" tabindex=\"0\" role=\"region\" aria-label=\"Runs\"><table><thead>"
          "<tr><th>Run</th>",
          page->out);
    for (size_t i = 0; i < columns; i++)
        page_cells(page, "th", figure_title(&trends.items[i].newest), NULL);
    fprintf(
        page->out,
        "<th class=\"text\">Tags</th><th class=\"text\">Started</th><th class=\"text\">File</th>%s"
        "<th class=\"remark\">Remarks</th></tr></thead><tbody>\n",
        with_host ? "<th class=\"text\">Host</th>" : "");
    for (size_t i = count; i-- > 0;) {
        if (count - i <= MOST_TABLE_ROWS || rows[i].changes || rows[i].warning)
            print_row(page, collection->history_runs[i], &rows[i], columns, with_host);
        free(rows[i].changes);
        free(rows[i].warning);
    }
    fputs("</tbody></table></div></div>\n", page->out);
    free(rows);
}

/* The figures that changed come first, so that no limit on charts or columns hides them. */
static void put_changed_first(struct trends trends)
{
    struct trend *sorted = alloc_zeroed(trends.count, sizeof *sorted), *next = sorted;
    for (int changed = 1; changed >= 0; changed--)
        for (size_t i = 0; i < trends.count; i++)
            if ((trends.items[i].change_count > 0) == changed)
                *next++ = trends.items[i];
    memcpy(trends.items, sorted, trends.count * sizeof *sorted);
    free(sorted);
}

void view_history(struct page *page)
{
    struct trends trends = trends_find(page->collection);
    /* A few surveys of each machine were made for the comparison, which already holds them all. */
    if (trends.count > 0 && (is_telling(trends) || !page->collection->side_by_side)) {
        struct run_axis axis;
        run_axis_build(&axis, page->collection);
        put_changed_first(trends);
        if (is_telling(trends))
            print_changes(page, trends);
        for (size_t i = 0; i < trends.count && i < MAX_FIGURES_OF_A_KIND; i++)
            print_chart(page, &trends.items[i], &axis);
        page_note_overflow(page, trends.count);
        print_table(page, trends);
        for (size_t i = 0; i < page->collection->history_run_count; i++)
            free(axis.tooltips[i]);
        free(axis.tooltips);
        free(axis.labels);
    }
    trends_free(&trends);
}
