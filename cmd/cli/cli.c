/* Messages, and the values of options. */
#include "cmd/cli/cli.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "report/terminal.h"

struct invocation invocation;

void output_progress(const char *what, double done)
{
    static uint64_t shown_ns; /* 0 while the line is clear */
    const char *term = getenv("TERM");
    if (!what && shown_ns) {
        fputs("\r\033[K", stderr);
        shown_ns = 0;
    }
    if (!what || (done > 0 && clock_ns() < shown_ns + NS_PER_S / 10) || !isatty(STDERR_FILENO) ||
        (term && !strcmp(term, "dumb")))
        return;
    /* A line that wraps cannot be replaced, and some terminals wrap once the last column is full.
     */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    size_t columns = window.ws_col ? window.ws_col : TERMINAL_COLUMNS, width;
    char *line =
        alloc_printf("%s %s", isnan(done) ? "   …" : label_printf("%3.0f%%", 100 * done).s, what);
    char *printable = text_printable(line);
    fprintf(stderr, "\r\033[K%.*s", (int)text_fitting(printable, columns - 1, &width), printable);
    free(line);
    free(printable);
    shown_ns = clock_ns();
}

/* Not wrapped, so that scripts can search it and a command in it can be copied. A message may
 * quote a user's file, so nothing in it but a line break reaches the terminal raw. */
__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list args)
{
    char *text = alloc_vprintf(format, args), *rest = text;
    output_progress(NULL, 0);
    fprintf(stderr, "%s: ", invocation.program);
    for (const char *line; (line = strsep(&rest, "\n"));) {
        char *printable = text_printable(line);
        fprintf(stderr, "%s\n", printable);
        free(printable);
    }
    free(text);
}

void cli_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_message(format, args);
    va_end(args);
}

void cli_exit(int code)
{
    if (invocation.leave_host)
        invocation.leave_host(code);
    exit(code);
}

void cli_refuse(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_message(format, args);
    va_end(args);
    cli_exit(ERR_INPUT);
}

int cli_fail(const struct error *err)
{
    cli_note("%s", err->message);
    return err->kind == ERR_NONE ? ERR_MACHINE : (int)err->kind;
}

static void accept_or_exit(const char *option, int status, const struct error *err)
{
    if (status < 0)
        cli_refuse("%s: %s", option, err->message);
}

static _Noreturn void refuse_bound(const char *option, const char *text, bool low,
                                   struct label bound)
{
    cli_refuse("%s: '%s' is too %s; it must be at %s %s", option, text, low ? "small" : "large",
               low ? "least" : "most", bound.s);
}

uint64_t cli_size(const char *option, const char *text, uint64_t least, uint64_t most)
{
    struct error err;
    uint64_t value = 0;
    accept_or_exit(option, parse_size(text, &value, &err), &err);
    if (value < least || value > most)
        refuse_bound(option, text, value < least, format_size_option(value < least ? least : most));
    return value;
}

uint64_t cli_count(const char *option, const char *text, uint64_t least, uint64_t most)
{
    struct error err;
    uint64_t value = 0;
    accept_or_exit(option, parse_count(text, &value, &err), &err);
    if (value < least || value > most)
        refuse_bound(option, text, value < least,
                     format_count_option(value < least ? least : most));
    return value;
}

static double bounded(const char *option, const char *text, double least, double most,
                      int (*parse)(const char *, double *, struct error *))
{
    struct error err;
    double value = 0;
    accept_or_exit(option, parse(text, &value, &err), &err);
    if (value < least || value > most)
        refuse_bound(option, text, value < least,
                     label_printf("%.10g", value < least ? least : most));
    return value;
}

double cli_real(const char *option, const char *text, double least, double most)
{
    return bounded(option, text, least, most, parse_real);
}

double cli_seconds(const char *option, const char *text, double least, double most)
{
    return bounded(option, text, least, most, parse_seconds);
}

double cli_share(const char *option, const char *text, double least, double most)
{
    return bounded(option, text, least, most, parse_share);
}

int cli_choice(const char *option, const char *text, const char *const choices[])
{
    struct error err;
    int index = 0;
    accept_or_exit(option, parse_choice(text, choices, &index, &err), &err);
    return index;
}

void cli_exclusive(const char **chosen, const char *option)
{
    if (*chosen && strcmp(*chosen, option) != 0)
        cli_refuse("%s and %s contradict each other; choose one", *chosen, option);
    *chosen = option;
}
