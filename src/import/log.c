/* Logs as terminals and CI services keep them: coloured, and with a time stamp on each line. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/text.h"
#include "import/importer.h"

#define ESCAPE '\033'

static void drop_escapes(char *text)
{
    char *out = text;
    for (const char *in = text; *in;) {
        if (in[0] == ESCAPE && (in[1] == '[' || in[1] == '(')) {
            in += 2 + strspn(in + 2, DIGITS ";:?");
            in += *in && *in != '\n';
        } else if (*in == '\r') {
            if (*++in != '\n')
                *out++ = '\n';
        } else {
            *out++ = *in++;
        }
    }
    *out = '\0';
}

/* In a pattern, 9 stands for a digit and A for a letter. */
static bool has_shape(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++) {
        bool is_letter = (*text | 0x20) >= 'a' && (*text | 0x20) <= 'z';
        if (!(*pattern == '9' ? is_digit(*text) : *pattern == 'A' ? is_letter : *text == *pattern))
            return false;
    }
    return true;
}

/* The length of a time of day with whatever date and brackets it has, and one space; or 0. */
static size_t stamp_length(const char *line)
{
    static const char *const dates[] = {"9999-99-99T", "9999-99-99 ", "9999/99/99 ",
                                        "AAA 99 ",     "AAA  9 ",     ""};
    const char *at = line + (*line == '[');
    size_t date = 0;
    while (!has_shape(at, dates[date]))
        date++;
    at += strlen(dates[date]);
    if (!has_shape(at, "99:99:99"))
        return 0;
    at += strspn(at, DIGITS ":.,+-Z");
    at += *at == ']';
    if (has_shape(at, " 99O") || has_shape(at, " 99E")) /* GitLab's number of the stream */
        at += strlen(" 99O");
    return (size_t)(at - line) + (*at == ' ' || *at == '\t');
}

/* gh run view --log puts the job and the step before the stamp, each with a tab after it. */
static size_t prefix_length(const char *line)
{
    const char *at = line;
    for (int field = 0; field < 2 && at; field++) {
        at += strcspn(at, "\t\n");
        at = *at == '\t' ? at + 1 : NULL;
    }
    if (at && has_shape(at, "9999-99-99T"))
        return (size_t)(at - line) + stamp_length(at);
    return stamp_length(line);
}

void log_clean(char *text)
{
    drop_escapes(text);
    char *out = text;
    for (const char *in = text; *in;) {
        in += prefix_length(in);
        size_t length = strcspn(in, "\n"), kept = length;
        while (kept > 0 && (in[kept - 1] == ' ' || in[kept - 1] == '\t'))
            kept--;
        memmove(out, in, kept);
        out += kept;
        in += length;
        if (*in)
            *out++ = *in++;
    }
    *out = '\0';
}

const char *log_next(struct log_cursor *log)
{
    if (log->next >= log->end)
        return NULL;
    const char *line = log->next;
    log->next += strlen(line) + 1;
    log->number++;
    return line + strspn(line, " \t");
}

bool log_is_at_end(struct log_cursor log)
{
    for (const char *line; (line = log_next(&log));)
        if (*line)
            return false;
    return true;
}

struct log_words log_split(const char *line)
{
    struct log_words words = {alloc_string(line)};
    char *rest;
    for (char *word = strtok_r(words.copy, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        APPEND(words.items, words.count, word);
    return words;
}

void log_words_free(struct log_words *words)
{
    free(words->copy);
    free(words->items);
    *words = (struct log_words){0};
}

double log_number(const char *word)
{
    char *end;
    double value = strtod(word, &end);
    return end > word && !*end && isfinite(value) ? value : NAN;
}

bool log_is_count(const char *word)
{
    return *word && !word[strspn(word, DIGITS)];
}
