/* Escaping for XML, Markdown and CSV. */
#include "report/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

void escape_xml(FILE *out, const char *text)
{
    while (*text) {
        unsigned char c = (unsigned char)*text;
        size_t length = text_utf8_length(text, 4);
        /* XML 1.0 has no way to write control characters, U+FFFE or U+FFFF. */
        bool forbidden = !length || (c < 0x20 && !strchr("\t\n\r", c)) ||
                         text_starts_with(text, "\xef\xbf\xbe") ||
                         text_starts_with(text, "\xef\xbf\xbf");
        if (forbidden)
            fputs("\xef\xbf\xbd", out);
        else if (c == '&' || c == '<' || c == '>' || c == '"')
            fputs(c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&quot;", out);
        else if (c == '\'' || c < 0x20)
            fprintf(out, "&#%d;", c);
        else
            fwrite(text, 1, length, out);
        text += length ? length : 1;
    }
}

static bool is_word_character(char c)
{
    return (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

void escape_markdown(FILE *out, const char *text)
{
    char *printable = text_printable(text);
    for (const char *c = printable; *c; c++) {
        bool inside_word = c > printable && is_word_character(c[-1]) && is_word_character(c[1]);
        /* GitHub makes links of addresses and mentions even when they are escaped. An empty comment
         * splits them without showing. */
        bool links = *c == '@' || text_starts_with(c, "://") ||
                     (*c == '.' && c - printable >= 3 && text_starts_with(c - 3, "www"));
        if (*c == '<' || *c == '>' || *c == '&')
            fputs(*c == '<' ? "&lt;" : *c == '>' ? "&gt;" : "&amp;", out);
        else if (links)
            fprintf(out, *c == '@' ? "%c<!---->" : "<!---->%c", *c);
        else if (strchr("\\`*[]|~#$!", *c) || (*c == '_' && !inside_word))
            fprintf(out, "\\%c", *c);
        else
            fputc(*c, out);
    }
    free(printable);
}

void escape_markdown_between(FILE *out, const char *before, const char *text, const char *after)
{
    fputs(before, out);
    escape_markdown(out, text);
    fputs(after, out);
}

static bool is_plain_number(const char *text, size_t length)
{
    size_t digits = 0, points = 0;
    for (size_t i = 1; i < length; i++) {
        digits += text[i] >= '0' && text[i] <= '9';
        points += text[i] == '.';
    }
    return points <= 1 && 1 + digits + points == length;
}

static bool starts_like_formula(const char *text, size_t length)
{
    return length && *text && strchr("=+-@\t\r", *text) &&
           !(strchr("+-", *text) && is_plain_number(text, length));
}

/* Without an operator or a bracket, a spreadsheet has nothing to call, fetch or work out. */
static bool is_name(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c < 0x80 && !isalnum(c) && !(c && strchr(" .,_", c)))
            return false;
    }
    return true;
}

static void write_csv_field(FILE *out, const char *prefix, const char *text, size_t length)
{
    bool quoted = length && (text[0] == ' ' || text[length - 1] == ' ');
    for (size_t i = 0; i < length && !quoted; i++)
        quoted = text[i] && strchr(",;\t\"\r\n", text[i]);
    fputs(quoted ? "\"" : "", out);
    fputs(prefix, out);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            fputc('"', out);
        fputc(text[i], out);
    }
    fputs(quoted ? "\"" : "", out);
}

void escape_csv(FILE *out, const char *text, size_t length)
{
    write_csv_field(out, starts_like_formula(text, length) ? "'" : "", text, length);
}

bool escape_csv_key(FILE *out, const char *text, size_t length, bool verbatim)
{
    bool marked = !verbatim && starts_like_formula(text, length) &&
                  (*text == '=' || !is_name(text + 1, length - 1));
    write_csv_field(out, marked ? "'" : "", text, length);
    return marked;
}
