/* One figure from run to run: its values, the runs that were disturbed, and where it changed. */
#ifndef MB_REPORT_HTML_TREND_H
#define MB_REPORT_HTML_TREND_H

#include "base/change_points.h"
#include "report/html/figures.h"

struct trend_point {
    struct entry entry;
    const struct number *number; /* NULL if it cannot stand beside the newest run's */
    /* A disturbance, or else a warning that most runs lack; or NULL. */
    const struct warning *warning;
    bool disturbed;
};

/* The runs of one machine, oldest first. A change's index is that of a point. */
struct trend_line {
    const struct machine *machine;
    struct trend_point *points;
    size_t count;
    struct change_points changes;
};

struct trend {
    struct entry newest;
    struct trend_line *lines;
    size_t line_count, change_count;
};

struct trends {
    struct trend *items;
    size_t count;
};

struct trends trends_find(const struct collection *collection);
void trends_free(struct trends *trends);

#endif
