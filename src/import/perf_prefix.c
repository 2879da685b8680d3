/* Finds perf's own text in a line that was quoted in a mail or copied from a log. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "import/importer.h"
#include "import/perf_line.h"

#define BLANKS " \t"

static void drop_colours(char *text)
{
    char *out = text;
    for (const char *at = text; *at;) {
        if (at[0] == '\033' && at[1] == '[') {
            at += 2 + strspn(at + 2, DIGITS ";?");
            at += *at != '\0';
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
}

/* Passes a start that is like `pattern` but for its numbers and blanks; NULL if there is none. */
static char *skip_like(char *at, const char *pattern)
{
    while (*(pattern += strspn(pattern, BLANKS))) {
        at += strspn(at, BLANKS);
        if (is_digit(*pattern) && is_digit(*at)) {
            pattern += strspn(pattern, DIGITS);
            at += strspn(at, DIGITS);
        } else if (*at++ != *pattern++) {
            return NULL;
        }
    }
    return at;
}

/* Passes all up to the end of a time of day, as in 2026-05-01T12:00:00.1234567Z or [12:00:00]. */
static char *skip_time_stamp(char *text)
{
    for (char *at = text; (at = strchr(at, ':')) && at < text + strcspn(text, "#'{"); at++)
        if (at > text && is_digit(at[-1]) && strspn(at + 1, DIGITS) == 2 && at[3] == ':' &&
            strspn(at + 4, DIGITS) == 2)
            return at + strcspn(at, BLANKS);
    return text;
}

/* Passes "> ", "[  12.5] ", "web-1  | " and the "#12 3.456 " of docker build. */
static char *skip_marks(char *at)
{
    for (char *end;; at = end) {
        at += strspn(at, BLANKS ">|");
        end = at + strcspn(at, BLANKS);
        end += strspn(end, BLANKS);
        if (*at == '[' && strchr(at, ']'))
            end = strchr(at, ']') + 1;
        else if (*at == '#' && is_digit(at[1]))
            end = skip_like(at, "#0 0.0");
        else if (!isalpha((unsigned char)*at) || *end != '|' || strchr(end + 1, '|'))
            return at;
        if (!end)
            return at;
    }
}

char *perf_line_clean(char *line, struct perf_prefix *prefix)
{
    drop_colours(line);
    char *heading = strstr(line, PERF_HEADING_TEXT);
    if (!heading)
        heading = strstr(line, "# started on");
    char *rest = skip_marks(skip_time_stamp(line));
    if (heading) {
        snprintf(prefix->text, sizeof(prefix->text), "%.*s",
                 rest < heading ? (int)(heading - rest) : 0, rest);
        return text_trim(heading);
    }
    char *after = skip_like(rest, prefix->text);
    return text_trim(after ? after : rest);
}
