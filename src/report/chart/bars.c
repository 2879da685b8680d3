/* Draws stacked horizontal bars. */
#include "report/chart/parts.h"
#include "report/escape.h"

static double length_of(const struct scale *scale, const struct chart_segment *segment)
{
    return scale_can_show(scale->axis, segment->value) && segment->value > 0 ? segment->value : 0;
}

static void print_bar(FILE *out, const struct scale *scale, const struct chart_bar *bar,
                      struct palette *palette)
{
    chart_element(out, "div", "name", bar->label);
    fputs("<svg aria-hidden=\"true\">", out); /* its name and its figure are text beside it */
    for (size_t i = 0; i < scale->tick_count; i++) {
        double x = scale_percent(scale, scale->ticks[i].value);
        fprintf(out, "<line class=\"grid\" x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"100%%\"/>", x, x);
    }
    double sum = 0;
    for (size_t i = 0; i < bar->segment_count; i++) {
        const struct chart_segment *segment = &bar->segments[i];
        double left = scale_percent(scale, sum);
        sum += length_of(scale, segment);
        fprintf(out, "<rect class=\"bar%s %s", bar->estimated ? " estimated" : "",
                palette_class(palette, segment->label).s);
        fprintf(out, "\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"18%%\" height=\"64%%\"><title>", left,
                scale_percent(scale, sum) - left);
        escape_xml(out, segment->label ? segment->label : bar->label);
        fputs(": ", out);
        escape_xml(out, format_value(segment->value, scale->axis->unit).s);
        fputs("</title></rect>", out);
    }
    fputs("</svg>", out);
    chart_element(out, "div", "figure", bar->figure.s);
}

void chart_bars_print(FILE *out, const struct chart_axis *axis, const struct chart_bar *bars,
                      size_t count)
{
    struct scale scale = scale_start(axis);
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = 0; j < bars[i].segment_count; j++)
            sum += length_of(&scale, &bars[i].segments[j]);
        scale_include(&scale, sum);
    }
    scale_finish(&scale, SCALE_ROUND);

    struct palette palette = {0};
    fputs("<div class=\"chart bars\"><div class=\"rows\">", out);
    for (size_t i = 0; i < count; i++)
        print_bar(out, &scale, &bars[i], &palette);
    fputs("<svg class=\"ticks\" aria-hidden=\"true\">", out);
    chart_x_labels(out, &scale, 0.75);
    fputs("</svg></div>", out);
    chart_element(out, "div", "x-title", axis->title);
    if (palette.count > 1)
        palette_print(out, &palette);
    fputs("</div>\n", out);
}
