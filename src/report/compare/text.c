/* Comparisons and fleets for a terminal. */
#include "report/compare/views.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/compare/wording.h"

/* Longer lists are cut unless -v is given. */
#define MOST_LINES 20

/* Fixed, since a benchmark's name needs a line of its own between the rows. */
static const struct {
    const char *header;
    int width;
} columns[] = {{"METRIC", 16}, {"BASE", 10}, {"NEW", 11}, {"CHANGE", 7}, {"95% INTERVAL", 18}};
#define ROW_INDENT 4

static void print_outline(const struct terminal *terminal, struct outline outline)
{
    for (size_t s = 0; s < outline.count; s++) {
        const struct section *section = &outline.sections[s];
        size_t shown =
            terminal->verbose || section->count <= MOST_LINES ? section->count : MOST_LINES;
        terminal_paragraph(terminal, 0, "%s", section->title);
        for (size_t i = 0; i < shown; i++) {
            fputs("  ", terminal->out);
            terminal_wrap(terminal, 2, 4, section->lines[i]);
        }
        if (shown < section->count)
            terminal_paragraph(terminal, 2, "and %zu more, which -v shows", section->count - shown);
        fputc('\n', terminal->out);
    }
    outline_free(&outline);
}

static void print_row(const struct terminal *terminal, const char *const cells[],
                      const char *verdict, const char *colour)
{
    bool fits = text_width(cells[0]) <= (size_t)columns[0].width;
    if (!fits)
        terminal_paragraph(terminal, ROW_INDENT, "%s", cells[0]);
    fprintf(terminal->out, "%*s", ROW_INDENT, "");
    /* A cell that is too wide borrows the spare room of its neighbours. */
    int room = 0;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        char *cell = text_printable(i > 0 || fits ? cells[i] : "");
        room += columns[i].width - (int)text_width(cell);
        int padding = i == 0 ? 0 : room > 0 ? room : 1;
        fprintf(terminal->out, "%*s%s", padding, "", cell);
        room -= padding;
        free(cell);
    }
    if (terminal->colour && colour)
        fprintf(terminal->out, "  \033[%sm%s\033[0m\n", colour, verdict);
    else
        fprintf(terminal->out, "  %s\n", verdict);
}

static void print_comparison(const struct terminal *terminal, const struct comparison *comparison)
{
    static const char *const colours[VERDICT_COUNT] = {
        [VERDICT_REGRESSION] = "1;31", [VERDICT_INCONCLUSIVE] = "33", [VERDICT_IMPROVEMENT] = "32"};
    struct label labels[] = {wording_base(comparison), terminal_value(comparison->figure.number),
                             wording_change(comparison->change.centre),
                             wording_interval(comparison->change)};
    const char *cells[] = {comparison->figure.number->name, labels[0].s, labels[1].s, labels[2].s,
                           labels[3].s};
    print_row(terminal, cells, wording_verdict(comparison),
              comparison->figure.gated ? colours[comparison->verdict] : NULL);
}

static void print_comparisons(const struct terminal *terminal, const struct judgement *judgement)
{
    const char *name = NULL, *headers[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        headers[i] = columns[i].header;
    bool has_ungated = false;
    for (size_t i = 0; i < judgement->comparison_count; i++) {
        const struct comparison *comparison = &judgement->comparisons[i];
        if (!terminal->verbose && !wording_is_notable(comparison))
            continue;
        if (!name)
            print_row(terminal, headers, "VERDICT", NULL);
        if (comparison->name != name && comparison->threshold != judgement->threshold)
            terminal_paragraph(terminal, 2, "%s (threshold %g%%)", comparison->name,
                               100 * comparison->threshold);
        else if (comparison->name != name)
            terminal_paragraph(terminal, 2, "%s", comparison->name);
        name = comparison->name;
        has_ungated |= !comparison->figure.gated;
        print_comparison(terminal, comparison);
    }
    if (has_ungated)
        terminal_paragraph(terminal, 2, "Verdicts in brackets do not gate.");
    if (name)
        fputc('\n', terminal->out);
}

void judgement_text(const struct terminal *terminal, const struct judgement *judgement, bool strict)
{
    char *title = wording_title(judgement), *outcome = wording_outcome(judgement, strict);
    terminal_heading(terminal, "%s", title);
    print_outline(terminal, outline_of_differences(judgement));
    print_comparisons(terminal, judgement);
    print_outline(terminal, outline_of_remarks(judgement));
    terminal_paragraph(terminal, 0, "%s.", outcome);
    free(title);
    free(outcome);
}

static void print_group(const struct terminal *terminal, const struct fleet_group *group)
{
    char *size = wording_group_size(group);
    terminal_paragraph(terminal, 0, "%s: %s", group->label, size);
    free(size);
    struct table table = {.alignment = "llr"};
    table_cells(&table, "BENCHMARK", "METRIC", "MEDIAN", NULL);
    for (size_t i = 0; i < group->figure_count; i++) {
        const struct fleet_figure *figure = &group->figures[i];
        table_cells(&table, figure->name, figure->metric,
                    format_value(figure->median, figure->unit).s, NULL);
    }
    table_print(terminal, &table);
}

void fleet_text(const struct terminal *terminal, const struct fleet *fleet)
{
    char *title = wording_fleet_title(fleet);
    terminal_heading(terminal, "%s", title);
    free(title);
    print_outline(terminal, outline_of_hosts(fleet));
    for (size_t i = 0; i < fleet->group_count; i++) {
        if (i > 0)
            fputc('\n', terminal->out);
        print_group(terminal, &fleet->groups[i]);
    }
}
