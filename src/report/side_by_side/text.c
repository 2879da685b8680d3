/* Machines side by side in a terminal. Two get every value and interval; more get a grid of ratios,
 * in which ten fit the width. */
#include "report/side_by_side/views.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/machine_facts.h"
#include "report/side_by_side/wording.h"

#define RATIO_WIDTH 6 /* a space, four characters and a mark */
#define VALUE_WIDTH 11
#define LEAST_LABEL_WIDTH 26 /* with its indent */
#define RATIOS_IN_A_ROW ((TERMINAL_COLUMNS - LEAST_LABEL_WIDTH) / RATIO_WIDTH)

/* The machines from `first` up to `end`, against the base. */
struct grid {
    const struct side_by_side *table;
    enum basis basis;
    size_t first, end;
    size_t label_width;
    bool with_base_value, with_values;
};

static void print_machines(const struct terminal *terminal, const struct side_by_side *table)
{
    terminal_heading(terminal, "%zu machines side by side", table->machines.count);
    for (size_t machine = 0; machine < table->machines.count; machine++) {
        char *text = alloc_string(table->machines.items[machine].name);
        char *description = side_description(table, machine);
        if (*description)
            alloc_append(&text, " · ", "%s", description);
        fprintf(terminal->out, "  %s  ", side_letter(machine).s);
        terminal_wrap(terminal, 5, 5, text);
        free(description);
        free(text);
    }
    fputc('\n', terminal->out);
}

/* Beside a price there is no room for the intervals, so they get a table of their own. */
static void print_intervals(const struct terminal *terminal, const struct side_by_side *table,
                            size_t machine)
{
    struct table text = {"lll"};
    table_cells(&text, "95% INTERVALS", label_printf("%s AGAINST A", side_letter(machine).s).s,
                "FOR ITS PRICE", NULL);
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++) {
        const struct performance *on = row->cells[machine].on;
        if (row->base == 0 && *side_interval(on[BASIS_MEASURED]).s)
            table_cells(&text, row->label, side_interval(on[BASIS_MEASURED]).s,
                        side_interval(on[BASIS_PRICE]).s, NULL);
    }
    table_print(terminal, &text);
    fputc('\n', terminal->out);
}

static void print_pair(const struct terminal *terminal, const struct side_by_side *table,
                       size_t machine)
{
    char *conclusion = side_conclusion(table, machine);
    terminal_paragraph(terminal, 0, "%s", conclusion);
    fputc('\n', terminal->out);
    free(conclusion);

    bool priced = side_by_side_has_prices(table);
    struct table text = {"lrrll"};
    table_cells(&text, "", "A", side_letter(machine).s,
                label_printf("%s AGAINST A", side_letter(machine).s).s,
                priced ? "FOR ITS PRICE" : "95% INTERVAL", NULL);
    for (const struct side_row *row = table->rows; row < table->rows + table->row_count; row++) {
        struct side_cell cell = row->cells[machine];
        if (row->base != 0 && cell.count == 0)
            continue;
        if (row->base != 0)
            cell.on[BASIS_MEASURED].standing = cell.on[BASIS_PRICE].standing = STANDING_NONE;
        table_cells(&text, row->label, side_value(&row->cells[0]).s, side_value(&cell).s,
                    side_verdict(cell.on[BASIS_MEASURED]).s,
                    priced ? side_verdict(cell.on[BASIS_PRICE]).s
                           : side_interval(cell.on[BASIS_MEASURED]).s,
                    NULL);
    }
    table_print(terminal, &text);
    fputc('\n', terminal->out);
    if (priced && terminal->verbose)
        print_intervals(terminal, table, machine);
}

/* Starts a line of the grid with its label, cut or padded to fit. */
static char *line_start(const struct grid *grid, const char *label)
{
    char *printable = text_printable(label);
    size_t room = grid->label_width - 2, width;
    bool cut = text_width(printable) > room;
    size_t length = text_fitting(printable, room - cut, &width);
    char *line = alloc_printf("  %.*s%s%*s", (int)length, printable, cut ? "…" : "",
                              (int)(room - width - cut), "");
    free(printable);
    return line;
}

static void line_add(char **line, size_t width, const char *text, const char *mark)
{
    size_t used = text_width(text) + text_width(mark);
    alloc_append(line, "", "%*s%s%s", used < width ? (int)(width - used) : 1, "", text, mark);
}

/* Prints and frees it, without its last spaces. */
static void line_end(const struct terminal *terminal, char *line)
{
    const char *start = text_trim(line);
    fprintf(terminal->out, "%.*s%s\n", (int)(start - line), line, start);
    free(line);
}

static void print_grid_head(const struct terminal *terminal, const struct grid *grid)
{
    char *line = line_start(grid, grid->basis == BASIS_PRICE ? "FOR ITS PRICE" : "AGAINST A");
    if (grid->with_base_value)
        line_add(&line, VALUE_WIDTH, "A", "");
    for (size_t machine = grid->first; machine < grid->end; machine++) {
        if (grid->with_values)
            line_add(&line, VALUE_WIDTH, side_letter(machine).s, "");
        line_add(&line, RATIO_WIDTH, grid->with_values ? "" : side_letter(machine).s, " ");
    }
    line_end(terminal, line);
}

