/* Machines side by side as GitHub-flavoured Markdown. */
#include "report/side_by_side/views.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "report/escape.h"
#include "report/side_by_side/wording.h"

/* Takes the text. */
static void print_and_free(FILE *out, const char *before, char *text, const char *after)
{
    escape_markdown_between(out, before, text, after);
    free(text);
}

static void print_head(FILE *out, const struct side_by_side *table, const char *title,
                       const char *alignment)
{
    fprintf(out, "\n| %s |", title);
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        fprintf(out, " %s", side_letter(machine).s);
        escape_markdown_between(out, ": ", table->machines.items[machine].name, " |");
    }
    fputs("\n|---|", out);
    for (size_t machine = 0; machine < table->machines.count; machine++)
        fprintf(out, "%s|", alignment);
    fputc('\n', out);
}

static void print_figures(FILE *out, const struct side_by_side *table, enum basis basis)
{
    print_head(out, table, basis == BASIS_PRICE ? "for its price" : "figure", "--:");
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++) {
        if (basis == BASIS_PRICE && !side_row_has_ratio(table, row, basis))
            continue;
        escape_markdown_between(out, "| ", row->label, " |");
        for (size_t machine = 0; machine < table->machines.count; machine++) {
            struct performance performance = row->cells[machine].on[basis];
            struct label value = basis == BASIS_PRICE ? side_rate_for_price(table, row, machine)
                                                      : side_value(&row->cells[machine]);
            bool clear =
                performance.standing == STANDING_BETTER || performance.standing == STANDING_WORSE;
            escape_markdown_between(out, " ", value.s,
                                    *value.s && performance.standing != STANDING_NONE ? ", " : "");
            escape_markdown_between(out, clear ? "**" : "", side_verdict(performance).s,
                                    clear ? "** |" : " |");
        }
        fputc('\n', out);
    }
}

static void print_differences(FILE *out, const struct side_by_side *table)
{
    json_t *differences = side_differences(table), *texts;
    if (json_object_size(differences) > 0)
        print_head(out, table, "what differs", "---");
    const char *title;
    json_object_foreach (differences, title, texts) {
        escape_markdown_between(out, "| ", title, " |");
        for (size_t i = 0; i < json_array_size(texts); i++)
            escape_markdown_between(out, " ", json_string_value(json_array_get(texts, i)), " |");
        fputc('\n', out);
    }
    json_decref(differences);
}

void side_by_side_markdown(FILE *out, const struct side_by_side *table)
{
    fprintf(out, "### %zu machines side by side\n\n", table->machines.count);
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        fprintf(out, "- **%s", side_letter(machine).s);
        escape_markdown_between(out, ": ", table->machines.items[machine].name, "**");
        print_and_free(out, " · ", side_description(table, machine), "\n");
    }
    for (size_t machine = 1; machine < table->machines.count; machine++)
        print_and_free(out, "\n", side_conclusion(table, machine), "\n");
    print_figures(out, table, BASIS_MEASURED);
    if (side_by_side_has_prices(table))
        print_figures(out, table, BASIS_PRICE);
    print_differences(out, table);
    print_and_free(out, "\n", side_key(table, false), "\n");

    json_t *notes = side_notes(table, true);
    for (size_t i = 0; i < json_array_size(notes); i++)
        escape_markdown_between(out, "\n", json_string_value(json_array_get(notes, i)), "\n");
    json_decref(notes);
    char *warnings = side_warnings(table);
    if (warnings)
        print_and_free(out, "\nWarnings: ", warnings, ".\n");
}
