/* The answer of a query, as a table and as CSV. */
#include "probes/kernels/view.h"

#include <string.h>

#include "report/escape.h"

#define SHOWN_GROUPS 5
#define MOST_SHOWN_COLUMNS 32

static const json_t *groups_part(const struct result *result, const char *key)
{
    return json_object_get(json_object_get(result->extra, "groups"), key);
}

static const char *cell(const json_t *row, size_t column)
{
    const char *text = json_string_value(json_array_get(row, column));
    return text ? text : "";
}

void answer_as_text(const struct terminal *terminal, const struct result *result)
{
    const json_t *names = groups_part(result, "columns"), *rows = groups_part(result, "rows");
    size_t width = json_array_size(names), count = json_array_size(rows);
    if (count == 0 || width == 0 || width > MOST_SHOWN_COLUMNS)
        return;
    /* GROUP BY lists the groups that were asked for. JOIN lists all, each with one sum. */
    bool is_top = groups_part(result, "keys");
    size_t keys = fields_count(json_object_get(result->extra, "groups"), "keys", width - 1);
    size_t shown = is_top || terminal->verbose || count <= 2 * SHOWN_GROUPS ? count : SHOWN_GROUPS;
    char alignments[MOST_SHOWN_COLUMNS + 1] = "";
    for (size_t column = 0; column < width; column++)
        alignments[column] = column < keys ? 'l' : 'r';
    struct table table = {alignments};
    for (size_t row = 0; row <= shown; row++)
        for (size_t column = 0; column < width; column++)
            table_cell(&table, "%s",
                       row && json_is_null(json_array_get(json_array_get(rows, row - 1), column))
                           ? "NULL"
                           : cell(row ? json_array_get(rows, row - 1) : names, column));
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    if (shown < count)
        terminal_paragraph(terminal, 2, "and %s more groups: -v shows all, --dump saves them",
                           format_grouped(count - shown).s);
}

static size_t write_line(FILE *out, const json_t *row, bool has_nulls)
{
    size_t marked = 0;
    for (size_t column = 0; column < json_array_size(row); column++) {
        if (column > 0)
            fputc(',', out);
        if (has_nulls && json_is_string(json_array_get(row, column)) && !*cell(row, column))
            fputs("\"\"", out);
        marked += escape_csv_key(out, cell(row, column), strlen(cell(row, column)), false);
    }
    fputc('\n', out);
    return marked;
}

size_t answer_as_csv(FILE *out, const struct result *result)
{
    const json_t *names = groups_part(result, "columns"), *rows = groups_part(result, "rows");
    size_t marked = names ? write_line(out, names, false) : 0;
    for (size_t row = 0; row < json_array_size(rows); row++)
        marked += write_line(out, json_array_get(rows, row),
                             json_is_true(groups_part(result, "has_nulls")));
    return marked;
}
