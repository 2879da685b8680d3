/* The text view of a long run: a line of bars over time for each figure. */
#include "probes/survey/view.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stats.h"
#include "report/chart/chart.h"
#include "report/text_chart.h"

#define BAR_COUNT 48

static const struct series *timeline_of(const struct result *result)
{
    const struct series *timeline = series_find(&result->series, "timeline");
    return series_column(timeline, "rate") && timeline->row_count ? timeline : NULL;
}

/* Each bar is the median of the rows in its stretch of time. A row holds until its own time. */
static char *bars_over_time(const struct series *timeline, double end_s)
{
    const double *times = timeline->columns[0].values;
    const double *rates = series_column(timeline, "rate")->values;
    double heights[BAR_COUNT];
    size_t count = 0;
    for (size_t first = 0, last = 0; count < BAR_COUNT; count++) {
        double from = end_s * (double)count / BAR_COUNT, to = from + end_s / BAR_COUNT;
        while (first + 1 < timeline->row_count && times[first] <= from)
            first++;
        while (last + 1 < timeline->row_count && (last < first || times[last + 1] <= to))
            last++;
        if (!(times[first] > from))
            break;
        heights[count] = stats_median(rates + first, last - first + 1);
    }
    return text_sparkline(heights, count);
}

size_t text_view_long_run(const struct terminal *terminal, struct result_run run)
{
    double end_s = 0;
    for (size_t i = 0; i < run.count; i++) {
        const struct series *timeline = timeline_of(run.results[i]);
        if (!timeline)
            return 0;
        end_s = fmax(end_s, timeline->columns[0].values[timeline->row_count - 1]);
    }
    struct table table = {"ll"};
    struct label start = chart_duration(0);
    table_cell(&table, "OVER TIME");
    table_cell(&table, "%s%*s", start.s, BAR_COUNT - (int)strlen(start.s), chart_duration(end_s).s);
    for (size_t i = 0; i < run.count; i++) {
        char *bars = bars_over_time(timeline_of(run.results[i]), end_s);
        table_cells(&table, fields_text(run.results[i]->extra, "label", run.results[i]->name), bars,
                    NULL);
        free(bars);
    }
    table_print(terminal, &table);
    return run.count;
}
