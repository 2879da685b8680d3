// expect: memory_latency sum_column
// Walks a large matrix by columns, far apart, so that each element is another miss.
#include "memory.h"

enum {
    COLUMNS = 1031,
    ROWS = 32000
};

APART int64_t sum_column(const int64_t *matrix, size_t column)
{
    int64_t sum = 0;
    for (size_t row = 0; row < ROWS; row++)
        sum += matrix[row * COLUMNS + column];
    return sum;
}

int main(void)
{
    int64_t *matrix = filled(sizeof(*matrix) * ROWS * COLUMNS, 0);
    size_t column = 0;
    for (begin_work(); has_time(); column = (column + 67) % COLUMNS)
        KEEP(sum_column(matrix, column));
}
