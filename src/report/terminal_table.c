/* Aligned columns that fit the terminal. */
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/terminal.h"

#define GAP 2
#define NARROWEST_CUT 12

void table_cell(struct table *table, const char *format, ...)
{
    char *text = ALLOC_FORMATTED(format);
    APPEND(table->cells, table->cell_count, text_printable(text));
    free(text);
}

void table_cells(struct table *table, ...)
{
    va_list args;
    va_start(args, table);
    for (const char *text; (text = va_arg(args, const char *));)
        table_cell(table, "%s", text);
    va_end(args);
}

static const char *cell_at(const struct table *table, size_t index)
{
    return index < table->cell_count ? table->cells[index] : "";
}

/* A column that is left out has the width 0. */
static void measure_columns(const struct table *table, size_t *widths, size_t columns)
{
    size_t total = 0;
    for (size_t c = 0; c < columns; c++) {
        for (size_t i = c + columns; i < table->cell_count; i += columns)
            if (text_width(table->cells[i]) > widths[c])
                widths[c] = text_width(table->cells[i]);
        if (widths[c] && text_width(cell_at(table, c)) > widths[c])
            widths[c] = text_width(cell_at(table, c));
        total += widths[c] ? GAP + widths[c] : 0;
    }
    for (; total > TERMINAL_COLUMNS; total--) {
        size_t *widest = NULL;
        for (size_t c = 0; c < columns; c++)
            if (table->alignment[c] == 'l' && widths[c] > (widest ? *widest : NARROWEST_CUT))
                widest = &widths[c];
        if (!widest)
            break;
        --*widest;
    }
}

static void print_row(const struct terminal *terminal, const struct table *table, size_t first,
                      const size_t *widths, size_t columns)
{
    size_t owed = 0; /* spaces are written only before text, so that no line ends in them */
    bool printed = false;
    for (size_t c = 0; c < columns; c++) {
        const char *text = cell_at(table, first + c);
        if (!widths[c])
            continue;
        bool cut = text_width(text) > widths[c], left = table->alignment[c] == 'l';
        size_t width, length = text_fitting(text, widths[c] - cut, &width);
        size_t spare = widths[c] - width - cut;
        owed += GAP + (left ? 0 : spare);
        if (*text) {
            bool dim = !first && terminal->colour;
            fprintf(terminal->out, "%*s%s%.*s%s%s", (int)owed, "", dim ? "\033[2m" : "",
                    (int)length, text, cut ? "…" : "", dim ? "\033[0m" : "");
            owed = 0;
            printed = true;
        }
        owed += left ? spare : 0;
    }
    if (printed || first)
        fputc('\n', terminal->out);
}

void table_print(const struct terminal *terminal, struct table *table)
{
    size_t columns = strlen(table->alignment), *widths = alloc_zeroed(columns, sizeof *widths);
    measure_columns(table, widths, columns);
    for (size_t first = 0; first < table->cell_count; first += columns)
        print_row(terminal, table, first, widths, columns);
    for (size_t i = 0; i < table->cell_count; i++)
        free(table->cells[i]);
    free(table->cells);
    free(widths);
    *table = (struct table){table->alignment};
}
