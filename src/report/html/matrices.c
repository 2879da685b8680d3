/* Heat maps of the series "matrix". */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/stats.h"
#include "report/html/views.h"

#define MAX_SIDE 2048

/* The distinct numbers of the CPUs or nodes along one side, in rising order. */
struct side {
    double *ids;
    size_t count;
    struct label *labels;
};

static struct side side_of(const struct column *first, const struct column *second, size_t rows)
{
    struct side side = {alloc_zeroed(2 * rows, sizeof *side.ids)};
    size_t count = 0;
    for (size_t i = 0; i < rows; i++)
        if (isfinite(first->values[i]) && isfinite(second->values[i])) {
            side.ids[count++] = first->values[i];
            side.ids[count++] = second->values[i];
        }
    stats_sort(side.ids, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || side.ids[i] != side.ids[side.count - 1])
            side.ids[side.count++] = side.ids[i];
    side.labels = alloc_zeroed(side.count + 1, sizeof *side.labels);
    for (size_t i = 0; i < side.count; i++)
        side.labels[i] = label_printf("%g", side.ids[i]);
    return side;
}

/* side->count for a number that is not there. */
static size_t place_on(const struct side *side, double id)
{
    size_t low = 0, high = side->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (side->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < side->count && side->ids[low] == id ? low : side->count;
}

struct matrix {
    const struct matrix_kind *kind;
    const struct column *row, *column, *value;
    size_t pairs;
    struct side rows, columns;
};

static double *cells_of(const struct matrix *matrix)
{
    size_t height = matrix->rows.count, width = matrix->columns.count;
    double *cells = alloc_zeroed(height * width, sizeof *cells);
    for (size_t i = 0; i < height * width; i++)
        cells[i] = NAN;
    for (size_t i = 0; i < matrix->pairs; i++) {
        size_t row = place_on(&matrix->rows, matrix->row->values[i]);
        size_t column = place_on(&matrix->columns, matrix->column->values[i]);
        if (row == height || column == width)
            continue;
        cells[row * width + column] = matrix->value->values[i];
        if (matrix->kind->symmetric)
            cells[column * width + row] = matrix->value->values[i];
    }
    return cells;
}

/* Where pairs have results of their own, the warnings are on those. */
static void close_figure(struct page *page, struct entry *entry, const struct matrix_kind *kind)
{
    struct entries behind = {0};
    entries_add_role(&behind, entry, "measurement");
    size_t kept = 0;
    for (size_t i = 0; i < behind.count; i++)
        if (numbers_find(&behind.items[i].result->metrics, kind->value))
            behind.items[kept++] = behind.items[i];
    behind.count = kept;
    figure_close(page, kept ? behind : only(entry));
    free(behind.items);
}

static void print_figure(struct page *page, struct entry *entry, const struct matrix *matrix)
{
    const struct matrix_kind *kind = matrix->kind;
    size_t rows = matrix->rows.count, columns = matrix->columns.count;
    figure_open(page, columns <= 4 ? FIGURE_THIRD : FIGURE_HALF, kind->title, entry->run->label,
                kind->caption);
    if (rows > MAX_SIDE || columns > MAX_SIDE) {
        page_element(page, "p", "caution", "Not drawn: it has more than %d rows or columns.",
                     MAX_SIDE);
    } else {
        double *cells = cells_of(matrix);
        chart_heat_print(page->out, &(struct chart_heat){
                                        kind->row_title, kind->column_title, matrix->value->unit,
                                        matrix->rows.labels, matrix->columns.labels, rows, columns,
                                        cells, is_modelled(matrix->value->source)});
        free(cells);
    }
    close_figure(page, entry, kind);
}

/* Whether the result has such a matrix; it is printed if there is room. */
static bool print_matrix(struct page *page, struct entry *entry, const struct matrix_kind *kind,
                         bool room)
{
    const struct series *series = series_find(&entry->result->series, "matrix");
    if (!series || series->row_count == 0)
        return false;
    struct matrix matrix = {kind, series_column(series, kind->row),
                            series_column(series, kind->column), series_column(series, kind->value),
                            series->row_count};
    if (!matrix.row || !matrix.column || !matrix.value)
        return false;
    matrix.rows = side_of(matrix.row, kind->symmetric ? matrix.column : matrix.row, matrix.pairs);
    matrix.columns =
        side_of(matrix.column, kind->symmetric ? matrix.row : matrix.column, matrix.pairs);
    bool drawn = matrix.rows.count > 0 && matrix.columns.count > 0;
    if (drawn && room)
        print_figure(page, entry, &matrix);
    free(matrix.rows.ids);
    free(matrix.rows.labels);
    free(matrix.columns.ids);
    free(matrix.columns.labels);
    return drawn;
}

void view_matrices(struct page *page, struct entries all, const struct matrix_kind *kinds)
{
    size_t shown = 0;
    for (size_t k = 0; kinds && kinds[k].title; k++)
        for (size_t i = 0; i < all.count; i++)
            if (run_is_detailed(all.items[i].run))
                shown +=
                    print_matrix(page, &all.items[i], &kinds[k], shown < MAX_FIGURES_OF_A_KIND);
    page_note_overflow(page, shown);
}
