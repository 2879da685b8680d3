/* Three columns of a result's series "matrix" (row, column and value), laid out as a grid. */
#ifndef MB_REPORT_MATRIX_H
#define MB_REPORT_MATRIX_H

#include "result/result.h"

/* The distinct numbers along one side, such as those of CPUs, in rising order. */
struct matrix_side {
    double *ids;
    size_t count;
};

struct matrix {
    struct matrix_side rows, columns;
    const struct column *values;
    /* Row by row: the mean of the values that fall in each, or NaN. NULL if the series lacks the
     * columns, or if a side is empty or longer than `longest_side`. */
    double *cells;
};

/* A symmetric series holds each pair once. */
struct matrix matrix_of(const struct result *result, const char *row, const char *column,
                        const char *value, bool symmetric, size_t longest_side);
void matrix_free(struct matrix *matrix);

#endif
