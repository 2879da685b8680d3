/* The contents of a line chart. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "report/chart/parts.h"

struct chart_line *chart_add_line(struct chart_plot *plot, const char *label, unsigned colour)
{
    struct chart_line *line = alloc_zeroed(1, sizeof *line);
    line->label = alloc_string(label ? label : "");
    line->colour = colour;
    APPEND(plot->lines, plot->line_count, line);
    return line;
}

void chart_add_point(struct chart_line *line, struct chart_point point)
{
    APPEND(line->points, line->count, point);
}

void chart_add_band(struct chart_plot *plot, double from, double to, const char *label,
                    const char *detail)
{
    APPEND(plot->bands, plot->band_count,
           (struct chart_band){alloc_string(label ? label : ""), alloc_string(detail), from, to});
}

void chart_add_note(struct chart_plot *plot, double x, double y, const char *label)
{
    unsigned colour = plot->line_count ? plot->lines[plot->line_count - 1]->colour : 0;
    if (!isnan(y))
        APPEND(plot->notes, plot->note_count,
               (struct chart_note){alloc_string(label), x, y, colour});
}

void chart_add_edge(struct chart_plot *plot, double x, const char *label)
{
    APPEND(plot->notes, plot->note_count, (struct chart_note){alloc_string(label), x, NAN});
}

bool chart_plot_has_data(const struct chart_plot *plot)
{
    for (size_t i = 0; i < plot->line_count; i++)
        for (size_t j = 0; j < plot->lines[i]->count; j++) {
            const struct chart_point *point = &plot->lines[i]->points[j];
            if (scale_can_show(&plot->x, point->x) && scale_can_show(&plot->y, point->y))
                return true;
        }
    return false;
}

void chart_plot_free(struct chart_plot *plot)
{
    for (size_t i = 0; i < plot->line_count; i++) {
        free(plot->lines[i]->label);
        free(plot->lines[i]->points);
        free(plot->lines[i]);
    }
    for (size_t i = 0; i < plot->band_count; i++) {
        free(plot->bands[i].label);
        free(plot->bands[i].detail);
    }
    for (size_t i = 0; i < plot->note_count; i++)
        free(plot->notes[i].label);
    free(plot->lines);
    free(plot->bands);
    free(plot->notes);
    *plot = (struct chart_plot){0};
}
