/* The dashboard's cards. Each figure on them belongs to a row of a sample, such as "memory" or
 * "disk/sda". An element names its row in data-row, and holds that row's figures in order. */
#ifndef MB_REPORT_DASHBOARD_CARDS_H
#define MB_REPORT_DASHBOARD_CARDS_H

#include "base/units.h"
#include "report/dashboard/dashboard.h"

struct drawing {
    FILE *out;
    const struct dashboard *dashboard;
    const json_t *rows; /* of the newest sample; NULL draws only the frame */
};

/* Rows have the form that dashboard_update describes. `row` may be NULL where it is read. */
json_t *row_add(json_t *rows, const char *key);
void row_add_figure(json_t *row, double value, const char *unit);
void row_add_value(json_t *row, double value);
/* Prints the attribute data-row, and finds that row. */
const json_t *row_open(const struct drawing *drawing, const char *key);
const char *row_figure(const json_t *row, size_t index);
double row_value(const json_t *row, size_t index);

/* An interval that lasted far too long, as when the server was suspended. Nobody knows when its
 * activity took place, so the lines leave a gap for it. */
bool span_is_late(const struct dashboard *dashboard, const struct usage *span);

/* Each file adds its rows of one span, and prints its cards. */
void charts_add_rows(json_t *rows, const struct dashboard *dashboard, const struct usage *span);
void charts_print(const struct drawing *drawing);
void devices_add_rows(json_t *rows, const struct dashboard *dashboard, const struct usage *span);
void devices_print_cpus(const struct drawing *drawing, enum subsystem subsystem);
void devices_print_tables(const struct drawing *drawing);

#endif
