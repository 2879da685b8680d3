/* Lines in, records out. libcsv reads each record that has a field in quotes. Any other line is cut
 * at its delimiters, which is several times as fast and keeps the inch in 5" disk. */
#include "data/records.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/interrupt.h"
#include "base/text.h"

#define LABEL_BYTES 40
#define LINES_BETWEEN_CHECKS 256
#define PEEK_BYTES_LIMIT (4 * RECORD_BYTES_LIMIT)
#define PARSER_BLOCK_BYTES (256 * KIB)

/* libcsv would otherwise cut tabs and spaces off a field, and they are part of a key. */
static int is_never_space(unsigned char character)
{
    return 0;
}

static int is_space(unsigned char character)
{
    return character == ' ';
}

static void start_parser(struct records *records)
{
    char delimiter = records->dialect.delimiter;
    csv_init(&records->parser, CSV_STRICT | CSV_STRICT_FINI | CSV_EMPTY_IS_NULL);
    csv_set_space_func(&records->parser, records->dialect.spaced ? is_space : is_never_space);
    /* To libcsv a delimiter that is a line's end would join the lines. No UTF-8 holds 0xff. */
    csv_set_delim(&records->parser, delimiter == '\n' ? 0xff : (unsigned char)delimiter);
    csv_set_blk_size(&records->parser, PARSER_BLOCK_BYTES);
}

void records_start(struct records *records, struct input *text, struct text_place place,
                   struct dialect dialect)
{
    *records = (struct records){.place = place, .text = text, .dialect = dialect};
    start_parser(records);
}

void records_free(struct records *records)
{
    csv_free(&records->parser);
    buffer_free(&records->unquoted);
    free(records->fields);
    *records = (struct records){0};
}

static int refuse_length(const struct records *records, struct error *err)
{
    return error_set(err, ERR_INPUT,
                     "line %" PRIu64 ": the row is longer than the limit of %s; is a quote left "
                     "open, or is this no table?",
                     records->line, format_size(RECORD_BYTES_LIMIT).s);
}

static int next_line(struct records *records, struct input_line *line, struct error *err)
{
    if (records->place.lines % LINES_BETWEEN_CHECKS == 0 && interrupted())
        return error_set(err, ERR_INPUT, "interrupted before its end");
    if (records->place.offset > PEEK_BYTES_LIMIT)
        return error_set(err, ERR_INPUT, "its first %s hold no table",
                         format_size(PEEK_BYTES_LIMIT).s);
    int status = input_line(records->text, records->place.offset, RECORD_BYTES_LIMIT, line, err);
    if (status <= 0)
        return status;
    records->place.lines++;
    if (records->text->saw_nul && memchr(line->text, '\0', line->length))
        return error_set(err, ERR_INPUT,
                         "line %" PRIu64 " has a NUL byte, so this is not text; raw 64-bit keys "
                         "need a file name that ends in .u64",
                         records->place.lines);
    records->place.offset += line->length + line->ending;
    return line->length > RECORD_BYTES_LIMIT ? refuse_length(records, err) : 1;
}

static inline void add_field(struct records *records, const char *text, size_t length)
{
    if (records->count > RECORD_FIELDS_LIMIT)
        return;
    if (records->count == records->capacity) {
        records->capacity = 2 * records->capacity + 16;
        records->fields = alloc_resize(records->fields, records->capacity, sizeof(struct field));
    }
    records->fields[records->count++] = (struct field){text, length};
}

/* Most fields end within eight bytes, which are tested at once in less time than a call takes. */
static inline const char *find_delimiter(const char *at, const char *end, char delimiter)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    uint64_t word;
    if (end - at >= (ptrdiff_t)sizeof word) {
        memcpy(&word, at, sizeof word);
        word = le64toh(word) ^ (ones * (unsigned char)delimiter);
        uint64_t zeros = (word - ones) & ~word & (ones << 7);
        return zeros ? at + __builtin_ctzll(zeros) / 8 : memchr(at, delimiter, (size_t)(end - at));
    }
    while (at < end && *at != delimiter)
        at++;
    return at < end ? at : NULL;
}

