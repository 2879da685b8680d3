/* The text of mb events. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "report/views.h"

#define NAME_COLUMNS 22

static void print_beside(const struct terminal *terminal, const char *name, const char *text)
{
    size_t width = strlen(name) < NAME_COLUMNS ? NAME_COLUMNS : strlen(name) + 1;
    fprintf(terminal->out, "  %-*s", (int)width, name);
    terminal_wrap(terminal, 2 + width, 2 + NAME_COLUMNS, text);
}

/* On a hybrid CPU the rows of each kind of core come together, and the kernel's own come last. */
static void print_pmu_change(const struct terminal *terminal, const json_t *rows, size_t index)
{
    const char *pmu = fields_text(json_array_get(rows, index), "pmu", "any core");
    const char *last =
        index ? fields_text(json_array_get(rows, index - 1), "pmu", "any core") : "any core";
    if (strcmp(pmu, last) != 0)
        terminal_paragraph(terminal, 0, "On %s:", pmu);
}

static void print_formulas(const struct terminal *terminal, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = fields_text(row, "name", "");
        const char *description = fields_text(row, "description", NULL);
        const char *caveat = fields_text(row, "caveat", NULL);
        char *formula = alloc_printf("= %s%s%s", fields_text(row, "formula", ""),
                                     caveat ? "; estimated: " : "", caveat ? caveat : "");
        print_pmu_change(terminal, rows, i);
        if (description)
            print_beside(terminal, name, description);
        print_beside(terminal, description ? "" : name, formula);
        free(formula);
    }
}

static void print_unavailable(const struct terminal *terminal, const json_t *rows)
{
    struct numbers missing = {0};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *pmu = fields_text(row, "pmu", NULL);
        char *name =
            alloc_printf("%s%s%s", fields_text(row, "name", ""), pmu ? " on " : "", pmu ? pmu : "");
        numbers_unavailable(&missing, &(struct metric){name}, "%s", fields_text(row, "reason", ""));
        free(name);
    }
    if (missing.count)
        fputc('\n', terminal->out);
    terminal_missing_counters(&(struct terminal){terminal->out, terminal->colour, true}, &missing);
    numbers_free(&missing);
}

static void print_events(const struct terminal *terminal, const json_t *listing)
{
    const json_t *events = json_object_get(listing, "events"), *row;
    size_t i;
    struct table table = {"llll"};
    table_cells(&table, "NAME", "PMU", "TYPE", "CONFIG", NULL);
    json_array_foreach (events, i, row) {
        table_cells(&table, fields_text(row, "name", ""), fields_text(row, "pmu", ""),
                    fields_text(row, "type", ""), fields_text(row, "config", ""), NULL);
    }
    events = json_object_get(listing, "sysfs");
    json_array_foreach (events, i, row) {
        table_cells(&table, fields_text(row, "name", ""), "", "sysfs", "", NULL);
    }
    table_print(terminal, &table);
}

static void print_libpfm(const struct terminal *terminal, const json_t *rows)
{
    const json_t *row;
    size_t i;
    fputc('\n', terminal->out);
    terminal_heading(terminal, "Names in libpfm4%s",
                     json_array_size(rows) ? "" : ": none for this CPU");
    json_array_foreach (rows, i, row) {
        terminal_paragraph(terminal, 2, "%s", fields_text(row, "name", ""));
        terminal_paragraph(terminal, 6, "%s", fields_text(row, "description", ""));
    }
}

static void print_title(const struct terminal *terminal, const json_t *listing)
{
    const char *title = fields_text(listing, "title", ""), *cpu = fields_text(listing, "cpu", "");
    unsigned long long passes = fields_count(listing, "passes", 0);
    if (!passes)
        terminal_heading(terminal, "Counters of %s (%s)", title, cpu);
    else if (!fields_bool(listing, "pmu", false))
        terminal_heading(terminal, "Counters of this machine · %s · no PMU", title);
    else
        terminal_heading(terminal, "Counters of this machine · %s · %llu pass%s · scope %s", title,
                         passes, passes == 1 ? "" : "es", fields_text(listing, "scope", ""));
}

void text_events(const struct terminal *terminal, const json_t *listing)
{
    print_title(terminal, listing);
    print_formulas(terminal, json_object_get(listing, "metrics"));
    if (json_array_size(json_object_get(listing, "terms"))) {
        fputs("\nwhere\n", terminal->out);
        print_formulas(terminal, json_object_get(listing, "terms"));
    }
    print_unavailable(terminal, json_object_get(listing, "unavailable"));
    fputc('\n', terminal->out);
    terminal_heading(terminal, "Events that --events takes");
    print_events(terminal, listing);
    if (json_object_get(listing, "libpfm"))
        print_libpfm(terminal, json_object_get(listing, "libpfm"));
    if (!json_object_get(listing, "pmu"))
        return;
    fputc('\n', terminal->out);
    terminal_paragraph(
        terminal, 0,
        "--events also takes libpfm4's names (mb events --all), rHEX, PMU/TERMS/ and "
        "tracepoints.");
    if (!fields_bool(listing, "pmu", false))
        terminal_paragraph(terminal, 0, "'mb events --cpu %s' shows what a PMU would add.",
                           fields_text(listing, "cpu", ""));
}
