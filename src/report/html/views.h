/* The views of a page. Each writes what the collection has for it, which may be nothing. Any field
 * of a saved result may be missing, so a view checks what it reads. */
#ifndef MB_REPORT_HTML_VIEWS_H
#define MB_REPORT_HTML_VIEWS_H

#include "module/module.h"
#include "report/html/page.h"

typedef void page_view(struct page *page);

/* What the page is called. The caller frees it. */
char *page_title(const struct collection *collection);
page_view view_header;

page_view view_side_by_side, view_key_numbers, view_findings;
page_view view_samples;
page_view view_result_series, view_system_timelines;
page_view view_comparison, view_history;
page_view view_machines, view_all_results;

/* A chart of a module's sweeps. Every kind that matches a sweep draws it. y.title is required. */
struct curve_kind {
    const char *title, *caption;
    const char *set_kind, *parameter; /* of the sweeps that it draws; NULL for any */
    enum figure_width width;
    const char *x_metric; /* NULL for the parameter */
    struct chart_axis x;
    /* A line for each; the first that a result has gives the unit. None: its main metric. */
    const char *y_metrics[3];
    struct chart_axis y;
    /* Optional: marks what the run concluded from a curve, given the summaries of its set. */
    void (*annotate)(struct chart_plot *plot, struct entries summaries,
                     const struct curve_kind *kind, bool alone);
};

/* A heat map of three columns of the series "matrix". */
struct matrix_kind {
    const char *title, *caption;
    const char *row, *column, *value;
    const char *row_title, *column_title;
    bool symmetric; /* each pair is in the series once */
};

void view_curves(struct page *page, struct entries results, const struct curve_kind *kinds);
void view_matrices(struct page *page, struct entries all, const struct matrix_kind *kinds);
/* The sweeps that no module draws: each gets its main metric against its parameter. */
page_view view_other_curves;

#endif
