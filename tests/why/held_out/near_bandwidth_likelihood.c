// expect: compute log_likelihood
// It scans 128 MiB, but spends tens of nanoseconds of arithmetic on each value.
#include "common.h"
#include <math.h>

static double log_likelihood(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log(1 + exp(sin(values[i] + sum)));
    return sum;
}

int main(void)
{
    double *values = filled(128 * MIB, 0x3f);
    double sum = 0;
    size_t block = 0;
    for (double end = seconds_now() + 1; before(end);)
        sum += log_likelihood(values + block++ % 1024 * 16384, 16384);
    free(values);
    return sum == 0;
}
