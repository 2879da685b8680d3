/* What all of the gnuplot scripts share. */
#include "report/gnuplot/plots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"

#define WIDTH_PIXELS 1200
#define HEIGHT_PIXELS 560
#define PIXELS_AN_INCH 120.0
#define WORD_JOINER "\u2060" /* has no width */

/* gnuplot runs what stands between backquotes, and expands @name, before it reads a string's
 * escapes. So all punctuation but the harmless is written as an escape. */
void script_quote(FILE *out, const char *text)
{
    char *printable = text_printable(text);
    fputc('"', out);
    for (const char *at = printable; *at; at++) {
        unsigned char c = (unsigned char)*at;
        /* XML has no way to write U+FFFE or U+FFFF. */
        if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) {
            fputs("\ufffd", out);
            at += 2;
        } else if (strchr("\"'`\\@#$;{}", c)) {
            fprintf(out, "\\0%03o", c); /* after a 0, gnuplot reads three more digits */
        } else {
            fputc(c, out);
        }
        /* Its SVG passes on these two as they are, and XML gives them a meaning. */
        if (text_starts_with(at, "&#") || text_starts_with(at, "]]>"))
            fputs(WORD_JOINER, out);
    }
    fputc('"', out);
    free(printable);
}

static double span_end_s(const struct usage *span)
{
    return (double)span->elapsed_ns / NS_PER_S;
}

static const struct time_unit {
    const char *name;
    double seconds, up_to_s;
} time_units[] = {{"seconds", 1, 900}, {"minutes", 60, 4 * 3600}, {"hours", 3600, INFINITY}};

static const struct time_unit *time_unit_of(const struct script *script)
{
    const struct time_unit *unit = time_units;
    while (script->source->history->total.seconds > unit->up_to_s)
        unit++;
    return unit;
}

double script_time_unit(const struct script *script)
{
    return time_unit_of(script)->seconds;
}

void script_time_label(const struct script *script, bool shown)
{
    if (shown)
        fprintf(script->commands, "set format x\nset xlabel 'time since the start (%s)'\n",
                time_unit_of(script)->name);
    else
        fputs("set format x ''\nunset xlabel\n", script->commands);
}

static void set_terminal(FILE *out, enum plot_type type, double height)
{
    double pixels = round(HEIGHT_PIXELS * height);
    if (type == PLOT_PDF)
        fprintf(out,
                "set terminal pdfcairo noenhanced font 'sans,13' linewidth 0.8 size %gin,%gin\n",
                WIDTH_PIXELS / PIXELS_AN_INCH, pixels / PIXELS_AN_INCH);
    else
        fprintf(out, "set terminal %s noenhanced font 'sans,%d' background 'white' size %d,%g\n",
                type == PLOT_PNG ? "pngcairo" : "svg", type == PLOT_PNG ? 11 : 14, WIDTH_PIXELS,
                pixels);
}

char *script_begin(const struct script *script, const char *subject, double height)
{
    const struct history *history = script->source->history;
    const struct time_unit *unit = time_unit_of(script);
    FILE *out = script->commands;
    set_terminal(out, script->settings->type, height);
    fputs("set encoding utf8\n"
          "set border 3 linecolor '#5c6678'\n"
          "set tics nomirror out scale 0.5 textcolor '#1b2230'\n"
          "set grid ytics linetype 1 linecolor '#d5dae2'\n"
          "set key below center horizontal Left reverse samplen 2 width 1 height 1\n",
          out);
    fprintf(out, "set xrange [%.9g:%.9g]\n", script->source->from_s / unit->seconds,
            span_end_s(&history->total) / unit->seconds);

    script_time_label(script, true);

    time_t started = (time_t)(script->source->started_unix_ns / (int64_t)NS_PER_S);
    struct tm utc;
    char date[48] = "";
    if (gmtime_r(&started, &utc))
        strftime(date, sizeof date, "%F %T UTC", &utc);
    const char *host = script->source->hostname;
    return alloc_printf("%s · %s%s%s", subject, host ? host : "", host ? " · " : "", date);
}

void script_put_steps(const struct script *script, double *const columns[], size_t count)
{
    const struct history *history = script->source->history;
    double unit = script_time_unit(script);
    for (size_t row = 0; row < 2 * history->count; row++) {
        const struct usage *span = &history->spans[row / 2];
        fprintf(script->data, "%.9g",
                fmax(0, span_end_s(span) - (row % 2 ? 0 : span->seconds)) / unit);
        for (size_t c = 0; c < count; c++) {
            if (isfinite(columns[c][row / 2]))
                fprintf(script->data, " %.7g", columns[c][row / 2]);
            else
                fputs(" NaN", script->data);
        }
        fputc('\n', script->data);
    }
}
