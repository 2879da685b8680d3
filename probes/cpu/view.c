/* The views of mb cpu: the same tables, as text and on a page. */
#include "probes/cpu/view.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "probes/cpu/cpu.h"
#include "result/processor.h"
#include "result/quantity.h"

#define COLUMNS 3
#define MOST_ROWS 8
/* No core forwards a store in so few cycles. */
#define RENAMED_CYCLES 2.5

/* A table of figures. Any cell may be NULL. */
struct grid {
    const char *title, *headings[COLUMNS];
    struct {
        struct label label;
        const struct number *cells[COLUMNS];
    } rows[MOST_ROWS];
    size_t row_count;
};

enum {
    GRID_INSTRUCTIONS,
    GRID_PIPELINE,
    GRID_FLOPS,
    GRID_CLOCK,
    GRID_COUNT
};

static const struct number *metric_of(const struct result *result, const char *name)
{
    const struct number *number = result ? numbers_find(&result->metrics, name) : NULL;
    return number_available(number) ? number : NULL;
}

/* Fills a cell of the row with this label, which is added if it is new. */
static void put(struct grid *grid, const char *label, size_t column, const struct number *number)
{
    size_t row = 0;
    while (row < grid->row_count && strcmp(grid->rows[row].label.s, label) != 0)
        row++;
    if (!number || row == MOST_ROWS)
        return;
    grid->row_count += row == grid->row_count;
    grid->rows[row].label = label_printf("%s", label);
    grid->rows[row].cells[column] = number;
}

static void put_load(struct grid grids[GRID_COUNT], const struct result *result)
{
    const json_t *params = result->params;
    size_t column = fields_have(params, "cores", "all");
    struct label load = fields_have(params, "load", "light")
                            ? label_printf("light load")
                            : label_printf("%s, %.0f bits", fields_text(params, "isa", "?"),
                                           fields_real(params, "vector_bits", 0));
    if (fields_have(params, "test", cpu_test_names[TEST_CLOCK]))
        put(&grids[GRID_CLOCK], load.s, column, metric_of(result, "core_ghz"));
    put(&grids[GRID_FLOPS], load.s, column, metric_of(result, "flops_per_s"));
    if (column == 0)
        put(&grids[GRID_FLOPS], load.s, 2, metric_of(result, "flops_per_cycle"));
}

