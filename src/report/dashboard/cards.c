/* The rows of a sample, and the two forms in which cards reach a page: whole, or as an update. */
#include "report/dashboard/cards.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "report/chart/chart.h"
#include "report/escape.h"
#include "result/fields.h"

#define NS_PER_MS 1000000
/* A busy machine delays a sample by this much, however short the interval. */
#define USUAL_DELAY_S 0.25

json_t *row_add(json_t *rows, const char *key)
{
    json_t *row = json_pack("[[][]]");
    char *valid = text_valid_utf8(key);
    json_object_set_new(rows, valid, row);
    free(valid);
    return row;
}

static struct label shown_value(double value, const char *unit)
{
    if (isnan(value))
        return label_printf("–");
    if (strcmp(unit, "ratio") == 0)
        return label_printf("%.2f", value);
    return strcmp(unit, "percent") == 0 ? label_printf("%.0f%%", value) : format_value(value, unit);
}

void row_add_figure(json_t *row, double value, const char *unit)
{
    json_array_append_new(json_array_get(row, 0), json_text(shown_value(value, unit).s));
}

void row_add_value(json_t *row, double value)
{
    json_array_append_new(json_array_get(row, 1), json_figure(round(value * 10) / 10));
}

const json_t *row_open(const struct drawing *drawing, const char *key)
{
    char *valid = text_valid_utf8(key);
    const json_t *row = json_object_get(drawing->rows, valid);
    fputs(" data-row=\"", drawing->out);
    escape_xml(drawing->out, valid);
    fputc('"', drawing->out);
    free(valid);
    return row;
}

const char *row_figure(const json_t *row, size_t index)
{
    const char *text = json_string_value(json_array_get(json_array_get(row, 0), index));
    return text ? text : "–";
}

double row_value(const json_t *row, size_t index)
{
    return json_number_value(json_array_get(json_array_get(row, 1), index));
}

bool span_is_late(const struct dashboard *dashboard, const struct usage *span)
{
    return span->seconds > 2 * dashboard->sampling->interval_s + USUAL_DELAY_S;
}

static json_t *rows_of(const struct dashboard *dashboard, const struct usage *span)
{
    json_t *rows = json_object();
    charts_add_rows(rows, dashboard, span);
    devices_add_rows(rows, dashboard, span);
    return rows;
}

static void print_wait(FILE *out, const struct dashboard *dashboard)
{
    double passed_s = (double)(clock_ns() - dashboard->started_ns) / NS_PER_S;
    double left_s = dashboard->sampling->delay_s + dashboard->sampling->interval_s - passed_s;
    fprintf(out,
            "<p class=\"nothing\">A rate takes two samples, so the first figures come in about "
            "%s.</p>\n",
            chart_duration(fmax(1, ceil(left_s))).s);
}

static void print_cards(const struct drawing *drawing)
{
    if (drawing->dashboard->history->count == 0) {
        print_wait(drawing->out, drawing->dashboard);
        return;
    }
    charts_print(drawing);
    devices_print_cpus(drawing, SUBSYSTEM_INTERRUPTS);
    devices_print_tables(drawing);
}

void dashboard_cards(FILE *out, const struct dashboard *dashboard)
{
    const struct history *history = dashboard->history;
    json_t *rows = history->count ? rows_of(dashboard, &history->spans[history->count - 1]) : NULL;
    print_cards(&(struct drawing){out, dashboard, rows});
    json_decref(rows);
}

static void add_frame(json_t *update, const struct dashboard *dashboard, uint64_t known_id)
{
    char *frame;
    size_t size;
    FILE *out = open_memstream(&frame, &size);
    if (!out)
        return;
    print_cards(&(struct drawing){out, dashboard});
    fclose(out);
    uint64_t id = crc32_z(0, (const Bytef *)frame, size);
    fields_set_count(update, "frame_id", id);
    if (id != known_id)
        fields_set_text(update, "frame", frame);
    free(frame);
}

static json_t *sample_of(const struct dashboard *dashboard, const struct usage *span)
{
    json_t *sample = json_object();
    fields_set_count(sample, "elapsed_ms", (uint64_t)(span->elapsed_ns / NS_PER_MS));
    fields_set_count(sample, "unix_ms", (uint64_t)(span->unix_ns / NS_PER_MS));
    if (span_is_late(dashboard, span))
        fields_set_text(sample, "late", chart_duration(span->seconds).s);
    fields_set(sample, "rows", rows_of(dashboard, span));
    return sample;
}

char *dashboard_update(const struct dashboard *dashboard, uint64_t after_ms, uint64_t frame_id)
{
    const struct history *history = dashboard->history;
    json_t *update = json_object(), *samples = json_array();
    fields_set_textf(update, "server", "%" PRIx64, dashboard->started_ns);
    add_frame(update, dashboard, frame_id);
    for (size_t i = 0; i < history->count; i++)
        if ((uint64_t)(history->spans[i].elapsed_ns / NS_PER_MS) > after_ms)
            json_array_append_new(samples, sample_of(dashboard, &history->spans[i]));
    fields_set(update, "samples", samples);
    char *text = json_dumps(update, JSON_COMPACT | JSON_REAL_PRECISION(6));
    json_decref(update);
    return text;
}
