/* Titles, axis labels, legends and the style sheet of all charts. */
#include "report/chart/parts.h"

#include <string.h>

#include "base/alloc.h"
#include "base/embed.h"
#include "base/text.h"
#include "report/escape.h"

EMBED_TEXT(chart_css, "src/report/chart/chart.css");

void chart_element(FILE *out, const char *tag, const char *style, const char *text)
{
    if (!text)
        return;
    fprintf(out, "<%s class=\"%s\">", tag, style);
    escape_xml(out, text);
    fprintf(out, "</%s>", tag);
}

const struct chart_width chart_widths[] = {
    {" not-narrow", 33}, {" not-medium", 55}, {" not-wide", 95}};

struct label chart_hiding_classes(double percent, size_t characters)
{
    struct label classes = {""};
    for (size_t i = 0; i < CHART_WIDTHS; i++)
        if (percent / 100 * chart_widths[i].characters < (double)characters)
            classes = label_printf("%s%s", classes.s, chart_widths[i].hiding_class);
    return classes;
}

static bool ticks_fit(const struct scale *scale, size_t stride, double characters)
{
    for (size_t i = stride; i < scale->tick_count; i += stride) {
        const struct chart_tick *left = &scale->ticks[i - stride], *right = &scale->ticks[i];
        double apart = scale_percent(scale, right->value) - scale_percent(scale, left->value);
        double needed = (double)(text_width(left->label.s) + text_width(right->label.s)) / 2 + 2;
        if (apart / 100 * characters < needed)
            return false;
    }
    return true;
}

void chart_x_labels(FILE *out, const struct scale *scale, double share)
{
    for (size_t i = 0; i < scale->tick_count; i++) {
        fputs("<text class=\"x-tick", out);
        for (size_t w = 0; w < CHART_WIDTHS; w++) {
            size_t stride = 1;
            while (!ticks_fit(scale, stride, share * chart_widths[w].characters))
                stride++;
            fputs(i % stride ? chart_widths[w].hiding_class : "", out);
        }
        fprintf(out, "\" x=\"%.2f%%\" y=\"100%%\" dy=\"17\">",
                scale_percent(scale, scale->ticks[i].value));
        escape_xml(out, scale->ticks[i].label.s);
        fputs("</text>", out);
    }
}

struct label palette_class(struct palette *palette, const char *label)
{
    unsigned colour = 0;
    while (label && colour < palette->count && strcmp(palette->labels[colour], label) != 0)
        colour++;
    palette->overflowed |= colour == COUNT_OF(palette->labels);
    if (!label || colour == COUNT_OF(palette->labels))
        return label_printf("plain");
    if (colour == palette->count)
        palette->labels[palette->count++] = label;
    return label_printf("c%u", colour);
}

void palette_print(FILE *out, const struct palette *palette)
{
    fputs("<ul class=\"legend\">", out);
    for (unsigned i = 0; i < palette->count; i++) {
        fprintf(out, "<li><i class=\"swatch c%u\"></i>", i);
        escape_xml(out, palette->labels[i]);
        fputs("</li>", out);
    }
    if (palette->overflowed)
        fputs("<li><i class=\"swatch plain\"></i>others</li>", out);
    fputs("</ul>", out);
}