/* False if libcsv is needed, as for a field that starts with a quote. */
static bool split_plain(struct records *records, struct input_line line)
{
    const struct dialect dialect = records->dialect;
    const char *at = line.text, *end = line.text + line.length;
    if (dialect.backslashes && memchr(at, '\\', line.length))
        return false;
    for (records->count = 0;;) {
        while (dialect.spaced && at < end && *at == ' ')
            at++;
        if (dialect.quotes && at < end && *at == '"')
            return false;
        const char *delimiter = find_delimiter(at, end, dialect.delimiter);
        const char *stop = delimiter ? delimiter : end;
        while (dialect.spaced && stop > at && stop[-1] == ' ')
            stop--;
        add_field(records, at, (size_t)(stop - at));
        if (!delimiter)
            return true;
        at = delimiter + 1;
    }
}

static void count_spacing(struct records *records, struct input_line line)
{
    bool inside_quotes = false;
    records->spaced_delimiters = records->tight_delimiters = 0;
    for (const char *at = line.text; at + 1 < line.text + line.length; at++) {
        if (*at == '"' && records->dialect.quotes && (at == line.text || at[-1] != '\\'))
            inside_quotes = !inside_quotes;
        else if (*at == records->dialect.delimiter && !inside_quotes && at[1] != *at)
            *(at[1] == ' ' ? &records->spaced_delimiters : &records->tight_delimiters) += 1;
    }
}

/* The text is NULL for an empty field without quotes. A NUL in it stands for \". */
static void take_field(void *text, size_t length, void *context)
{
    struct records *records = context;
    struct error ignored;
    const char *value = text ? text : "";
    for (char *nul = text;
         records->fed_nul && nul && (nul = memchr(nul, 0, length - (size_t)(nul - value)));)
        *nul = '"';
    if (text && length == 0 && records->dialect.marks_empty_text) {
        value = FIELD_EMPTY_TEXT;
        length = strlen(value);
    }
    if (buffer_append(&records->unquoted, value, length, &ignored) < 0)
        records->out_of_memory = true;
    add_field(records, NULL, length);
}

static void take_row_end(int terminator, void *context)
{
    ((struct records *)context)->row_ended = true;
}

static int refuse_quote(const struct records *records, const char *what, struct error *err)
{
    return error_set(err, ERR_INPUT,
                     "line %" PRIu64 ": %s; put the field in quotes and double those inside it, or "
                     "give --no-quotes if the file quotes nothing",
                     records->line, what);
}

static bool feed(struct records *records, const char *text, size_t size)
{
    return csv_parse(&records->parser, text, size, take_field, take_row_end, records) == size;
}

/* libcsv knows no backslashes, so it gets a NUL for each \". Unless the whole file is known to have
 * them, \\ stays as it is, as it did in the rows that were read before. */
static bool feed_line(struct records *records, struct input_line line, bool backslashes)
{
    const char *at = line.text, *end = at + line.length + line.ending, *mark;
    while (backslashes && (mark = memchr(at, '\\', (size_t)(end - at))) && mark + 1 < end) {
        bool is_quote = mark[1] == '"', is_pair = mark[1] == '\\';
        records->fed_nul |= is_quote;
        size_t kept = is_quote ? 0 : is_pair && !records->dialect.backslashes ? 2 : 1;
        if (!feed(records, at, (size_t)(mark - at) + kept) || !feed(records, "", is_quote))
            return false;
        at = mark + 1 + (is_quote || is_pair);
    }
    return feed(records, at, (size_t)(end - at));
}

