/* Draws a line chart. Lines go in an inner SVG that stretches; all else is placed by percentages,
 * since a path cannot take those. */
#include <math.h>

#include "base/alloc.h"
#include "report/chart/canvas.h"
#include "report/escape.h"

#define MAX_MARKED_POINTS 100 /* on one line; more would run together */
#define MAX_MARKED_LINES 12
#define MAX_POINTS_ON_REQUEST 1000
#define SHAPES_A_LINE 10
#define THINNING_SLOTS 600 /* about one for each pixel or two */

/* Each further round of the colours has a shape, drawn at a few points of its lines. */
static const char *const shapes[] = {NULL, "M0-6L6 4H-6z", "M-4.5-4.5h9v9h-9z", "M0-6L6 0 0 6-6 0z",
                                     "M-2-6h4v4h4v4H2v4h-4V2h-4v-4h4z"};
#define DISTINCT_LINES (CHART_COLOURS * COUNT_OF(shapes))

static struct canvas fit(FILE *out, const struct chart_plot *plot)
{
    struct canvas canvas = {out, plot, scale_start(&plot->x), scale_start(&plot->y)};
    for (size_t i = 0; i < plot->line_count; i++)
        for (size_t j = 0; j < plot->lines[i]->count; j++) {
            const struct chart_point *point = &plot->lines[i]->points[j];
            if (canvas_shows(&canvas, point)) {
                scale_include(&canvas.x, point->x);
                scale_include(&canvas.y, point->y);
            }
        }
    scale_finish(&canvas.x, SCALE_TIGHT);
    scale_finish(&canvas.y, SCALE_ROUND);
    return canvas;
}

static void print_axes(const struct canvas *canvas)
{
    FILE *out = canvas->out;
    for (size_t i = 0; i < canvas->y.tick_count; i++) {
        double y = down(canvas, canvas->y.ticks[i].value);
        fprintf(out,
                "<line class=\"grid\" x2=\"100%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>"
                "<text class=\"y-tick\" x=\"-8\" y=\"%.2f%%\" dy=\"4\">",
                y, y, y);
        escape_xml(out, canvas->y.ticks[i].label.s);
        fputs("</text>", out);
    }
    fputs("<line class=\"axis\" x2=\"100%\" y1=\"100%\" y2=\"100%\"/>", out);
    for (size_t i = 0; i < canvas->x.tick_count; i++) {
        double x = across(canvas, canvas->x.ticks[i].value);
        fprintf(out,
                "<line class=\"axis\" x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"100%%\" y2=\"101.5%%\"/>", x,
                x);
    }
    chart_x_labels(out, &canvas->x, 1);
}

/* Extends the path over `count` points by their lowest and highest, in the order they came. */
static void trace_extremes(const struct canvas *canvas, const struct chart_point *points,
                           size_t count, bool starts)
{
    size_t lowest = 0, highest = 0;
    for (size_t i = 1; i < count; i++) {
        lowest = points[i].y < points[lowest].y ? i : lowest;
        highest = points[i].y > points[highest].y ? i : highest;
    }
    const struct chart_point *first = &points[lowest < highest ? lowest : highest];
    const struct chart_point *second = &points[lowest < highest ? highest : lowest];
    /* "h0" leaves a dot, so that a point between two gaps is seen. */
    fprintf(canvas->out, starts ? "M%.2f %.2fh0" : "L%.2f %.2f", across(canvas, first->x),
            down(canvas, first->y));
    if (second != first)
        fprintf(canvas->out, "L%.2f %.2f", across(canvas, second->x), down(canvas, second->y));
}

static void print_path(const struct canvas *canvas, const struct chart_line *line)
{
    fprintf(canvas->out, "<path class=\"line c%u%s\" d=\"", line->colour % CHART_COLOURS,
            line->estimated ? " estimated" : "");
    size_t slot = 1 + line->count / THINNING_SLOTS;
    bool starts = true;
    for (size_t i = 0; i < line->count;) {
        size_t run = 0;
        while (run < slot && i + run < line->count && canvas_shows(canvas, &line->points[i + run]))
            run++;
        if (run)
            trace_extremes(canvas, &line->points[i], run, starts);
        starts = run == 0;
        i += run ? run : 1;
    }
    fputs("\"><title>", canvas->out);
    escape_xml(canvas->out, line->label);
    fputs("</title></path>", canvas->out);
}

static struct label value_on(const struct chart_axis *axis, double value)
{
    return format_value(value, axis->unit ? axis->unit : "count");
}

static void print_point(const struct canvas *canvas, const struct chart_line *line,
                        const struct chart_point *point)
{
    FILE *out = canvas->out;
    double x = across(canvas, point->x);
    if (point->low < point->high)
        fprintf(out, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y1=\"%.2f%%\" y2=\"%.2f%%\"/>", x, x,
                down(canvas, point->low), down(canvas, point->high));
    fprintf(out, "<circle%s cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"%s\"><title>",
            point->disturbed ? " class=\"disturbed\"" : "", x, down(canvas, point->y),
            point->disturbed                  ? "4"
            : line->count > MAX_MARKED_POINTS ? "1.6"
                                              : "2.6");
    escape_xml(out, line->label);
    fputs(*line->label ? "\n" : "", out);
    escape_xml(out, point->name ? point->name : value_on(canvas->x.axis, point->x).s);
    fputs(": ", out);
    escape_xml(out, value_on(canvas->y.axis, point->y).s);
    fprintf(out, "%s%s</title></circle>", line->estimated ? " (estimated)" : "",
            point->disturbed ? " (disturbed)" : "");
}

