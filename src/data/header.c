/* Matches column names as people type them, and says what there is when none matches. */
#include "data/layout.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <wctype.h>

#include "base/alloc.h"
#include "base/text.h"

#define LISTED_COLUMNS 12

static struct field field_of(const char *text)
{
    return (struct field){text, strlen(text)};
}

static bool same_exactly(struct field a, struct field b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

static bool same_when_trimmed(struct field a, struct field b)
{
    return same_exactly(field_trimmed(a), field_trimmed(b));
}

static wint_t lower_case(wint_t character)
{
    static locale_t unicode;
    if (character < 0x80)
        return character >= 'A' && character <= 'Z' ? character + ('a' - 'A') : character;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    return unicode ? towlower_l(character, unicode) : character;
}

/* Takes the next character that is not a gap between words, in lower case; 0 at the end. */
static wint_t take_letter(struct field *name)
{
    while (name->length > 0) {
        const unsigned char *bytes = (const unsigned char *)name->text;
        size_t length = text_utf8_length(name->text, name->length);
        wint_t character = length > 1 ? bytes[0] & (0xff >> (length + 1)) : bytes[0];
        for (size_t i = 1; i < length; i++)
            character = character << 6 | (bytes[i] & 0x3f);
        name->text += length ? length : 1;
        name->length -= length ? length : 1;
        if (character > ' ' && character != '_' && character != '-' && character != 0xa0)
            return lower_case(character);
    }
    return 0;
}

static bool same_letters(struct field a, struct field b)
{
    for (bool any = false;; any = true) {
        wint_t letter = take_letter(&a);
        if (letter != take_letter(&b))
            return false;
        if (letter == 0)
            return any;
    }
}

/* How many columns have the name, by the strictest rule under which any has; and the first two. */
static size_t find_name(const struct records *row, const char *name, size_t found[2])
{
    static bool (*const rules[])(struct field, struct field) = {same_exactly, same_when_trimmed,
                                                                same_letters};
    size_t count = 0;
    for (size_t rule = 0; rule < COUNT_OF(rules) && count == 0; rule++)
        for (size_t i = 0; i < row->count && count < 2; i++)
            if (rules[rule](row->fields[i], field_of(name)))
                found[count++] = i;
    return count;
}

int wanted_column_parse(const char *text, const char *option, struct wanted_column *wanted,
                        struct error *err)
{
    *wanted = (struct wanted_column){text};
    size_t digits = text ? strspn(text, "0123456789") : 0;
    if (digits == 0 || digits > 9 || text[digits] || (text[0] == '0' && digits > 1))
        return 0;
    *wanted = (struct wanted_column){NULL, strtoul(text, NULL, 10)};
    return wanted->number ? 0 : error_set(err, ERR_INPUT, "%s counts from 1, not from 0", option);
}

bool header_has_names(const struct records *row, struct wanted_columns wanted)
{
    size_t found[2];
    for (size_t i = 0; i < wanted.count; i++)
        if (!wanted.items[i].name || find_name(row, wanted.items[i].name, found) == 0)
            return false;
    return true;
}

static char *list_columns(const struct records *row)
{
    char *list = alloc_printf("%s", field_label(row->fields[0]).s);
    for (size_t i = 1; i < row->count && i <= LISTED_COLUMNS; i++) {
        if (i < LISTED_COLUMNS)
            alloc_append(&list, "", ", %s", field_label(row->fields[i]).s);
        else
            alloc_append(&list, " ", "and %zu more", row->count - i);
    }
    return list;
}

static char *suggest_name(const struct records *row, const char *name)
{
    struct suggestion suggestion = {.typed = name};
    char **names = alloc_zeroed(row->count, sizeof *names);
    for (size_t i = 0; i < row->count; i++) {
        names[i] = alloc_printf("%.*s", (int)row->fields[i].length, row->fields[i].text);
        if (row->fields[i].length < sizeof(struct field_label))
            suggestion_offer(&suggestion, names[i]);
    }
    char *text = suggestion.best
                     ? alloc_printf(" (did you mean %s?)", field_label(field_of(suggestion.best)).s)
                     : alloc_string("");
    for (size_t i = 0; i < row->count; i++)
        free(names[i]);
    free(names);
    return text;
}

static int refuse_column(const struct records *row, struct wanted_column wanted, struct error *err)
{
    char *list = list_columns(row);
    if (wanted.name) {
        char *hint = suggest_name(row, wanted.name);
        error_record(err, ERR_INPUT, "there is no column %s%s; line %" PRIu64 " has %s",
                     field_label(field_of(wanted.name)).s, hint, row->line, list);
        free(hint);
    } else if (wanted.number > 0) {
        error_record(err, ERR_INPUT, "there is no column %zu; line %" PRIu64 " has %zu: %s",
                     wanted.number, row->line, row->count, list);
    } else {
        error_record(err, ERR_INPUT,
                     "choose a column with --column NAME or NUMBER; line %" PRIu64 " has %zu: %s",
                     row->line, row->count, list);
    }
    free(list);
    return -1;
}

int header_find(const struct records *row, bool is_header, struct wanted_column wanted,
                size_t *index, struct error *err)
{
    size_t found[2], count = 0;
    if (wanted.name && is_header) {
        count = find_name(row, wanted.name, found);
    } else if (wanted.number > 0 && wanted.number <= row->count) {
        found[count++] = wanted.number - 1;
    } else if (wanted.number > 0 && is_header) {
        /* Past the last column, 2019 can only be a name. */
        char digits[24];
        snprintf(digits, sizeof digits, "%zu", wanted.number);
        count = find_name(row, digits, found);
    } else if (!wanted.name && wanted.number == 0 && records_filled(row) <= 1) {
        found[count++] = 0;
    }
    if (count == 0)
        return refuse_column(row, wanted, err);
    if (count > 1)
        return error_set(err, ERR_INPUT,
                         "line %" PRIu64 ": columns %zu and %zu are both called %s; choose by "
                         "number, or rename one",
                         row->line, found[0] + 1, found[1] + 1,
                         field_label(row->fields[found[0]]).s);
    *index = found[0];
    return 0;
}
