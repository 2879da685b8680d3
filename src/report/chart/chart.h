/* Charts for pages, as SVG inside a little HTML. They need no script and no style attribute.
 * Positions are percentages, so a chart fills any width while its text keeps its size. All text is
 * escaped here, and a value that is not finite is a gap. */
#ifndef MB_REPORT_CHART_CHART_H
#define MB_REPORT_CHART_CHART_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

#include "base/units.h"

/* The style sheet that charts need, for light, dark and print. It also gives the page the colours
 * --paper, --card, --ink, --faint, --rule, --accent and --alert. */
extern const char chart_css[];

/* Colours are numbered from 0. After this many they repeat, and lines get shapes to tell them
 * apart. */
#define CHART_COLOURS 8

/* A length of time as a clock counts it: "90 s", "15 min", "1 h 30 min". */
struct label chart_duration(double seconds);

struct chart_tick {
    double value;
    struct label label;
};

struct chart_axis {
    const char *title;
    const char *unit; /* a result's unit; the ticks are labelled in it */
    bool log;
    /* The range covers the data, and these two if they differ. A linear y axis includes 0. */
    double low, high;
    /* Optional: these ticks, in rising order, instead of round numbers. */
    const struct chart_tick *ticks;
    size_t tick_count;
};

struct chart_point {
    double x, y;
    double low, high; /* the 95% interval of y, if they differ */
    const char *name; /* optional: stands for x in the tooltip */
    bool disturbed;   /* always drawn, hollow and in the colour of warnings */
};

struct chart_line {
    char *label;
    unsigned colour;
    bool estimated;   /* dashed, with hollow points */
    bool unmarked;    /* its points are steps along a curve, not measurements */
    bool every_point; /* its points are drawn even if there are hundreds */
    struct chart_point *points;
    size_t count;
};

/* A labelled stretch of the x axis, behind the lines. */
struct chart_band {
    char *label, *detail;
    double from, to;
};

/* A ringed point with a label; without a y, an upright line. */
struct chart_note {
    char *label;
    double x, y;
    unsigned colour; /* of the ring */
};

/* Lines over two axes. All zeros is empty; it copies the labels of lines, bands and notes. */
struct chart_plot {
    struct chart_axis x, y;
    bool low_profile; /* half as tall, for a stack of timelines */
    const char *name; /* for a screen reader; by default, the titles of the axes */
    struct chart_line **lines;
    struct chart_band *bands;
    struct chart_note *notes;
    size_t line_count, band_count, note_count;
};

struct chart_line *chart_add_line(struct chart_plot *plot, const char *label, unsigned colour);
/* Points are joined in the order given. */
void chart_add_point(struct chart_line *line, struct chart_point point);
void chart_add_band(struct chart_plot *plot, double from, double to, const char *label,
                    const char *detail);
/* The ring has the colour of the line that was added last. */
void chart_add_note(struct chart_plot *plot, double x, double y, const char *label);
void chart_add_edge(struct chart_plot *plot, double x, const char *label);
/* Is there a point that the axes can show? */
bool chart_plot_has_data(const struct chart_plot *plot);
/* A line of thousands of points is thinned, keeping its peaks and troughs. */
void chart_plot_print(FILE *out, const struct chart_plot *plot);
/* The value at the top of its y axis. */
double chart_plot_top(const struct chart_plot *plot);
/* Names the colours of a timeline's bands, which may be too narrow for their own labels. */
void chart_phases_key(FILE *out, const struct chart_plot *plot);
void chart_plot_free(struct chart_plot *plot);

/* A matrix of coloured cells, with their values written in where there is room. */
struct chart_heat {
    const char *row_title, *column_title, *unit;
    const struct label *row_labels, *column_labels;
    size_t rows, columns;
    const double *values; /* row by row */
    bool estimated;
};
void chart_heat_print(FILE *out, const struct chart_heat *heat);

#define CHART_BAR_SEGMENTS 8

struct chart_segment {
    const char *label; /* for the legend, which gives each label its colour; may be NULL */
    double value;
};

struct chart_bar {
    const char *label;
    struct label figure; /* written after the bar */
    bool estimated;      /* outlined, not filled */
    struct chart_segment segments[CHART_BAR_SEGMENTS];
    size_t segment_count;
};

/* Stacked horizontal bars over one axis. */
void chart_bars_print(FILE *out, const struct chart_axis *axis, const struct chart_bar *bars,
                      size_t count);

#endif