static void print_grid_row(const struct terminal *terminal, const struct grid *grid,
                           const struct side_row *row)
{
    char *line = line_start(grid, row->label);
    if (grid->with_base_value)
        line_add(&line, VALUE_WIDTH, side_value(&row->cells[0]).s, "");
    for (size_t machine = grid->first; machine < grid->end; machine++) {
        struct performance performance = row->cells[machine].on[grid->basis];
        struct label ratio = side_ratio(performance);
        if (grid->with_values)
            line_add(&line, VALUE_WIDTH, side_value(&row->cells[machine]).s, "");
        if (machine == row->base)
            ratio = label_printf("base");
        else if (!*ratio.s && !grid->with_values)
            ratio = label_printf("n/a");
        line_add(&line, RATIO_WIDTH, ratio.s, standing_words[performance.standing].mark);
    }
    line_end(terminal, line);
}

static void print_grid_count(const struct terminal *terminal, const struct grid *grid,
                             const char *label, enum standing standing)
{
    char *line = line_start(grid, label);
    if (grid->with_base_value)
        line_add(&line, VALUE_WIDTH, "", "");
    for (size_t machine = grid->first; machine < grid->end; machine++)
        line_add(&line, RATIO_WIDTH + (grid->with_values ? VALUE_WIDTH : 0),
                 format_grouped(side_by_side_count(grid->table, machine, grid->basis, standing)).s,
                 " ");
    line_end(terminal, line);
}

/* The values are shown as far as there is room for them. */
static struct grid fit_grid(const struct side_by_side *table, enum basis basis, size_t first)
{
    size_t count = table->machines.count - first, label_width = LEAST_LABEL_WIDTH;
    count = count < RATIOS_IN_A_ROW ? count : RATIOS_IN_A_ROW;
    size_t room = TERMINAL_COLUMNS - count * RATIO_WIDTH;
    for (size_t i = 0; i < table->row_count; i++)
        if (2 + text_width(table->rows[i].label) > label_width)
            label_width = 2 + text_width(table->rows[i].label);
    struct grid grid = {table, basis, first, first + count,
                        label_width < room ? label_width : room};
    size_t values = basis == BASIS_MEASURED ? (room - grid.label_width) / VALUE_WIDTH : 0;
    grid.with_base_value = values > 0;
    grid.with_values = values > count;
    return grid;
}

static void print_grids(const struct terminal *terminal, const struct side_by_side *table,
                        enum basis basis)
{
    for (size_t first = 1; first < table->machines.count; first += RATIOS_IN_A_ROW) {
        struct grid grid = fit_grid(table, basis, first);
        print_grid_head(terminal, &grid);
        for (size_t i = 0; i < table->row_count; i++)
            if (basis == BASIS_MEASURED || side_row_has_ratio(table, &table->rows[i], basis))
                print_grid_row(terminal, &grid, &table->rows[i]);
        print_grid_count(terminal, &grid, "Figures better than A's", STANDING_BETTER);
        print_grid_count(terminal, &grid, "Figures worse than A's", STANDING_WORSE);
        fputc('\n', terminal->out);
    }
}

static void print_differences(const struct terminal *terminal, const struct side_by_side *table)
{
    json_t *differences = side_differences(table), *texts;
    const char *title;
    bool any = false;
    json_object_foreach (differences, title, texts) {
        if (machine_outline_has(title))
            continue;
        char *difference = side_difference(texts);
        terminal_hanging(terminal, "%s: %s", title, difference);
        any = true;
        free(difference);
    }
    if (any)
        fputc('\n', terminal->out);
    json_decref(differences);
}

static void print_notes(const struct terminal *terminal, const struct side_by_side *table,
                        bool with_marks)
{
    char *key = side_key(table, with_marks), *warnings = side_warnings(table);
    char *more = NULL;
    if (with_marks || side_by_side_has_prices(table))
        more = alloc_string(with_marks ? "every value and interval" : "the intervals");
    if (side_has_reasons(table))
        alloc_append(&more, ", and ", "why ratios are not judged");
    if (more && !terminal->verbose)
        alloc_append(&key, " ", "-v adds %s.", more);
    terminal_paragraph(terminal, 0, "%s", key);
    free(more);
    json_t *notes = side_notes(table, terminal->verbose);
    for (size_t i = 0; i < json_array_size(notes); i++)
        terminal_hanging(terminal, "• %s", json_string_value(json_array_get(notes, i)));
    if (warnings)
        terminal_hanging(terminal, "• Warnings, which mb report FILE explains: %s.", warnings);
    json_decref(notes);
    free(warnings);
    free(key);
}

void side_by_side_text(const struct terminal *terminal, const struct side_by_side *table)
{
    bool in_pairs = table->machines.count == 2 || terminal->verbose;
    print_machines(terminal, table);
    for (size_t machine = 1; in_pairs && machine < table->machines.count; machine++)
        print_pair(terminal, table, machine);
    if (!in_pairs)
        print_grids(terminal, table, BASIS_MEASURED);
    if (!in_pairs && side_by_side_has_prices(table))
        print_grids(terminal, table, BASIS_PRICE);
    print_differences(terminal, table);
    print_notes(terminal, table, !in_pairs);
}
