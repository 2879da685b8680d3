/* The pieces that several kinds of chart share. */
#ifndef MB_REPORT_CHART_PARTS_H
#define MB_REPORT_CHART_PARTS_H

#include "report/chart/chart.h"

/* An axis fitted to its data: where a value lies on it, and its ticks. */
#define SCALE_MAX_TICKS 12

struct scale {
    const struct chart_axis *axis;
    double low, high; /* low is above high until a value is included */
    struct chart_tick ticks[SCALE_MAX_TICKS];
    size_t tick_count;
};

enum scale_ends {
    SCALE_TIGHT, /* the axis ends with the data */
    SCALE_ROUND  /* it ends on ticks, and a linear one includes 0 */
};

/* Has the value a place on such an axis? */
bool scale_can_show(const struct chart_axis *axis, double value);

struct scale scale_start(const struct chart_axis *axis);
void scale_include(struct scale *scale, double value);
void scale_finish(struct scale *scale, enum scale_ends ends);
/* From 0 at the low end to 100 at the high one; a value beyond an end lies on it. */
double scale_percent(const struct scale *scale, double value);

/* <tag class="style">text</tag>; nothing for a NULL text. */
void chart_element(FILE *out, const char *tag, const char *style, const char *text);
/* The style sheet's widths, each with the least width of a plot there. */
#define CHART_WIDTHS 3
extern const struct chart_width {
    const char *hiding_class;
    double characters;
} chart_widths[CHART_WIDTHS];
/* Classes that hide a text at those widths at which `percent` of a plot is too little for it. */
struct label chart_hiding_classes(double percent, size_t characters);
/* The labels under an x axis that takes `share` of a plot's width: as many as fit. */
void chart_x_labels(FILE *out, const struct scale *scale, double share);

/* Gives each label a colour, in the order in which they come. All zeros is empty. */
struct palette {
    const char *labels[CHART_COLOURS - 1]; /* the last colour is the grey of all the others */
    unsigned count;
    bool overflowed;
};
/* The class of a label's colour. NULL is grey. */
struct label palette_class(struct palette *palette, const char *label);
/* Its legend. */
void palette_print(FILE *out, const struct palette *palette);

#endif
