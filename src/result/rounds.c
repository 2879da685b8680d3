#include "result/rounds.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "result/quantity.h"

/* A key of a result's `extra` until rounds_finish: in how many rounds each warning came. */
#define WARNING_COUNTS "warning_rounds"
/* Well inside the ±10% at which an interval counts as wide, since later rounds can only widen it.
 */
#define AGREED_SPREAD 0.04

static void merge_number(struct number *kept, const struct number *number, bool first_merge)
{
    /* A low percentile needs every sample: the median of the rounds would take in the noise that
     * the percentile is there to leave out. */
    if (kept->aggregate == AGGREGATE_P10) {
        for (size_t i = 0; i < number->sample_count; i++)
            number_add_sample(kept, number->samples[i], 0);
    } else {
        if (first_merge || !kept->sample_count) {
            kept->sample_count = 0;
            number_add_sample(kept, kept->value, 0);
        }
        number_add_sample(kept, number->value, 0);
        if (kept->aggregate == AGGREGATE_POOLED)
            kept->aggregate = AGGREGATE_MEDIAN;
    }
    if (kept->aggregate == AGGREGATE_SUM)
        kept->ops += number->ops;
    if (number->source == SOURCE_ESTIMATED && kept->source != SOURCE_ESTIMATED)
        number_set_estimated(kept, "%s", number->method ? number->method : "in some rounds");
    number_summarise(kept);
}

static void merge_numbers(struct numbers *into, const struct numbers *from, bool first_merge)
{
    for (size_t i = 0; i < from->count; i++) {
        const struct number *number = from->items[i];
        struct number *kept = numbers_find(into, number->name);
        if (number_available(kept) && number_available(number)) {
            merge_number(kept, number, first_merge);
        } else if (!number_available(kept)) {
            kept = numbers_copy(into, number);
            if (kept->aggregate != AGGREGATE_P10) {
                kept->sample_count = 0;
                kept->has_interval = false;
            }
        }
    }
}

static void merge_parts(struct parts *into, const struct parts *from, bool first_merge)
{
    for (size_t i = 0; i < from->count && into->count == from->count; i++) {
        merge_numbers(&into->items[i]->metrics, &from->items[i]->metrics, first_merge);
        merge_numbers(&into->items[i]->counters, &from->items[i]->counters, first_merge);
    }
}

/* Each cell becomes the mean of its rounds. */
static void merge_series(struct series *into, const struct series *from, uint64_t rounds)
{
    for (size_t c = 0; c < into->column_count; c++) {
        double *values = into->columns[c].values;
        for (size_t row = 0; row < into->row_count && row < from->row_count; row++)
            if (!isnan(from->columns[c].values[row]))
                values[row] += (from->columns[c].values[row] - values[row]) / (double)rounds;
    }
}

/* The first column holds the buckets, in rising order, and the second their counts. */
static void merge_histogram(struct series *into, const struct series *from)
{
    for (size_t row = 0, at = 0; row < from->row_count; row++) {
        double bucket = from->columns[0].values[row];
        while (at < into->row_count && into->columns[0].values[at] < bucket)
            at++;
        if (at == into->row_count || into->columns[0].values[at] != bucket) {
            const double empty[] = {bucket, 0};
            series_add_row(into, empty);
            for (size_t c = 0; c < COUNT_OF(empty); c++) {
                double *cell = into->columns[c].values + at;
                memmove(cell + 1, cell, (into->row_count - 1 - at) * sizeof *cell);
                *cell = empty[c];
            }
        }
        into->columns[1].values[at] += from->columns[1].values[row];
    }
}

static void merge_tables(struct result *into, const struct result *from, uint64_t rounds)
{
    for (size_t i = 0; i < into->series.count; i++) {
        const struct series *series = series_find(&from->series, into->series.items[i]->name);
        if (series && series->column_count == into->series.items[i]->column_count)
            merge_series(into->series.items[i], series, rounds);
    }
    for (size_t i = 0; i < into->histograms.count; i++) {
        struct series *kept = into->histograms.items[i];
        const struct series *histogram = series_find(&from->histograms, kept->name);
        if (histogram && histogram->column_count == 2 && kept->column_count == 2)
            merge_histogram(kept, histogram);
    }
}

static void count_warnings(struct result *into, const struct result *from)
{
    if (!json_object_get(into->extra, WARNING_COUNTS))
        fields_set(into->extra, WARNING_COUNTS, json_object());
    json_t *counts = json_object_get(into->extra, WARNING_COUNTS);
    for (size_t i = 0; i < from->warning_count; i++) {
        const char *code = from->warnings[i].code;
        fields_set_count(counts, code, fields_count(counts, code, 0) + 1);
    }
}

