#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

bool text_starts_with(const char *text, const char *prefix)
{
    return !strncmp(text, prefix, strlen(prefix));
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && !strcmp(text + length - tail, suffix);
}

char *text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
        text[--length] = '\0';
    return text;
}

static size_t decode(const char *text, size_t available, uint32_t *code)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *code = available ? bytes[0] : 0;
    if (*code < 0x80)
        return available ? 1 : 0;
    size_t length = *code >= 0xf8   ? 0
                    : *code >= 0xf0 ? 4
                    : *code >= 0xe0 ? 3
                    : *code >= 0xc0 ? 2
                                    : 0;
    if (!length || length > available)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    return *code < least[length] || *code > 0x10ffff || *code >> 11 == 0x1b ? 0 : length;
}

size_t text_utf8_length(const char *text, size_t available)
{
    uint32_t code;
    return decode(text, available, &code);
}

static char *encode(char *out, uint32_t code)
{
    static const unsigned char lead[] = {0x00, 0xc0, 0xe0, 0xf0};
    unsigned more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *out++ = (char)(lead[more] | code >> (6 * more));
    while (more--)
        *out++ = (char)(0x80 | ((code >> (6 * more)) & 0x3f));
    return out;
}

/* Not through iconv, whose converters a static binary cannot load. */
size_t text_from_utf16(const unsigned char *in, size_t size, bool big_endian, char *out,
                       size_t *used)
{
    char *end = out;
    size_t at = 0;
    for (; at + 2 <= size; at += 2) {
        uint32_t code = in[at + !big_endian] << 8 | in[at + big_endian];
        bool opens_pair = code >> 10 == 0x36;
        if (opens_pair && at + 4 > size)
            break;
        uint32_t next = opens_pair ? in[at + 2 + !big_endian] << 8 | in[at + 2 + big_endian] : 0;
        if (next >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (next & 0x3ff));
            at += 2;
        } else if (code >> 11 == 0x1b) {
            code = 0xfffd;
        }
        end = encode(end, code);
    }
    *used = at;
    return (size_t)(end - out);
}

size_t text_from_windows_1252(const unsigned char *in, size_t size, char *out)
{
    /* Bytes 0x80 to 0x9f; the others are their own code points. No two bytes share a character, so
     * texts that differed still do, even if the file was really in another 8-bit encoding. */
    static const uint16_t codes[32] = {
        0x20ac, 0x0081, 0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, 0x008d, 0x017d, 0x008f, 0x0090, 0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, 0x009d, 0x017e, 0x0178,
    };
    char *end = out;
    for (size_t i = 0; i < size; i++)
        end = encode(end, in[i] >= 0x80 && in[i] < 0xa0 ? codes[in[i] - 0x80] : in[i]);
    return (size_t)(end - out);
}

/* wcwidth needs a UTF-8 locale, which a server or a static binary may not have. */
static size_t code_width(uint32_t code)
{
    static const struct {
        uint32_t first, last, width;
    } ranges[] = {{0x0300, 0x036f, 0}, {0x1100, 0x115f, 2},   {0x200b, 0x200f, 0},
                  {0x2e80, 0xa4cf, 2}, {0xac00, 0xd7a3, 2},   {0xf900, 0xfaff, 2},
                  {0xfe00, 0xfe0f, 0}, {0xfe30, 0xfe6f, 2},   {0xff00, 0xff60, 2},
                  {0xffe0, 0xffe6, 2}, {0x1f300, 0x1faff, 2}, {0x20000, 0x3fffd, 2}};
    for (size_t i = 0; i < COUNT_OF(ranges) && code >= ranges[i].first; i++)
        if (code <= ranges[i].last)
            return ranges[i].width;
    return 1;
}

size_t text_fitting(const char *text, size_t columns, size_t *width)
{
    size_t used = 0;
    for (*width = 0; text[used];) {
        uint32_t code;
        size_t length = decode(text + used, 4, &code), next = length ? code_width(code) : 1;
        if (*width + next > columns)
            break;
        *width += next;
        used += length ? length : 1;
    }
    return used;
}

size_t text_width(const char *text)
{
    size_t width;
    text_fitting(text, SIZE_MAX, &width);
    return width;
}

/* Besides the control codes, those that reverse the direction of what follows, or break the line.
 */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x061c || code == 0x200e ||
           code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static char *cleaned(const char *text, bool printable)
{
    char *clean = alloc_zeroed(strlen(text) + 1, 4), *out = clean;
    while (*text) {
        uint32_t code;
        size_t length = decode(text, 4, &code);
        if (length && !(printable && is_control(code))) {
            out = mempcpy(out, text, length);
            text += length;
        } else if (printable) {
            out += snprintf(out, 5, "\\x%02x", (unsigned char)*text++);
        } else {
            out = stpcpy(out, "\xef\xbf\xbd");
            text++;
        }
    }
    return clean;
}

char *text_valid_utf8(const char *text)
{
    return cleaned(text, false);
}

char *text_printable(const char *text)
{
    return cleaned(text, true);
}

char *text_shell_join(char *const words[], size_t count)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=%@:,./";
    size_t size = 1;
    for (size_t i = 0; i < count; i++)
        size += 4 * strlen(words[i]) + 3;
    char *line = alloc_zeroed(size, 1), *out = line;
    for (size_t i = 0; i < count; i++) {
        const char *quote = !*words[i] || words[i][strspn(words[i], plain)] ? "'" : "";
        out = stpcpy(stpcpy(out, i ? " " : ""), quote);
        for (const char *c = words[i]; *c; c++)
            if (*c == '\'')
                out = stpcpy(out, "'\\''");
            else
                *out++ = *c;
        out = stpcpy(out, quote);
    }
    return line;
}

#define LONGEST_SUGGESTION 40

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char cost[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1] = {{0}};
    for (size_t i = 0; i <= a_length; i++)
        for (size_t j = 0; j <= b_length; j++) {
            unsigned best = (unsigned)(i + j);
            if (i && j) {
                bool same = tolower((unsigned char)a[i - 1]) == tolower((unsigned char)b[j - 1]);
                bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
                unsigned ways[] = {cost[i - 1][j - 1] + !same, cost[i - 1][j] + 1,
                                   cost[i][j - 1] + 1, swapped ? cost[i - 2][j - 2] + 1U : best};
                for (size_t way = 0; way < COUNT_OF(ways); way++)
                    best = ways[way] < best ? ways[way] : best;
            }
            cost[i][j] = (unsigned char)best;
        }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
    size_t typed = strlen(suggestion->typed), length = strlen(candidate);
    if (!typed || typed > LONGEST_SUGGESTION || length > LONGEST_SUGGESTION)
        return;
    size_t distance = edit_distance(suggestion->typed, typed, candidate, length);
    bool abbreviates = typed >= 2 && length >= 3 &&
                       !strncmp(suggestion->typed, candidate, typed < length ? typed : length);
    if (abbreviates && distance > 1)
        distance = 1;
    if (distance > (typed + 2) / 3 || distance > 3 || distance >= length)
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
