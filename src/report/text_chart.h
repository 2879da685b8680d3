/* A small chart of a curve for the terminal, logarithmic along both axes. */
#ifndef MB_REPORT_TEXT_CHART_H
#define MB_REPORT_TEXT_CHART_H

#include "report/terminal.h"

struct text_chart_point {
    double x, y;
};

/* A name under the range of x that ends at `until`. */
struct text_chart_band {
    const char *name;
    double until;
};

struct text_chart {
    const struct text_chart_point *points; /* sizes in bytes, rising; every y above 0 */
    size_t count;
    const char *unit; /* of y */
    const struct text_chart_band *bands;
    size_t band_count;
};

/* Prints nothing for fewer than two points. */
void text_chart_print(const struct terminal *terminal, const struct text_chart *chart);

/* A bar for each height, scaled to the highest; "_" for 0 and a space for NaN. The caller frees it.
 */
char *text_sparkline(const double *heights, size_t count);

#endif
