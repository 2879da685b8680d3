/* Wrapped text, and the pieces of a line. */
#include "report/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/text.h"

struct terminal terminal_on(FILE *out, bool verbose)
{
    const char *no_colour = getenv("NO_COLOR"), *term = getenv("TERM");
    bool colour =
        isatty(fileno(out)) && !(no_colour && *no_colour) && term && strcmp(term, "dumb") != 0;
    return (struct terminal){out, colour, verbose};
}

/* The bytes to put on this line: up to the last space that fits. A word too long for any line is
 * left whole, since a path or a command must survive being copied. */
static size_t line_length(const char *text, size_t columns)
{
    size_t width, fitting = text_fitting(text, columns, &width);
    if (!text[fitting])
        return fitting;
    for (size_t end = fitting; end > 0; end--)
        if (text[end] == ' ')
            return end;
    return strcspn(text, " ");
}

void terminal_wrap(const struct terminal *terminal, size_t column, size_t indent, const char *text)
{
    char *printable = text_printable(text);
    for (const char *rest = printable;;) {
        size_t length =
            line_length(rest, column < TERMINAL_COLUMNS ? TERMINAL_COLUMNS - column : 0);
        fprintf(terminal->out, "%.*s\n", (int)length, rest);
        rest += length + strspn(rest + length, " ");
        if (!*rest)
            break;
        fprintf(terminal->out, "%*s", (int)indent, "");
        column = indent;
    }
    free(printable);
}

__attribute__((format(printf, 4, 0))) static void wrap_formatted(const struct terminal *terminal,
                                                                 size_t first, size_t indent,
                                                                 const char *format, va_list args)
{
    char *text = alloc_vprintf(format, args);
    fprintf(terminal->out, "%*s", (int)first, "");
    terminal_wrap(terminal, first, indent, text);
    free(text);
}

void terminal_heading(const struct terminal *terminal, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fputs(terminal->colour ? "\033[1m" : "", terminal->out);
    wrap_formatted(terminal, 0, 0, format, args);
    fputs(terminal->colour ? "\033[0m\n" : "\n", terminal->out);
    va_end(args);
}

void terminal_paragraph(const struct terminal *terminal, unsigned indent, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    wrap_formatted(terminal, indent, indent, format, args);
    va_end(args);
}

void terminal_hanging(const struct terminal *terminal, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    wrap_formatted(terminal, 0, 2, format, args);
    va_end(args);
}

struct label terminal_value(const struct number *number)
{
    if (!number_available(number))
        return label_printf("n/a");
    bool modelled = number->source == SOURCE_ESTIMATED || number->source == SOURCE_SIMULATED;
    char *printable = text_printable(format_value(number->value, number->unit).s);
    struct label value = label_printf("%s%s", modelled ? "~" : "", printable);
    free(printable);
    return value;
}

struct label terminal_spread(const struct number *number)
{
    double percent = 100 * number_spread(number);
    if (!isfinite(percent))
        return (struct label){""};
    if (percent >= 100)
        return (struct label){"noisy"};
    return label_printf("±%.*f%%", percent < 9.95 ? 1 : 0, percent);
}

struct label terminal_bar(double share, unsigned columns)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    struct label bar = {""};
    char *end = bar.s;
    long left = share > 0 ? lround(fmax(1, fmin(share, 1) * fmin(columns, 15) * 8)) : 0;
    for (; left > 0; left -= 8)
        end = stpcpy(end, eighths[left < 8 ? left : 8]);
    return bar;
}

struct label terminal_threads(const struct result *result)
{
    unsigned long long threads = fields_count(result->params, "threads", 1);
    const char *cpus = fields_text(result->params, "cpus", "");
    bool several = strpbrk(cpus, ",-");
    if (!*cpus || strlen(cpus) > 12 || cpus[strspn(cpus, "0123456789,-")])
        return label_printf("%llu thread%s", threads, threads == 1 ? "" : "s");
    return label_printf("%llu thread%s on CPU%s %s%s", threads, threads == 1 ? "" : "s",
                        several ? "s" : "", cpus, several && threads == 1 ? " in turn" : "");
}
