/* A line chart while it is drawn: its axes, fitted to its data. */
#ifndef MB_REPORT_CHART_CANVAS_H
#define MB_REPORT_CHART_CANVAS_H

#include "report/chart/parts.h"

struct canvas {
    FILE *out;
    const struct chart_plot *plot;
    struct scale x, y;
};

static inline bool canvas_shows(const struct canvas *canvas, const struct chart_point *point)
{
    return scale_can_show(canvas->x.axis, point->x) && scale_can_show(canvas->y.axis, point->y);
}

/* Percent from the left edge. */
static inline double across(const struct canvas *canvas, double x)
{
    return scale_percent(&canvas->x, x);
}

/* Percent from the top edge. */
static inline double down(const struct canvas *canvas, double y)
{
    return 100 - scale_percent(&canvas->y, y);
}

void canvas_print_bands(const struct canvas *canvas);
void canvas_print_notes(const struct canvas *canvas);

#endif
