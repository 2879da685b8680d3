/* Draws a heat map. */
#include <math.h>
#include <string.h>

#include "report/chart/parts.h"
#include "report/escape.h"

#define SHADES 9
#define MAX_WRITTEN_COLUMNS 8 /* up to here a cell has room for its value */
#define MAX_TOOLTIP_CELLS 1024
#define MAX_LABELS 8
/* The darkest shade is at least this many times the lightest, so that noise in a uniform matrix
 * does not look like structure. */
#define LEAST_RANGE 1.5

struct range {
    double low, high;
};

static struct range range_of(const struct chart_heat *heat)
{
    struct range range = {INFINITY, -INFINITY};
    for (size_t i = 0; i < heat->rows * heat->columns; i++)
        if (isfinite(heat->values[i])) {
            range.low = fmin(range.low, heat->values[i]);
            range.high = fmax(range.high, heat->values[i]);
        }
    range.high = fmax(range.high, range.low * LEAST_RANGE);
    return range;
}

/* -1 for a gap. */
static int shade_of(struct range range, double value)
{
    if (!isfinite(value))
        return -1;
    double share = (value - range.low) / (range.high - range.low);
    return share > 0 ? (int)fmin(share * SHADES, SHADES - 1) : 0;
}

static bool is_written_out(const struct chart_heat *heat)
{
    return heat->columns <= MAX_WRITTEN_COLUMNS && heat->rows <= 2 * MAX_WRITTEN_COLUMNS;
}

static void print_cell(FILE *out, const struct chart_heat *heat, struct range range, size_t row,
                       size_t column)
{
    double value = heat->values[row * heat->columns + column];
    int shade = shade_of(range, value);
    if (shade < 0)
        return;
    double width = 100.0 / (double)heat->columns, height = 100.0 / (double)heat->rows;
    double x = (double)column * width, y = (double)row * height;
    struct label figure = format_value(value, heat->unit);
    fprintf(out,
            "<rect class=\"cell h%d\" x=\"%.2f%%\" y=\"%.2f%%\" width=\"%.2f%%\" "
            "height=\"%.2f%%\"><title>",
            shade, x, y, width, height);
    escape_xml(out, heat->row_labels[row].s);
    fputs(" to ", out);
    escape_xml(out, heat->column_labels[column].s);
    fputs(": ", out);
    escape_xml(out, figure.s);
    fputs("</title></rect>", out);
    if (!is_written_out(heat))
        return;
    /* The unit goes on a line of its own, to fit a phone. */
    char *unit = strchrnul(figure.s, ' ');
    if (*unit)
        *unit++ = '\0';
    const char *texts[] = {figure.s, unit};
    for (int i = 0; i < 2; i++) {
        fprintf(out, "<text class=\"%s on-%s\" x=\"%.2f%%\" y=\"%.2f%%\" dy=\"%d\">%s",
                i ? "unit" : "figure", shade > SHADES / 2 ? "strong" : "weak", x + width / 2,
                y + height / 2, i ? 11 : -1, heat->estimated && !i ? "~" : "");
        escape_xml(out, texts[i]);
        fputs("</text>", out);
    }
}

/* One path for each shade, with a row's neighbours of one shade joined: an element for each pair of
 * a thousand CPUs would make a page too heavy to open. */
static void print_runs(FILE *out, const struct chart_heat *heat, struct range range)
{
    fprintf(out, "<svg viewBox=\"0 0 %zu %zu\" preserveAspectRatio=\"none\">", heat->columns,
            heat->rows);
    for (int shade = 0; shade < SHADES; shade++) {
        fprintf(out, "<path class=\"cells h%d\" d=\"", shade);
        for (size_t row = 0; row < heat->rows; row++) {
            const double *values = &heat->values[row * heat->columns];
            for (size_t column = 0; column < heat->columns; column++) {
                size_t start = column;
                while (column < heat->columns && shade_of(range, values[column]) == shade)
                    column++;
                if (column > start)
                    fprintf(out, "M%zu %zuh%zuv1H%zuz", start, row, column - start, start);
            }
        }
        fputs("\"/>", out);
    }
    fputs("</svg>", out);
}

static void print_labels(FILE *out, const struct label *labels, size_t count, bool of_rows)
{
    size_t stride = 1;
    while (stride * MAX_LABELS < count)
        stride *= 2;
    for (size_t i = 0; i < count; i += stride) {
        fprintf(out,
                of_rows ? "<text class=\"y-tick\" x=\"-8\" y=\"%.2f%%\" dy=\"4\">"
                        : "<text class=\"x-tick\" x=\"%.2f%%\" y=\"100%%\" dy=\"17\">",
                100 * ((double)i + 0.5) / (double)count);
        escape_xml(out, labels[i].s);
        fputs("</text>", out);
    }
}

static void print_key(FILE *out, const struct chart_heat *heat, struct range range)
{
    if (range.low > range.high || is_written_out(heat))
        return;
    fputs("<div class=\"shades\">", out);
    chart_element(out, "span", "end", format_value(range.low, heat->unit).s);
    for (int shade = 0; shade < SHADES; shade++)
        fprintf(out, "<i class=\"h%d\"></i>", shade);
    chart_element(out, "span", "end", format_value(range.high, heat->unit).s);
    fputs(heat->estimated ? "<em>(estimated)</em></div>" : "</div>", out);
}

void chart_heat_print(FILE *out, const struct chart_heat *heat)
{
    struct range range = range_of(heat);
    fprintf(out, "<div class=\"chart heat%s\">", heat->rows <= 4 ? " low" : "");
    chart_element(out, "div", "y-title", heat->row_title);
    fputs("<div class=\"frame\"><svg role=\"img\" aria-label=\"Heat map of ", out);
    escape_xml(out, heat->row_title);
    fputs(" by ", out);
    escape_xml(out, heat->column_title);
    fputs("\"><rect class=\"blank\" width=\"100%\" height=\"100%\"/>", out);
    if (heat->rows * heat->columns > MAX_TOOLTIP_CELLS)
        print_runs(out, heat, range);
    else
        for (size_t i = 0; i < heat->rows * heat->columns; i++)
            print_cell(out, heat, range, i / heat->columns, i % heat->columns);
    print_labels(out, heat->row_labels, heat->rows, true);
    print_labels(out, heat->column_labels, heat->columns, false);
    fputs("</svg></div>", out);
    chart_element(out, "div", "x-title", heat->column_title);
    print_key(out, heat, range);
    fputs("</div>\n", out);
}