static void merge_result(struct result *into, const struct result *from)
{
    uint64_t rounds = fields_count(into->params, "rounds", 1) + 1;
    bool first_merge = rounds == 2;
    fields_set_count(into->params, "rounds", rounds);
    merge_numbers(&into->metrics, &from->metrics, first_merge);
    merge_numbers(&into->counters, &from->counters, first_merge);
    merge_parts(&into->phases, &from->phases, first_merge);
    merge_parts(&into->threads, &from->threads, first_merge);
    merge_tables(into, from, rounds);
    if (first_merge)
        count_warnings(into, into);
    count_warnings(into, from);
    result_inherit_warnings(into, from);
    if (result_ok(into) && !result_ok(from))
        json_object_update(into->check, from->check);
}

/* A new point of a curve goes to its place along the curve; any other result goes last. */
static void insert(struct document *document, struct result *result)
{
    const char *sweep = fields_text(result->axis, "sweep", NULL);
    size_t at = document->result_count;
    for (size_t i = 0; sweep && i < document->result_count; i++) {
        const json_t *axis = document->results[i]->axis;
        if (strcmp(fields_text(axis, "sweep", ""), sweep) != 0)
            continue;
        bool follows = fields_real(axis, "value", 0) <= fields_real(result->axis, "value", 0);
        at = i + follows;
        if (!follows)
            break;
    }
    document_append(document, result);
    for (size_t i = document->result_count - 1; i > at; i--)
        document->results[i] = document->results[i - 1];
    document->results[at] = result;
}

void rounds_merge(struct document *merged, struct document *round)
{
    bool first = merged->result_count == 0;
    for (size_t i = 0; i < round->result_count; i++) {
        struct result *result = round->results[i], *kept = document_find(merged, result->name);
        if (kept) {
            /* A round that was cut short adds nothing to whole ones, unless it found a fault. */
            if (!result->partial || !result_ok(result))
                merge_result(kept, result);
            result_free(result);
        } else if (first) {
            document_append(merged, result);
        } else {
            insert(merged, result);
        }
    }
    round->result_count = 0;
}

bool rounds_agree(const struct number *number)
{
    if (!number_available(number) || number->sample_count < ROUNDS_FIRST)
        return false;
    struct quantity range = quantity_of_number(NULL, number);
    return (range.high - range.low) / 2 <= AGREED_SPREAD * fabs(range.value);
}

bool rounds_mostly_agree(const struct document *merged, unsigned rounds)
{
    size_t figures = 0, agreed = 0;
    for (size_t i = 0; i < merged->result_count; i++) {
        const struct result *result = merged->results[i];
        for (size_t k = 0; k < result->metrics.count; k++)
            if (result->metrics.items[k]->main &&
                fields_count(result->params, "rounds", 1) == rounds) {
                figures++;
                agreed += rounds_agree(result->metrics.items[k]);
            }
    }
    return figures > 0 && 10 * agreed >= 9 * figures;
}

/* These describe a moment, not the machine or the measurement. */
static bool is_passing(const char *code)
{
    static const char *const codes[] = {"steal_time", "throttled",  "preempted", "migrations",
                                        "other_io",   "not_steady", "cpu_bound"};
    for (size_t i = 0; i < COUNT_OF(codes); i++)
        if (!strcmp(code, codes[i]))
            return true;
    return false;
}

/* A disturbance in under a third of the rounds cannot carry their median far, and what it did to
 * those rounds is in the interval. */
static void settle_warnings(struct result *result, const json_t *counts)
{
    uint64_t rounds = fields_count(result->params, "rounds", 1);
    size_t kept = 0;
    for (size_t i = 0; i < result->warning_count; i++) {
        struct warning warning = result->warnings[i];
        bool rare = is_passing(warning.code) && 3 * fields_count(counts, warning.code, 0) < rounds;
        if (rare || !strcmp(warning.code, "wide_interval")) {
            free(warning.code);
            free(warning.message);
        } else {
            result->warnings[kept++] = warning;
        }
    }
    result->warning_count = kept;
    for (size_t i = 0; i < result->metrics.count; i++)
        if (result->metrics.items[i]->main)
            result_warn_if_wide(result, result->metrics.items[i]);
}

void rounds_finish(struct document *merged)
{
    for (size_t i = 0; i < merged->result_count; i++) {
        struct result *result = merged->results[i];
        const json_t *counts = json_object_get(result->extra, WARNING_COUNTS);
        if (counts)
            settle_warnings(result, counts);
        json_object_del(result->extra, WARNING_COUNTS);
    }
}
