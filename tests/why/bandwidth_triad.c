// expect: memory_bandwidth triad
// Reads two large arrays and writes a third.
#include "memory.h"

APART void triad(double *a, const double *b, const double *c, size_t count)
{
    for (size_t i = 0; i < count; i += 2)
        a[i] = b[i] + 3 * c[i];
}

int main(void)
{
    size_t bytes = LARGE / 2;
    double *a = filled(bytes, 0), *b = filled(bytes, 0), *c = filled(bytes, 0);
    for (begin_work(); has_time();)
        triad(a, b, c, bytes / sizeof(*a));
    KEEP(a);
}
