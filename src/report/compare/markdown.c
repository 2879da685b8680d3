/* Comparisons and fleets as GitHub-flavoured Markdown, for a job's summary or a comment. */
#include "report/compare/views.h"

#include <stdlib.h>

#include "report/compare/wording.h"
#include "report/escape.h"

static void print_outline(FILE *out, struct outline outline)
{
    for (size_t s = 0; s < outline.count; s++) {
        escape_markdown_between(out, "\n#### ", outline.sections[s].title, "\n\n");
        for (size_t i = 0; i < outline.sections[s].count; i++)
            escape_markdown_between(out, "- ", outline.sections[s].lines[i], "\n");
    }
    outline_free(&outline);
}

static void print_cell(FILE *out, const char *text)
{
    escape_markdown_between(out, "| ", text, " ");
}

static void print_comparison(FILE *out, const struct comparison *comparison)
{
    bool fails = comparison->figure.gated && comparison->verdict == VERDICT_REGRESSION;
    print_cell(out, comparison->name);
    print_cell(out, comparison->figure.number->name);
    print_cell(out, wording_base(comparison).s);
    print_cell(out, terminal_value(comparison->figure.number).s);
    print_cell(out, wording_change(comparison->change.centre).s);
    print_cell(out, wording_interval(comparison->change).s);
    fprintf(out, "| %g%% ", 100 * comparison->threshold);
    escape_markdown_between(out, fails ? "| **" : "| ", wording_verdict(comparison),
                            fails ? "** |\n" : " |\n");
}

void judgement_markdown(FILE *out, const struct judgement *judgement, bool strict)
{
    char *title = wording_title(judgement), *outcome = wording_outcome(judgement, strict);
    escape_markdown_between(out, "### ", outcome, "\n\n");
    escape_markdown_between(out, "Compared ", title, "\n");
    free(title);
    free(outcome);
    print_outline(out, outline_of_differences(judgement));
    if (judgement->comparison_count > 0)
        fputs(
            "\n| benchmark | metric | base | new | change | 95% interval | threshold | verdict |\n"
            "|---|---|--:|--:|--:|--:|--:|---|\n",
            out);
    for (size_t i = 0; i < judgement->comparison_count; i++)
        if (wording_is_notable(&judgement->comparisons[i]))
            print_comparison(out, &judgement->comparisons[i]);
    print_outline(out, outline_of_remarks(judgement));
}

void fleet_markdown(FILE *out, const struct fleet *fleet)
{
    char *title = wording_fleet_title(fleet);
    escape_markdown_between(out, "### ", title, "\n");
    free(title);
    print_outline(out, outline_of_hosts(fleet));
    for (size_t g = 0; g < fleet->group_count; g++) {
        const struct fleet_group *group = &fleet->groups[g];
        char *size = wording_group_size(group);
        escape_markdown_between(out, "\n#### ", group->label, ": ");
        escape_markdown_between(out, "", size,
                                "\n\n| benchmark | metric | median |\n|---|---|--:|\n");
        free(size);
        for (size_t i = 0; i < group->figure_count; i++) {
            const struct fleet_figure *figure = &group->figures[i];
            print_cell(out, figure->name);
            print_cell(out, figure->metric);
            print_cell(out, format_value(figure->median, figure->unit).s);
            fputs("|\n", out);
        }
    }
}
