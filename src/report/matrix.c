#include "report/matrix.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/stats.h"

static struct matrix_side side_of(const double *first, const double *second, size_t length)
{
    struct matrix_side side = {alloc_zeroed(2 * length + 1, sizeof *side.ids)};
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        if (isfinite(first[i]) && isfinite(second[i])) {
            side.ids[count++] = first[i];
            side.ids[count++] = second[i];
        }
    stats_sort(side.ids, count);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || side.ids[i] != side.ids[side.count - 1])
            side.ids[side.count++] = side.ids[i];
    return side;
}

static int by_id(const void *a, const void *b)
{
    return *(const double *)a == *(const double *)b  ? 0
           : *(const double *)a < *(const double *)b ? -1
                                                     : 1;
}

static void add_value(struct matrix *matrix, unsigned *counts, double row, double column,
                      double value)
{
    const double *y = bsearch(&row, matrix->rows.ids, matrix->rows.count, sizeof row, by_id);
    const double *x =
        bsearch(&column, matrix->columns.ids, matrix->columns.count, sizeof column, by_id);
    if (x && y) {
        size_t cell = (size_t)(y - matrix->rows.ids) * matrix->columns.count +
                      (size_t)(x - matrix->columns.ids);
        matrix->cells[cell] += value;
        counts[cell]++;
    }
}

struct matrix matrix_of(const struct result *result, const char *row, const char *column,
                        const char *value, bool symmetric, size_t longest_side)
{
    const struct series *series = series_find(&result->series, "matrix");
    if (!series || !series_column(series, row) || !series_column(series, column) ||
        !series_column(series, value))
        return (struct matrix){0};
    const double *ys = series_column(series, row)->values,
                 *xs = series_column(series, column)->values;
    struct matrix matrix = {side_of(ys, symmetric ? xs : ys, series->row_count),
                            side_of(xs, symmetric ? ys : xs, series->row_count),
                            series_column(series, value)};
    size_t size = matrix.rows.count * matrix.columns.count;
    if (size == 0 || matrix.rows.count > longest_side || matrix.columns.count > longest_side)
        return matrix;
    matrix.cells = alloc_zeroed(size, sizeof *matrix.cells);
    unsigned *counts = alloc_zeroed(size, sizeof *counts);
    for (size_t i = 0; i < series->row_count; i++) {
        add_value(&matrix, counts, ys[i], xs[i], matrix.values->values[i]);
        if (symmetric && xs[i] != ys[i])
            add_value(&matrix, counts, xs[i], ys[i], matrix.values->values[i]);
    }
    for (size_t i = 0; i < size; i++)
        matrix.cells[i] = counts[i] ? matrix.cells[i] / counts[i] : NAN;
    free(counts);
    return matrix;
}

void matrix_free(struct matrix *matrix)
{
    free(matrix->rows.ids);
    free(matrix->columns.ids);
    free(matrix->cells);
}