static int parse_quoted(struct records *records, struct input_line line, bool backslashes,
                        struct error *err)
{
    records->count = records->unquoted.size = 0;
    records->row_ended = false;
    for (size_t bytes = 0; !records->row_ended;) {
        if ((bytes += line.length + line.ending) > RECORD_BYTES_LIMIT)
            return refuse_length(records, err);
        bool parsed = feed_line(records, line, backslashes);
        if (records->out_of_memory || csv_error(&records->parser) > CSV_EPARSE)
            return error_set(err, ERR_MACHINE, "out of memory");
        if (!parsed)
            return refuse_quote(records,
                                records->place.lines > records->line
                                    ? "a quote opens here and is not closed at the end of a field"
                                    : "a quote stands in the middle of a field",
                                err);
        int more = records->row_ended ? 1 : next_line(records, &line, err);
        if (more < 0)
            return -1;
        if (more == 0 &&
            (csv_fini(&records->parser, take_field, take_row_end, records) || !records->row_ended))
            return refuse_quote(records, "a quote opens here and is never closed", err);
    }
    const char *text = records->unquoted.data;
    for (size_t i = 0; i < records->count; text += records->fields[i++].length)
        records->fields[i].text = text;
    return 0;
}

/* What is valid by RFC 4180, such as "C:\", is read so. Only a record that is not is read again. */
static int parse_either_way(struct records *records, size_t start, struct input_line line,
                            struct error *err)
{
    if (parse_quoted(records, line, records->dialect.backslashes, err) == 0)
        return 0;
    if (records->dialect.backslashes ||
        !memmem(records->text->window.data + start, records->place.offset - start, "\\\"", 2))
        return -1;
    struct error ignored;
    csv_free(&records->parser);
    start_parser(records);
    records->place = (struct text_place){start, records->line - 1};
    if (next_line(records, &line, &ignored) <= 0 || parse_quoted(records, line, true, &ignored) < 0)
        return -1;
    if (!records->backslash_line)
        records->backslash_line = records->line;
    return 0;
}

int records_next(struct records *records, struct error *err)
{
    struct input_line line;
    if (!records->peeking) {
        input_consume(records->text, records->place.offset);
        records->place.offset = 0;
    }
    size_t start = records->place.offset;
    records->line = records->place.lines + 1;
    int status = next_line(records, &line, err);
    if (status <= 0)
        return status;
    if (records->peeking)
        count_spacing(records, line);
    records->quoted = !split_plain(records, line);
    if (records->quoted && parse_either_way(records, start, line, err) < 0)
        return -1;
    if (records->count > RECORD_FIELDS_LIMIT)
        return error_set(err, ERR_INPUT, "line %" PRIu64 " has more than the limit of %d fields",
                         records->line, RECORD_FIELDS_LIMIT);
    return 1;
}

size_t records_filled(const struct records *records)
{
    size_t count = records->count;
    while (count > 0 && field_trimmed(records->fields[count - 1]).length == 0)
        count--;
    return count;
}

bool records_blank(const struct records *records, bool one_column)
{
    if (one_column)
        return records->count == 1 && records->fields[0].length == 0 && !records->quoted;
    return records_filled(records) == 0;
}

/* The bytes of a space, a tab or a no-break space at either end of a field; else 0. */
static size_t blank_bytes(struct field field, bool at_end)
{
    if (field.length == 0)
        return 0;
    char edge = field.text[at_end ? field.length - 1 : 0];
    if (edge == ' ' || edge == '\t')
        return 1;
    const char *pair = at_end && field.length >= 2 ? field.text + field.length - 2 : field.text;
    return field.length >= 2 && pair[0] == '\xc2' && pair[1] == '\xa0' ? 2 : 0;
}

struct field field_trimmed(struct field field)
{
    for (size_t bytes; (bytes = blank_bytes(field, false)) > 0; field.length -= bytes)
        field.text += bytes;
    for (size_t bytes; (bytes = blank_bytes(field, true)) > 0;)
        field.length -= bytes;
    return field;
}

struct field_label field_label(struct field field)
{
    size_t length = field.length < LABEL_BYTES ? field.length : LABEL_BYTES;
    while (length > 0 && length < field.length && (field.text[length] & 0xc0) == 0x80)
        length--;
    char *start = alloc_printf("%.*s", (int)length, field.text), *safe = text_printable(start);
    struct field_label label;
    snprintf(label.s, sizeof label.s, "\"%s%s\"", safe, length < field.length ? "..." : "");
    free(start);
    free(safe);
    return label;
}
