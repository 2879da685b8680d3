/* Tables with a row for each interval, CPU or process, and a column for each main counter. */
#include "probes/stat/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define ROWS_SHOWN 16 /* without -v */
#define CELL_WIDTH 8
#define MAX_COLUMNS 80

struct heading {
    const char *counter, *title;
};

static const struct heading main_counters[] = {
    {"task_clock_ns", "CPU TIME"},
    {"context_switches", "SWITCHES"},
    {"page_faults", "FAULTS"},
    {"ipc", "IPC"},
    {"backend_bound_memory", "MEMBOUND"},
    {"memory_stall_cycles", "MEMSTALL"},
    {"memory_read_bytes", "MEM READ"},
    {"memory_write_bytes", "MEM WRITE"},
};

struct headings {
    struct heading items[MAX_COLUMNS];
    size_t count;
};

/* Picks among the counters at hand: the main ones, then the user's own events. */
static struct headings choose(bool (*has)(const void *source, const char *name), const void *source,
                              const json_t *events)
{
    struct headings chosen = {0};
    for (size_t i = 0; i < COUNT_OF(main_counters); i++)
        if (has(source, main_counters[i].counter))
            chosen.items[chosen.count++] = main_counters[i];
    for (size_t i = 0; i < json_array_size(events) && chosen.count < MAX_COLUMNS; i++) {
        const char *name = json_string_value(json_array_get(events, i));
        if (name && has(source, name))
            chosen.items[chosen.count++] = (struct heading){name, name};
    }
    return chosen;
}

static struct label format_cell(double value, const char *unit, bool estimated)
{
    return isnan(value) ? label_printf("n/a")
                        : label_printf("%s%s", estimated ? "~" : "", format_value(value, unit).s);
}

static bool series_has(const void *series, const char *name)
{
    return series_column(series, name);
}

/* Rows are printed as they come, so a column's width cannot depend on its values. */
static void print_cell(const struct terminal *terminal, const char *title, const char *text)
{
    char *safe = text_printable(text);
    size_t width = text_width(title) > CELL_WIDTH ? text_width(title) : CELL_WIDTH;
    int padding = (int)width + 1 - (int)text_width(safe);
    fprintf(terminal->out, " %*s%s", padding > 0 ? padding : 0, "", safe);
    free(safe);
}

void text_interval(const struct terminal *terminal, const struct series *series, size_t row,
                   const json_t *events, size_t *columns_seen)
{
    struct headings headings = choose(series_has, series, events);
    if (*columns_seen != headings.count) {
        fprintf(terminal->out, "%9s", "SECONDS");
        for (size_t i = 0; i < headings.count; i++)
            print_cell(terminal, headings.items[i].title, headings.items[i].title);
        fputc('\n', terminal->out);
        *columns_seen = headings.count;
    }
    fprintf(terminal->out, "%9.3f", series->columns[0].values[row]);
    for (size_t i = 0; i < headings.count; i++) {
        const struct column *column = series_column(series, headings.items[i].counter);
        print_cell(
            terminal, headings.items[i].title,
            format_cell(column->values[row], column->unit, column->source == SOURCE_ESTIMATED).s);
    }
    fputc('\n', terminal->out);
}

/* mb stat has printed the rows already, as they came. */
static void print_intervals(const struct terminal *terminal, const struct result *result)
{
    const struct series *series = series_find(&result->series, "counters");
    if (!series || !series->column_count || !terminal->verbose)
        return;
    size_t columns_seen = 0;
    fputc('\n', terminal->out);
    for (size_t row = 0; row < series->row_count; row++)
        text_interval(terminal, series, row, json_object_get(result->params, "events"),
                      &columns_seen);
}

static const json_t *counter_of(const json_t *part, const char *name)
{
    return json_object_get(json_object_get(part, "counters"), name);
}

static bool parts_have(const void *parts, const char *name)
{
    for (size_t i = 0; i < json_array_size(parts); i++)
        if (!isnan(fields_real(counter_of(json_array_get(parts, i), name), "value", NAN)))
            return true;
    return false;
}

struct ranked_part {
    const json_t *part;
    double cpu_ns;
    size_t index;
};

static int busiest_first(const void *left, const void *right)
{
    const struct ranked_part *a = left, *b = right;
    if (a->cpu_ns != b->cpu_ns)
        return a->cpu_ns < b->cpu_ns ? 1 : -1;
    return a->index > b->index ? 1 : -1;
}

static void add_row(struct table *table, const json_t *part, const struct headings *headings)
{
    unsigned long long pid = fields_count(part, "pid", 0);
    if (pid)
        table_cell(table, "%llu %s", pid, fields_text(part, "name", ""));
    else
        table_cell(table, "%s", fields_text(part, "name", ""));
    for (size_t i = 0; i < headings->count; i++) {
        const json_t *number = counter_of(part, headings->items[i].counter);
        bool estimated = strcmp(fields_text(number, "source", ""), "estimated") == 0;
        table_cell(table, "%s",
                   format_cell(fields_real(number, "value", NAN), fields_text(number, "unit", ""),
                               estimated)
                       .s);
    }
}

static void print_parts(const struct terminal *terminal, const struct result *result,
                        const char *key, const char *title)
{
    const json_t *parts = json_object_get(result->extra, key);
    size_t count = json_array_size(parts);
    if (!count)
        return;
    size_t shown = terminal->verbose || count < ROWS_SHOWN ? count : ROWS_SHOWN;
    struct ranked_part *ranked = alloc_zeroed(count, sizeof(*ranked));
    for (size_t i = 0; i < count; i++) {
        const json_t *part = json_array_get(parts, i);
        ranked[i] = (struct ranked_part){
            part, fields_real(counter_of(part, "task_clock_ns"), "value", 0), i};
    }
    if (shown < count || strcmp(key, "processes") == 0)
        qsort(ranked, count, sizeof(*ranked), busiest_first);

    struct headings headings = choose(parts_have, parts, json_object_get(result->params, "events"));
    char alignment[MAX_COLUMNS + 2] = "l";
    memset(alignment + 1, 'r', headings.count);
    struct table table = {alignment};
    table_cell(&table, "%s", title);
    for (size_t i = 0; i < headings.count; i++)
        table_cell(&table, "%s", headings.items[i].title);
    for (size_t i = 0; i < shown; i++)
        add_row(&table, ranked[i].part, &headings);
    fputc('\n', terminal->out);
    table_print(terminal, &table);
    if (shown < count)
        terminal_paragraph(terminal, 2, "These are the busiest %zu of %zu; -v lists them all.",
                           shown, count);
    free(ranked);
}

void text_breakdown(const struct terminal *terminal, const struct result *result)
{
    print_intervals(terminal, result);
    print_parts(terminal, result, "cpus", "");
    print_parts(terminal, result, "processes", "PROCESS");
}
