/* Lines in, records out. libcsv reads each record that has a field in quotes. Any other line is cut
 * at its delimiters, which is several times as fast and keeps the inch in 5" disk. */
#include "data/records.h"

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

/* libcsv would otherwise cut spaces off a field, and they are part of a key. */
static int is_never_space(unsigned char character)
{
    return 0;
}

void records_start(struct records *records, struct input *text, struct text_place place,
                   char delimiter, bool quotes)
{
    *records =
        (struct records){.place = place, .text = text, .delimiter = delimiter, .quotes = quotes};
    csv_init(&records->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_space_func(&records->parser, is_never_space);
    /* To libcsv a delimiter that is a line's end would join the lines. No text holds a NUL. */
    csv_set_delim(&records->parser, delimiter == '\n' ? '\0' : (unsigned char)delimiter);
    csv_set_blk_size(&records->parser, PARSER_BLOCK_BYTES);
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
    records->place.offset += line->length + line->ending;
    records->place.lines++;
    if (memchr(line->text, '\0', line->length))
        return error_set(err, ERR_INPUT,
                         "line %" PRIu64 " has a NUL byte, so this is not text; raw 64-bit keys "
                         "need a file name that ends in .u64",
                         records->place.lines);
    return line->length > RECORD_BYTES_LIMIT ? refuse_length(records, err) : 1;
}

static void add_field(struct records *records, const char *text, size_t length)
{
    if (records->count > RECORD_FIELDS_LIMIT)
        return;
    if (records->count == records->capacity) {
        records->capacity = 2 * records->capacity + 16;
        records->fields = alloc_resize(records->fields, records->capacity, sizeof(struct field));
    }
    records->fields[records->count++] = (struct field){text, length};
}

/* False if a field starts with a quote. */
static bool split_plain(struct records *records, struct input_line line)
{
    const char *at = line.text, *end = line.text + line.length;
    for (records->count = 0;;) {
        if (records->quotes && at < end && *at == '"')
            return false;
        const char *delimiter = memchr(at, records->delimiter, (size_t)(end - at));
        add_field(records, at, (size_t)((delimiter ? delimiter : end) - at));
        if (!delimiter)
            return true;
        at = delimiter + 1;
    }
}

static void take_field(void *text, size_t length, void *context)
{
    struct records *records = context;
    struct error ignored;
    if (buffer_append(&records->unquoted, text ? text : "", length, &ignored) < 0)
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

static int parse_quoted(struct records *records, struct input_line line, struct error *err)
{
    records->count = records->unquoted.size = 0;
    records->row_ended = false;
    for (size_t bytes = 0; !records->row_ended;) {
        size_t size = line.length + line.ending;
        if ((bytes += size) > RECORD_BYTES_LIMIT)
            return refuse_length(records, err);
        size_t parsed =
            csv_parse(&records->parser, line.text, size, take_field, take_row_end, records);
        if (records->out_of_memory || csv_error(&records->parser) > CSV_EPARSE)
            return error_set(err, ERR_MACHINE, "out of memory");
        if (parsed < size)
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

int records_next(struct records *records, struct error *err)
{
    struct input_line line;
    if (!records->peeking) {
        input_consume(records->text, records->place.offset);
        records->place.offset = 0;
    }
    records->line = records->place.lines + 1;
    int status = next_line(records, &line, err);
    if (status <= 0)
        return status;
    records->quoted = !split_plain(records, line);
    if (records->quoted && parse_quoted(records, line, err) < 0)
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
