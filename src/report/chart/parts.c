/* Titles, axis labels, legends and the style sheet of all charts. */
#include "report/chart/parts.h"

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

/* The least width of a plot, in characters, at each of the style sheet's widths. */
static const struct {
    const char *hiding_class;
    double characters;
} widths[] = {{" not-narrow", 33}, {" not-medium", 55}, {" not-wide", 95}};

struct label chart_hiding_classes(double percent, size_t characters)
{
    struct label classes = {""};
    for (size_t i = 0; i < COUNT_OF(widths); i++)
        if (percent / 100 * widths[i].characters < (double)characters)
            classes = label_printf("%s%s", classes.s, widths[i].hiding_class);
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
        for (size_t w = 0; w < COUNT_OF(widths); w++) {
            size_t stride = 1;
            while (!ticks_fit(scale, stride, share * widths[w].characters))
                stride++;
            fputs(i % stride ? widths[w].hiding_class : "", out);
        }
        fprintf(out, "\" x=\"%.2f%%\" y=\"100%%\" dy=\"17\">",
                scale_percent(scale, scale->ticks[i].value));
        escape_xml(out, scale->ticks[i].label.s);
        fputs("</text>", out);
    }
}

void chart_legend_item(FILE *out, const char *label, unsigned colour, bool estimated)
{
    fprintf(out, "<li><i class=\"key c%u%s\"></i>", colour % CHART_COLOURS,
            estimated ? " estimated" : "");
    escape_xml(out, label);
    fputs(estimated ? " <em>(estimated)</em></li>" : "</li>", out);
}
