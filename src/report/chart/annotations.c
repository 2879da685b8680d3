/* Draws the bands and the notes of a line chart, and keeps their labels apart. */
#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/chart/canvas.h"
#include "report/escape.h"

#define LINE_PIXELS 14
#define MAX_LINES_MOVED 5
/* The least heights that the style sheets give a plot. */
#define PLOT_PIXELS 180
#define LOW_PLOT_PIXELS 100

static void print_band(const struct canvas *canvas, const struct chart_band *band,
                       const char *style)
{
    FILE *out = canvas->out;
    double left = across(canvas, band->from), width = across(canvas, band->to) - left;
    if (!(width > 0.02))
        return;
    fprintf(out, "<g class=\"band %s\"><title>", style);
    escape_xml(out, band->label);
    fputs("&#10;", out);
    escape_xml(out, band->detail ? band->detail : "");
    /* The labels stand above the plot, where no line can cross them. */
    fprintf(out,
            "</title><rect x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>"
            "<rect class=\"head\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"-36\" height=\"36\"/>",
            left, width, left, width);
    const char *texts[] = {band->label, band->detail};
    for (int row = 0; row < 2 && texts[row]; row++) {
        /* The detail is in smaller type. */
        size_t characters = row ? (text_width(texts[row]) * 4 + 2) / 5 : text_width(texts[row]);
        fprintf(out, "<text class=\"%s%s\" x=\"%.2f%%\" y=\"%d\">", row ? "detail" : "name",
                chart_hiding_classes(width, characters).s, left + width / 2,
                band->detail ? 14 * row - 21 : -14);
        escape_xml(out, texts[row]);
        fputs("</text>", out);
    }
    fputs("</g>", out);
}

/* The phases of a timeline have a colour for each name. Other bands are shaded in turn. */
void canvas_print_bands(const struct canvas *canvas)
{
    const struct chart_plot *plot = canvas->plot;
    struct palette palette = {0};
    for (size_t i = 0; i < plot->band_count; i++) {
        struct label phase =
            label_printf("phase %s", palette_class(&palette, plot->bands[i].label).s);
        print_band(canvas, &plot->bands[i], plot->low_profile ? phase.s : i % 2 ? "" : "shaded");
    }
}

void chart_phases_key(FILE *out, const struct chart_plot *plot)
{
    struct palette palette = {0};
    for (size_t i = 0; i < plot->band_count; i++)
        palette_class(&palette, plot->bands[i].label);
    if (palette.count == 0)
        return;
    fputs("<div class=\"chart phases\">", out);
    palette_print(out, &palette);
    fputs("</div>", out);
}

/* Where a note's label is written. `x` and `y` are its note's place in percent, and `dy` is in
 * pixels below that, for each width of the page. */
struct placed_label {
    const char *text;
    double x, y;
    int dx, dy[CHART_WIDTHS];
};

struct box {
    double left, right, baseline; /* in characters, and in pixels */
};

static struct box box_of(const struct canvas *canvas, const struct placed_label *label,
                         size_t width)
{
    double start = label->x / 100 * chart_widths[width].characters;
    double length = (double)text_width(label->text) + abs(label->dx) / 7.0;
    double height = canvas->plot->low_profile ? LOW_PLOT_PIXELS : PLOT_PIXELS;
    return (struct box){label->dx < 0 ? start - length : start,
                        label->dx < 0 ? start : start + length,
                        label->y / 100 * height + label->dy[width]};
}

static bool collides(const struct canvas *canvas, const struct placed_label *labels, size_t index,
                     size_t width)
{
    struct box own = box_of(canvas, &labels[index], width);
    for (size_t i = 0; i < index; i++) {
        struct box other = box_of(canvas, &labels[i], width);
        if (own.left < other.right && other.left < own.right &&
            fabs(own.baseline - other.baseline) < LINE_PIXELS)
            return true;
    }
    return false;
}

/* The label moves line by line towards the middle of the plot, until it is clear of those before
 * it. It is written once for each width, since a narrow plot has less room. */
static void print_label(const struct canvas *canvas, struct placed_label *labels, size_t index)
{
    struct placed_label *label = &labels[index];
    for (size_t width = 0; width < CHART_WIDTHS; width++) {
        for (int moved = 0; moved < MAX_LINES_MOVED && collides(canvas, labels, index, width);
             moved++)
            label->dy[width] += label->y < 50 ? LINE_PIXELS : -LINE_PIXELS;
        fputs("<text class=\"note", canvas->out);
        for (size_t other = 0; other < CHART_WIDTHS; other++)
            fputs(other != width ? chart_widths[other].hiding_class : "", canvas->out);
        fprintf(canvas->out, "\" x=\"%.2f%%\" y=\"%.2f%%\" dx=\"%d\" dy=\"%d\" text-anchor=\"%s\">",
                label->x, label->y, label->dx, label->dy[width], label->dx < 0 ? "end" : "start");
        escape_xml(canvas->out, label->text);
        fputs("</text>", canvas->out);
    }
}

static struct placed_label print_edge(const struct canvas *canvas, const struct chart_note *edge)
{
    double x = across(canvas, edge->x);
    bool leftward = x > 2.5 * (double)text_width(edge->label) || x > 50;
    fprintf(canvas->out, "<line class=\"edge\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", x, x);
    return (struct placed_label){edge->label, x, 0, leftward ? -4 : 4, {15, 15, 15}};
}

static struct placed_label print_ring(const struct canvas *canvas, const struct chart_note *note)
{
    double x = across(canvas, note->x), y = down(canvas, note->y);
    int dy = y < 8 ? 20 : -11;
    fprintf(canvas->out, "<circle class=\"ring c%u\" cx=\"%.2f%%\" cy=\"%.2f%%\" r=\"7\"/>",
            note->colour % CHART_COLOURS, x, y);
    return (struct placed_label){note->label, x, y, x > 45 ? -10 : 10, {dy, dy, dy}};
}

void canvas_print_notes(const struct canvas *canvas)
{
    struct placed_label *labels = NULL;
    size_t count = 0;
    for (size_t i = 0; i < canvas->plot->note_count; i++) {
        const struct chart_note *note = &canvas->plot->notes[i];
        bool is_edge = isnan(note->y);
        if (is_edge ? !(note->x >= canvas->x.low && note->x <= canvas->x.high)
                    : !canvas_shows(canvas, &(struct chart_point){note->x, note->y}))
            continue;
        struct placed_label label = (is_edge ? print_edge : print_ring)(canvas, note);
        if (*label.text)
            APPEND(labels, count, label);
    }
    for (size_t i = 0; i < count; i++)
        print_label(canvas, labels, i);
    free(labels);
}
