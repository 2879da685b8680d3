/* Draws a curve as columns of block characters. */
#include "report/text_chart.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

#define ROWS 9
#define COLUMNS 65
#define LABEL_COLUMNS 10
#define EIGHTHS 8
#define LEAST_RANGE 4.0 /* a flat curve must look flat, not like its noise magnified */
#define LEAST_TICK_GAP 7

static const char *const blocks[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

static double column_of(const struct text_chart *chart, double x)
{
    double first = chart->points[0].x, last = chart->points[chart->count - 1].x;
    return fmin(fmax(log(x / first) / log(last / first), 0), 1) * (COLUMNS - 1);
}

static double y_in_column(const struct text_chart *chart, unsigned column)
{
    size_t i = 1;
    while (i + 1 < chart->count && column_of(chart, chart->points[i].x) < column)
        i++;
    struct text_chart_point left = chart->points[i - 1], right = chart->points[i];
    double from = column_of(chart, left.x), width = column_of(chart, right.x) - from;
    return width > 0 ? left.y * pow(right.y / left.y, (column - from) / width) : right.y;
}

static void print_rows(FILE *out, const struct text_chart *chart)
{
    double ys[COLUMNS], low = INFINITY, high = 0;
    for (unsigned column = 0; column < COLUMNS; column++) {
        ys[column] = y_in_column(chart, column);
        low = fmin(low, ys[column]);
        high = fmax(high, ys[column]);
    }
    /* The top of the lowest row is the lowest value, and the top of the highest the highest. */
    double row_ratio = pow(fmax(high / low, LEAST_RANGE), 1.0 / (ROWS - 1));
    for (int row = ROWS - 1; row >= 0; row--) {
        struct label label = {0};
        if (row % 2 == 0)
            label = format_value(low * pow(row_ratio, row), chart->unit);
        int padding = LABEL_COLUMNS - (int)text_width(label.s);
        fprintf(out, "%*s%s %s", padding > 0 ? padding : 0, "", label.s, row % 2 ? "│" : "┤");
        int blanks = 0;
        for (unsigned column = 0; column < COLUMNS; column++) {
            double filled = (log(ys[column] / low) / log(row_ratio) + 1 - row) * EIGHTHS;
            int eighths = (int)fmin(fmax(round(filled), 0), EIGHTHS);
            if (eighths > 0)
                fprintf(out, "%*s%s", blanks, "", blocks[eighths]);
            blanks = eighths > 0 ? 0 : blanks + 1;
        }
        fputc('\n', out);
    }
}

static void print_axis(FILE *out, const struct text_chart *chart)
{
    char labels[COLUMNS + sizeof(struct label)] = "";
    bool ticks[COLUMNS] = {0};
    int next_free = 0;
    for (unsigned power = 0; power < 62; power += 2) {
        uint64_t x = UINT64_C(1) << power;
        int column = (int)round(column_of(chart, (double)x));
        if ((double)x < chart->points[0].x || (double)x > chart->points[chart->count - 1].x ||
            column < next_free)
            continue;
        size_t used = strlen(labels);
        snprintf(labels + used, sizeof labels - used, "%*s%s", column - (int)used, "",
                 format_size_option(x).s);
        ticks[column] = true;
        next_free = column + LEAST_TICK_GAP;
    }
    fprintf(out, "%*s └", LABEL_COLUMNS, "");
    for (unsigned column = 0; column < COLUMNS; column++)
        fputs(ticks[column] ? "┬" : "─", out);
    fprintf(out, "\n%*s %s\n", LABEL_COLUMNS, "", labels);
}

static void print_bands(FILE *out, const struct text_chart *chart)
{
    int column = 0;
    fprintf(out, "%*s  ", LABEL_COLUMNS, "");
    for (size_t i = 0; i < chart->band_count; i++) {
        int end = (int)round(column_of(chart, chart->bands[i].until)) + 1;
        int dashes = end - column - (int)strlen(chart->bands[i].name) - 4;
        if (dashes < 0)
            continue;
        fputs("╰", out);
        for (int k = 0; k <= dashes; k++) {
            if (k == dashes / 2)
                fprintf(out, " %s ", chart->bands[i].name);
            else
                fputs("─", out);
        }
        fputs("╯", out);
        column = end;
    }
    fputc('\n', out);
}

void text_chart_print(const struct terminal *terminal, const struct text_chart *chart)
{
    if (chart->count < 2 || !(chart->points[0].x < chart->points[chart->count - 1].x))
        return;
    print_rows(terminal->out, chart);
    print_axis(terminal->out, chart);
    if (chart->band_count > 0)
        print_bands(terminal->out, chart);
    fputc('\n', terminal->out);
}

char *text_sparkline(const double *heights, size_t count)
{
    double highest = 0;
    for (size_t i = 0; i < count; i++)
        highest = fmax(highest, heights[i]);
    char *line = alloc_string("");
    for (size_t i = 0; i < count; i++) {
        double eighths = fmin(fmax(round(EIGHTHS * heights[i] / highest), 1), EIGHTHS);
        alloc_append(&line, "", "%s",
                     isnan(heights[i]) ? " "
                     : heights[i] > 0  ? blocks[(size_t)eighths]
                                       : "_");
    }
    return line;
}
