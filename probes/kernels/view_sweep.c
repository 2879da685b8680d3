/* The text view of a sweep of kernels: a row for each point, and where one overtakes another. */
#include <math.h>
#include <string.h>

#include "probes/kernels/view.h"

#define MOST_KERNELS 4

/* Results in order of their points, each point with the same kernels in the same order. An
 * interrupt may have cut the last point short. */
struct grid {
    struct result_run run;
    const char *varying;
    size_t kernels, points;
};

static double axis_value(const struct result *result)
{
    return fields_real(result->axis, "value", NAN);
}

static struct grid grid_of(struct result_run run)
{
    struct grid grid = {run, fields_text(run.results[0]->axis, "name", "")};
    while (grid.kernels < run.count && grid.kernels < MOST_KERNELS &&
           axis_value(run.results[grid.kernels]) == axis_value(run.results[0]))
        grid.kernels++;
    size_t count = 0;
    for (; count < run.count && grid.kernels > 0; count++) {
        const struct result *next = run.results[count];
        size_t column = count % grid.kernels;
        bool in_place = column > 0
                            ? axis_value(next) == axis_value(run.results[count - 1])
                            : count == 0 || axis_value(next) > axis_value(run.results[count - 1]);
        if (!in_place || !fields_have(next->axis, "name", grid.varying) ||
            strcmp(kernel_name(next), kernel_name(run.results[column])) != 0)
            break;
    }
    grid.run.count = count;
    grid.points = count ? (count + grid.kernels - 1) / grid.kernels : 0;
    return grid;
}

static double time_at(const struct grid *grid, size_t point, size_t kernel)
{
    size_t index = point * grid->kernels + kernel;
    return index < grid->run.count ? numbers_value(&grid->run.results[index]->metrics, "time_s")
                                   : NAN;
}

static struct label point_label(const struct grid *grid, size_t point)
{
    double value = axis_value(grid->run.results[point * grid->kernels]);
    return value >= 0 && value < 0x1p63 ? format_grouped((uint64_t)value) : format_real(value);
}

static void print_grid(const struct terminal *terminal, const struct grid *grid)
{
    char alignment[MOST_KERNELS + 3] = "";
    memset(alignment, 'r', grid->kernels + 1);
    alignment[grid->kernels + 1] = 'l';
    struct table table = {.alignment = alignment};
    table_cells(&table, grid->varying, NULL);
    for (size_t k = 0; k < grid->kernels; k++)
        table_cells(&table, kernel_name(grid->run.results[k]), NULL);
    table_cells(&table, "fastest", NULL);
    for (size_t p = 0; p < grid->points; p++) {
        size_t fastest = 0;
        table_cells(&table, point_label(grid, p).s, NULL);
        for (size_t k = 0; k < grid->kernels; k++) {
            double time = time_at(grid, p, k);
            table_cells(&table, isnan(time) ? "" : format_value(time, "s").s, NULL);
            fastest = time < time_at(grid, p, fastest) ? k : fastest;
        }
        table_cells(&table, grid->kernels > 1 ? kernel_name(grid->run.results[fastest]) : "", NULL);
    }
    table_print(terminal, &table);
    fputc('\n', terminal->out);
}

static size_t column_of(const struct grid *grid, const char *kernel)
{
    size_t k = 0;
    while (k < grid->kernels && strcmp(kernel_name(grid->run.results[k]), kernel) != 0)
        k++;
    return k;
}

/* Names the last stretch of points over which radix stays ahead. */
static void print_crossing(const struct terminal *terminal, const struct grid *grid)
{
    size_t naive = column_of(grid, "naive"), radix = column_of(grid, "radix");
    size_t whole = grid->run.count / grid->kernels, end = whole;
    if (naive == grid->kernels || radix == grid->kernels || whole == 0)
        return;
    while (end > 0 && !(time_at(grid, end - 1, radix) < time_at(grid, end - 1, naive)))
        end--;
    size_t first = end;
    while (first > 0 && time_at(grid, first - 1, radix) < time_at(grid, first - 1, naive))
        first--;
    if (end == 0)
        terminal_paragraph(terminal, 0, "radix does not overtake naive at any of these points.");
    else if (first > 0 && end == whole)
        terminal_paragraph(terminal, 0, "radix overtakes naive between %s and %s %s.",
                           point_label(grid, first - 1).s, point_label(grid, first).s,
                           grid->varying);
    else
        terminal_paragraph(terminal, 0, "radix is ahead of naive from %s to %s %s.",
                           point_label(grid, first).s, point_label(grid, end - 1).s, grid->varying);
}

static void print_best_points(const struct terminal *terminal, const struct grid *grid)
{
    for (size_t k = 0; k < grid->kernels && grid->points > 1; k++) {
        const struct result *result = grid->run.results[k];
        if (!json_object_get(result->params, grid->varying))
            continue;
        size_t best = 0;
        for (size_t p = 1; p < grid->points; p++)
            best = time_at(grid, p, k) < time_at(grid, best, k) ? p : best;
        if (best == 0)
            terminal_paragraph(terminal, 0, "%s gains nothing from more %s.", kernel_name(result),
                               grid->varying);
        else
            terminal_paragraph(terminal, 0, "%s is fastest with %s %s: %s× as fast as with %s.",
                               kernel_name(result), point_label(grid, best).s, grid->varying,
                               format_real(time_at(grid, 0, k) / time_at(grid, best, k)).s,
                               point_label(grid, 0).s);
    }
}

size_t kernels_sweep(const struct terminal *terminal, struct result_run run)
{
    struct grid grid = grid_of(run);
    if (grid.points == 0)
        return 0;
    kernels_heading(terminal, grid.run, grid.varying);
    print_grid(terminal, &grid);
    print_crossing(terminal, &grid);
    if (strcmp(grid.varying, "groups") != 0)
        print_best_points(terminal, &grid);
    return grid.run.count;
}
