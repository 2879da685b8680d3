#include "process/intervals.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/clock.h"

enum {
    END,
    LENGTH,
    FIRST_COUNTER
};

void intervals_start(struct intervals *intervals, struct result *result, uint64_t now_ns)
{
    intervals->result = result;
    intervals->series = series_add(&result->series, "counters");
    series_add_column(intervals->series, "time_s", "s", SOURCE_MEASURED);
    series_add_column(intervals->series, "interval_s", "s", SOURCE_MEASURED);
    intervals->start_ns = intervals->last_ns = now_ns;
    intervals->due_ns = now_ns + intervals->length_ns;
    fields_set_real(result->params, "interval_s", (double)intervals->length_ns / NS_PER_S);
}

void intervals_add(struct intervals *intervals, const struct numbers *counters, uint64_t now_ns)
{
    struct series *series = intervals->series;
    for (size_t i = 0; i < counters->count; i++) {
        const struct number *number = counters->items[i];
        if (number_available(number) && !series_column(series, number->name))
            series_add_column(series, number->name, number->unit, number->source);
    }
    double *row = alloc_zeroed(series->column_count, sizeof(*row));
    row[END] = (double)(now_ns - intervals->start_ns) / NS_PER_S;
    row[LENGTH] = (double)(now_ns - intervals->last_ns) / NS_PER_S;
    for (size_t i = FIRST_COUNTER; i < series->column_count; i++) {
        struct column *column = &series->columns[i];
        const struct number *number = numbers_find(counters, column->name);
        row[i] = number_available(number) ? number->value : NAN;
        if (number_available(number) && number->source == SOURCE_ESTIMATED)
            column->source = SOURCE_ESTIMATED;
    }
    series_add_row(series, row);
    free(row);

    intervals->last_ns = now_ns;
    while (intervals->due_ns <= now_ns)
        intervals->due_ns += intervals->length_ns;
    if (intervals->show)
        intervals->show(intervals->result, series, intervals->context);
}