static void print_points(const struct canvas *canvas, const struct chart_line *line)
{
    const struct chart_plot *plot = canvas->plot;
    bool many = line->count > MAX_MARKED_POINTS;
    bool marked =
        line->count == 1 || (line->every_point && line->count <= MAX_POINTS_ON_REQUEST) ||
        !(line->unmarked || many || plot->low_profile || plot->line_count > MAX_MARKED_LINES);
    fprintf(canvas->out, "<g class=\"points c%u%s\">", line->colour % CHART_COLOURS,
            line->estimated ? " estimated" : "");
    for (const struct chart_point *point = line->points; point < line->points + line->count;
         point++)
        if ((marked || point->disturbed) && canvas_shows(canvas, point))
            print_point(canvas, line, point);
    fputs("</g>", canvas->out);
}

static void print_shape(FILE *out, const struct chart_line *line, double x, double y)
{
    const char *shape = shapes[line->colour / CHART_COLOURS % COUNT_OF(shapes)];
    if (shape)
        fprintf(out, "<svg class=\"shape c%u\" x=\"%.2f%%\" y=\"%.2f%%\"><path d=\"%s\"/></svg>",
                line->colour % CHART_COLOURS, x, y, shape);
}

/* Lines start their shapes at different points, so that those of close lines do not pile up. */
static void print_shapes(const struct canvas *canvas, const struct chart_line *line)
{
    size_t stride = 1 + line->count / SHAPES_A_LINE;
    for (size_t i = line->colour % stride; i < line->count; i += stride)
        if (canvas_shows(canvas, &line->points[i]))
            print_shape(canvas->out, line, across(canvas, line->points[i].x),
                        down(canvas, line->points[i].y));
}

static bool has_disturbed_point(const struct chart_plot *plot)
{
    for (size_t i = 0; i < plot->line_count; i++)
        for (size_t j = 0; j < plot->lines[i]->count; j++)
            if (plot->lines[i]->points[j].disturbed)
                return true;
    return false;
}

static void print_legend_item(FILE *out, const struct chart_line *line)
{
    fprintf(out, "<li><i class=\"key c%u%s\">", line->colour % CHART_COLOURS,
            line->estimated ? " estimated" : "");
    print_shape(out, line, 0, 0);
    fputs("</i>", out);
    escape_xml(out, line->label);
    fputs(line->estimated ? " <em>(estimated)</em></li>" : "</li>", out);
}

static void print_legend(FILE *out, const struct chart_plot *plot)
{
    size_t count = plot->line_count == 1 && !plot->lines[0]->estimated ? 0 : plot->line_count;
    bool disturbed = has_disturbed_point(plot);
    if (count == 0 && !disturbed)
        return;
    fputs("<ul class=\"legend\">", out);
    for (size_t i = 0; i < count && i < DISTINCT_LINES; i++)
        print_legend_item(out, plot->lines[i]);
    if (count > DISTINCT_LINES)
        fprintf(out, "<li>and %zu more, whose colours repeat</li>", count - DISTINCT_LINES);
    if (disturbed)
        fputs("<li><i class=\"hollow\"></i>disturbed run</li>", out);
    fputs("</ul>", out);
}

static void print_name(FILE *out, const struct chart_plot *plot)
{
    const char *name = plot->name ? plot->name : plot->y.title;
    escape_xml(out, name ? name : "");
    if (!plot->name && plot->x.title) {
        fputs(" against ", out);
        escape_xml(out, plot->x.title);
    }
}

double chart_plot_top(const struct chart_plot *plot)
{
    return fit(NULL, plot).y.high;
}

void chart_plot_print(FILE *out, const struct chart_plot *plot)
{
    struct canvas canvas = fit(out, plot);
    fprintf(out, "<div class=\"chart plot%s%s%s\">", plot->low_profile ? " low" : "",
            plot->band_count ? " banded" : "",
            plot->line_count > MAX_MARKED_LINES ? " crowded" : "");
    chart_element(out, "div", "y-title", plot->y.title);
    fputs("<div class=\"frame\"><svg role=\"img\" aria-label=\"", out);
    print_name(out, plot);
    fputs("\">", out);
    canvas_print_bands(&canvas);
    print_axes(&canvas);
    fputs("\n<svg viewBox=\"0 0 100 100\" preserveAspectRatio=\"none\" class=\"lines\">", out);
    for (size_t i = 0; i < plot->line_count; i++)
        print_path(&canvas, plot->lines[i]);
    fputs("</svg>\n", out);
    for (size_t i = 0; i < plot->line_count; i++) {
        print_points(&canvas, plot->lines[i]);
        print_shapes(&canvas, plot->lines[i]);
    }
    canvas_print_notes(&canvas);
    fputs("</svg></div>", out);
    chart_element(out, "div", "x-title", plot->x.title);
    print_legend(out, plot);
    fputs("</div>\n", out);
}