static void fill_grids(struct grid grids[GRID_COUNT], struct result_run run)
{
    static const struct {
        enum cpu_test test;
        unsigned grid;
        const char *label, *metrics[2];
    } rows[] = {
        {TEST_ADD, GRID_INSTRUCTIONS, "64-bit add", {"latency_cycles", "per_cycle"}},
        {TEST_MULTIPLY, GRID_INSTRUCTIONS, "64-bit multiply", {"latency_cycles", "per_cycle"}},
        {TEST_DIVIDE, GRID_INSTRUCTIONS, "64-bit divide", {"latency_cycles", "per_cycle"}},
        {TEST_FMA, GRID_INSTRUCTIONS, "scalar FMA", {"latency_cycles", "per_cycle"}},
        {TEST_MISPREDICT, GRID_PIPELINE, "mispredicted branch", {"latency_cycles"}},
        {TEST_STORE_FORWARD, GRID_PIPELINE, "store, then a load of it", {"latency_cycles"}},
        {TEST_STORE_FORWARD,
         GRID_PIPELINE,
         "store, then a narrower load",
         {"partial_latency_cycles"}},
        {TEST_STORE_FORWARD, GRID_PIPELINE, "store, then a wider load", {"blocked_latency_cycles"}},
        {TEST_WINDOW, GRID_PIPELINE, "reorder window, entries", {"window_entries"}},
        {TEST_WINDOW, GRID_PIPELINE, "time that the SMT sibling was busy", {"sibling_share"}},
        {TEST_SHARING, GRID_PIPELINE, "slowdown beside a busy CPU (1 is none)", {"slowdown"}},
    };
    grids[GRID_INSTRUCTIONS] = (struct grid){"Instruction", {"Latency", "Per cycle"}};
    grids[GRID_PIPELINE] = (struct grid){"Pipeline", {""}};
    grids[GRID_FLOPS] = (struct grid){"Peak FLOPs", {"One core", "All cores", "Per core cycle"}};
    grids[GRID_CLOCK] = (struct grid){"Clock", {"One core", "All cores"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (size_t column = 0; column < 2 && rows[i].metrics[column]; column++)
            put(&grids[rows[i].grid], rows[i].label, column,
                metric_of(cpu_find(run, rows[i].test, NULL, NULL), rows[i].metrics[column]));
    for (size_t i = 0; i < run.count; i++)
        put_load(grids, run.results[i]);
}

static void remark_on_skipped(char **text, struct result_run run)
{
    for (size_t i = 0; i < run.count; i++) {
        const struct result *result = run.results[i];
        const struct number *first = result->metrics.count ? result->metrics.items[0] : NULL;
        if (!first || number_available(first))
            continue;
        char *sentence = alloc_printf(
            "Skipped %s%s: %s.", fields_text(result->params, "test", "?"),
            fields_have(result->params, "cores", "all") ? " on all cores" : "", first->reason);
        if (!*text || !strstr(*text, sentence))
            alloc_append(text, " ", "%s", sentence);
        free(sentence);
    }
}

static void remark_on_sharing(char **text, const struct result *sharing)
{
    if (!metric_of(sharing, "slowdown"))
        return;
    struct quantity slowdown = quantity_of(sharing, "slowdown");
    double cpu = fields_real(sharing->params, "cpu", NAN);
    double other = fields_real(sharing->params, "other_cpu", NAN);
    double pairs = fields_real(sharing->params, "pairs_measured", 1);
    bool listed = fields_bool(sharing->params, "listed_as_one_core", false);
    if (quantity_above(slowdown, SHARED_SLOWDOWN))
        alloc_append(text, " ", "CPUs %.0f and %.0f share a core, %s.", cpu, other,
                     listed ? "as Linux lists them" : "although Linux lists them as two");
    else if (!quantity_below(slowdown, SHARED_SLOWDOWN))
        alloc_append(text, " ", "CPUs %.0f and %.0f may share a core for part of the time.", cpu,
                     other);
    else if (pairs > 1)
        alloc_append(text, " ", "CPU %.0f shared its core with none of the %.0f others tried.", cpu,
                     pairs);
    else
        alloc_append(text, " ", "CPUs %.0f and %.0f did not share a core.", cpu, other);
}

/* What was skipped, and what the figures mean where that is not plain. The caller frees it; NULL if
 * there is nothing to say. */
static char *remarks_on(struct result_run run)
{
    char *text = NULL;
    remark_on_skipped(&text, run);
    if (result_warning(run.results[0], "emulated"))
        return text;
    if (quantity_below(quantity_of(cpu_find(run, TEST_STORE_FORWARD, NULL, NULL), "latency_cycles"),
                       RENAMED_CYCLES))
        alloc_append(&text, " ",
                     "The core renames memory, so a load of just what was stored "
                     "costs almost nothing.");
    const struct result *window = cpu_find(run, TEST_WINDOW, NULL, NULL);
    if (quantity_above(quantity_of(window, "sibling_share"), NOTABLE_SIBLING_PERCENT))
        alloc_append(&text, " ",
                     "Other work, such as another guest, used the core's second "
                     "hardware thread, which can lower the throughputs.");
    const struct number *entries = metric_of(window, "window_entries");
    if (entries && entries->source == SOURCE_ESTIMATED)
        alloc_append(&text, " ", "The window is estimated as twice the half that it left.");
    remark_on_sharing(&text, cpu_find(run, TEST_SHARING, NULL, NULL));
    return text;
}

static void add_heading(struct table *table, const char *heading)
{
    struct label capitals = label_printf("%s", heading ? heading : "");
    for (char *letter = capitals.s; *letter; letter++)
        *letter = (char)toupper((unsigned char)*letter);
    table_cell(table, "%s", capitals.s);
}

static void print_grid(const struct terminal *terminal, const struct grid *grid)
{
    struct table table = {"lrlrlrl"};
    add_heading(&table, grid->title);
    for (size_t column = 0; column < COLUMNS; column++) {
        add_heading(&table, grid->headings[column]);
        add_heading(&table, "");
    }
    for (size_t row = 0; row < grid->row_count; row++) {
        table_cell(&table, "%s", grid->rows[row].label.s);
        for (size_t column = 0; column < COLUMNS; column++) {
            const struct number *cell = grid->rows[row].cells[column];
            table_cells(&table, cell ? terminal_value(cell).s : "",
                        cell ? terminal_spread(cell).s : "", NULL);
        }
    }
    table_print(terminal, &table);
    fputc('\n', terminal->out);
}

size_t text_view_cpu(const struct terminal *terminal, struct result_run run)
{
    char *processor = processor_name(run.document->machine, "unknown CPU"), *text = remarks_on(run);
    bool emulated = result_warning(run.results[0], "emulated");
    terminal_heading(terminal, "%s · %s", emulated ? "An EMULATED core" : "The core", processor);
    struct grid grids[GRID_COUNT];
    fill_grids(grids, run);
    for (size_t i = 0; i < GRID_COUNT; i++)
        if (grids[i].row_count)
            print_grid(terminal, &grids[i]);
    alloc_append(&text, " ", "%s",
                 emulated ? "Figures with ~ were timed in an emulator."
                          : "Cycles and clock rates are estimates (~), from timing instructions of "
                            "known latency.");
    terminal_paragraph(terminal, 0, "%s", text);
    free(text);
    free(processor);
    return run.count;
}

static void print_grid_html(struct page *page, const struct grid *grid)
{
    fputs("<table class=\"figures\"><tr>", page->out);
    page_cells(page, "th", grid->title, grid->headings[0], grid->headings[1], grid->headings[2],
               NULL);
    for (size_t row = 0; row < grid->row_count; row++) {
        fputs("</tr><tr>", page->out);
        page_cells(page, "td", grid->rows[row].label.s, NULL);
        for (size_t column = 0; column < COLUMNS && grid->headings[column]; column++)
            if (grid->rows[row].cells[column])
                page_number_cell(page, grid->rows[row].cells[column]);
            else
                page_cells(page, "td", "", NULL);
    }
    fputs("</tr></table>", page->out);
}

static void print_figure(struct page *page, struct entries entries)
{
    struct result **results = alloc_zeroed(entries.count, sizeof(struct result *));
    for (size_t i = 0; i < entries.count; i++)
        results[i] = (struct result *)entries.items[i].result;
    struct result_run run = {entries.items[0].run->document, results, entries.count};
    char *processor = processor_name(run.document->machine, "The core"), *text = remarks_on(run);
    struct grid grids[GRID_COUNT];
    fill_grids(grids, run);
    figure_open(page, FIGURE_HALF, processor, entries.items[0].run->label, text);
    for (size_t i = 0; i < GRID_COUNT; i++)
        if (grids[i].row_count)
            print_grid_html(page, &grids[i]);
    figure_close(page, entries);
    free(text);
    free(processor);
    free(results);
}

void html_view_cpu(struct page *page, struct entries results)
{
    page_print_groups(page, results, by_detailed_set, print_figure);
}
