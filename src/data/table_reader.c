/* Holds each row of a table to the width of its first, and hands on the wanted fields. */
#include "data/table_reader.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "data/layout.h"
#include "data/parquet.h"

struct table_reader {
    const char *path;
    struct wanted_columns wanted;
    struct input text, parquet_file;
    bool is_parquet;
    struct parquet_query query;
    struct records rows;
    struct layout layout;

    size_t indexes[TABLE_WANTED_LIMIT];
    char *names[TABLE_WANTED_LIMIT], *types[TABLE_WANTED_LIMIT];
    char **header; /* every name, to know the header when it comes again */
    size_t header_count, least_fields, most_fields;
    bool holds_first_row;

    /* Blank rows that might have been empty values, and that no row has followed yet. */
    uint64_t row_count, blanks_pending;
    struct table_notes notes;
};

static char *copy_field(struct field field)
{
    return alloc_printf("%.*s", (int)field.length, field.text);
}

/* Takes the first row, be it header or data, as the measure of all. */
static int take_first_row(struct table_reader *reader, struct error *err)
{
    const struct records *row = &reader->rows;
    bool is_header = reader->layout.has_header;
    reader->least_fields = records_filled(row);
    reader->most_fields = row->count;
    reader->holds_first_row = !is_header;
    for (size_t i = 0; i < reader->wanted.count; i++) {
        if (header_find(row, is_header, reader->wanted.items[i], &reader->indexes[i], err) < 0)
            return -1;
        if (reader->indexes[i] >= reader->least_fields)
            reader->least_fields = reader->indexes[i] + 1;
        if (is_header)
            reader->names[i] = copy_field(row->fields[reader->indexes[i]]);
    }
    for (size_t i = 0; is_header && i < records_filled(row); i++)
        APPEND(reader->header, reader->header_count, copy_field(row->fields[i]));
    return 0;
}

static int open_text(struct table_reader *reader, const struct table_options *options,
                     struct error *err)
{
    struct layout *layout = &reader->layout;
    const struct wanted_column *first = layout_deciding_column(reader->wanted);
    bool needs_header = first->name && first->number == 0;
    if (needs_header && options->header == HEADER_ABSENT)
        return error_set(err, ERR_INPUT, "with --no-header a column has no name; give its number");
    if (input_start_text(&reader->text, err) < 0 ||
        layout_find(&reader->text, reader->path, options, reader->wanted, layout, err) < 0)
        return -1;
    if (layout->is_empty && needs_header)
        return error_set(err, ERR_INPUT, "it is empty, so there is no column %s",
                         field_label((struct field){first->name, strlen(first->name)}).s);
    if (layout->is_empty)
        return 0;
    records_start(&reader->rows, &reader->text, layout->start, layout->dialect);
    if (records_next(&reader->rows, err) < 0)
        return -1;
    if (take_first_row(reader, err) == 0)
        return 0;
    if (layout->names_line > reader->rows.line) {
        struct error cause = *err;
        error_record(err, ERR_INPUT,
                     "%s; if line %" PRIu64 " is the header, give --skip-lines %" PRIu64,
                     cause.message, layout->names_line, layout->names_line - 1);
    } else if (layout->names_line > 0 && layout->names_line < reader->rows.line) {
        struct error cause = *err;
        error_record(err, ERR_INPUT,
                     "%s; if line %" PRIu64 " heads a single column, give --delimiter none",
                     cause.message, layout->names_line);
    }
    return -1;
}

/* Starts a query and reads its header line. */
static int query_parquet(struct table_reader *reader, enum parquet_part part, struct error *err)
{
    records_free(&reader->rows);
    input_close(&reader->text);
    if (parquet_start(&reader->query, reader->parquet_file.fd, part, reader->indexes,
                      reader->wanted.count, &reader->text, err) < 0 ||
        (reader->text.ended && parquet_finish(&reader->query, err) < 0))
        return -1;
    records_start(&reader->rows, &reader->text, (struct text_place){0},
                  (struct dialect){',', true, .marks_empty_text = true});
    int status = records_next(&reader->rows, err);
    return status == 0 ? error_set(err, ERR_INPUT, "duckdb finds no columns in it") : status;
}

static int take_types(struct table_reader *reader, struct error *err)
{
    if (query_parquet(reader, PARQUET_TYPES, err) < 0)
        return -1;
    for (size_t i = 0; i < reader->wanted.count && i < reader->rows.count; i++)
        reader->types[i] = copy_field(reader->rows.fields[i]);
    parquet_abandon(&reader->query);
    return 0;
}

static int open_parquet(struct table_reader *reader, const struct table_options *options,
                        struct error *err)
{
    reader->parquet_file = reader->text;
    reader->text = (struct input){0};
    if (options->given)
        return error_set(err, ERR_INPUT, "it is Parquet, and %s is for text; drop it",
                         options->given);
    if (reader->parquet_file.gzip || lseek(reader->parquet_file.fd, 0, SEEK_CUR) < 0)
        return error_set(err, ERR_INPUT,
                         "Parquet cannot be read from a pipe or through gzip; name the plain file");
    reader->layout.has_header = true;
    if (query_parquet(reader, PARQUET_NAMES, err) < 0 || take_first_row(reader, err) < 0)
        return -1;
    parquet_abandon(&reader->query);
    if ((reader->wanted.with_types && take_types(reader, err) < 0) ||
        query_parquet(reader, PARQUET_ROWS, err) < 0)
        return -1;
    for (size_t i = 0; i < reader->wanted.count; i++)
        reader->indexes[i] = i;
    reader->least_fields = reader->most_fields = reader->wanted.count;
    return 0;
}

static int open_table(struct table_reader *reader, const struct table_options *options,
                      struct error *err)
{
    const struct input_window *head = &reader->text.window;
    if (input_need(&reader->text, INPUT_SAMPLE_BYTES, err) < 0)
        return -1;
    /* A column may be called PAR1, but no text goes on with a control character. */
    reader->is_parquet = input_starts_with(&reader->text, "PAR1", 4) && head->size > 4 &&
                         (head->data[4] == '\x15' || memchr(head->data, 0, head->size));
    return (reader->is_parquet ? open_parquet : open_text)(reader, options, err);
}

int table_reader_open(struct table_reader **opened, const char *path,
                      const struct table_options *options, struct wanted_columns wanted,
                      struct error *err)
{
    struct input input;
    if (input_open(&input, path, err) < 0)
        return -1;
    struct table_reader *reader = alloc_zeroed(1, sizeof *reader);
    *reader = (struct table_reader){path, wanted, input};
    if (open_table(reader, options, err) < 0) {
        table_reader_close(reader);
        return error_prefix(err, "%s", input_name(path));
    }
    *opened = reader;
    return 0;
}

/* Files that were joined with cat each bring their header, and may bring a byte-order mark. */
static bool repeats_header(const struct table_reader *reader)
{
    if (reader->header_count < 2 || reader->rows.count < reader->header_count)
        return false;
    for (size_t i = reader->header_count; i-- > 0;) {
        struct field field = reader->rows.fields[i];
        if (i == 0 && field.length >= 3 && memcmp(field.text, "\xef\xbb\xbf", 3) == 0)
            field = (struct field){field.text + 3, field.length - 3};
        if ((field.length > 0 && field.text[0] != reader->header[i][0]) ||
            strncmp(reader->header[i], field.text, field.length) != 0 ||
            reader->header[i][field.length])
            return false;
    }
    return true;
}

static bool skips_row(struct table_reader *reader)
{
    if (reader->is_parquet)
        return false;
    if (records_blank(&reader->rows, reader->most_fields == 1)) {
        reader->blanks_pending += reader->rows.count >= reader->most_fields;
        return true;
    }
    reader->notes.blanks_skipped += reader->blanks_pending;
    reader->blanks_pending = 0;
    bool repeats = repeats_header(reader);
    reader->notes.headers_skipped += repeats;
    return repeats;
}

static bool has_space_before_quote(const struct records *row)
{
    for (size_t i = 0; i < row->count; i++) {
        struct field field = field_trimmed(row->fields[i]);
        if (field.length > 0 && field.text[0] == '"' && field.text > row->fields[i].text)
            return true;
    }
    return false;
}

static int refuse_width(const struct table_reader *reader, struct error *err)
{
    size_t count = reader->rows.count;
    bool is_short = count < reader->least_fields;
    const char *fix =
        is_short ? "is the file cut short, or is that line no row of the table?"
        : has_space_before_quote(&reader->rows)
            ? "a quote opens a field only with no space before it, or with one in every row"
        : reader->most_fields == 1 ? "put the value in quotes, or give --delimiter none"
                                   : "put a value that holds the delimiter in quotes";
    return error_set(
        err, ERR_INPUT, "line %" PRIu64 " has %zu field%s where line %" PRIu64 " has %zu; %s",
        reader->rows.line, count, count == 1 ? "" : "s", reader->layout.start.lines + 1,
        is_short ? reader->least_fields : reader->most_fields, fix);
}

static int next_row(struct table_reader *reader, struct error *err)
{
    if (reader->layout.is_empty)
        return 0;
    if (reader->holds_first_row) {
        reader->holds_first_row = false;
        return 1;
    }
    const struct records *row = &reader->rows;
    int status;
    while ((status = records_next(&reader->rows, err)) > 0 && skips_row(reader))
        continue;
    /* A last line that duckdb broke off is explained by its own message. */
    if (status >= 0 && reader->text.ended && parquet_finish(&reader->query, err) < 0)
        return -1;
    if (status > 0 &&
        (row->count < reader->least_fields ||
         (row->count > reader->most_fields && records_filled(row) > reader->most_fields)))
        return refuse_width(reader, err);
    return status;
}

int table_reader_next(struct table_reader *reader, struct field *fields, struct error *err)
{
    int status = next_row(reader, err);
    if (status < 0)
        return error_prefix(err, "%s", input_name(reader->path));
    for (size_t i = 0; status > 0 && i < reader->wanted.count; i++)
        fields[i] = reader->rows.fields[reader->indexes[i]];
    if (status > 0 && !reader->is_parquet)
        table_notes_add_row(&reader->notes, &reader->layout, &reader->rows, fields,
                            reader->wanted.count - reader->wanted.not_keys);
    reader->row_count += (unsigned)status;
    return status;
}

void table_reader_close(struct table_reader *reader)
{
    if (!reader)
        return;
    parquet_abandon(&reader->query);
    records_free(&reader->rows);
    input_close(&reader->text);
    input_close(&reader->parquet_file);
    for (size_t i = 0; i < reader->wanted.count; i++) {
        free(reader->names[i]);
        free(reader->types[i]);
    }
    for (size_t i = 0; i < reader->header_count; i++)
        free(reader->header[i]);
    free(reader->header);
    free(reader);
}

const char *table_reader_name(const struct table_reader *reader, size_t wanted)
{
    return reader->names[wanted];
}

const char *table_reader_type(const struct table_reader *reader, size_t wanted)
{
    return reader->types[wanted];
}

int table_reader_blame(const struct table_reader *reader, struct error *err)
{
    bool is_parquet = reader->is_parquet;
    return error_prefix(err, "%s: %s %" PRIu64, input_name(reader->path),
                        is_parquet ? "row" : "line",
                        is_parquet ? reader->row_count : reader->rows.line);
}

char *table_reader_note(const struct table_reader *reader)
{
    struct table_notes found = reader->notes;
    /* A database writes a row of NULLs as a blank row, at either end of a table too. */
    found.blanks_might_be_nulls = reader->wanted.with_types;
    if (found.blanks_might_be_nulls)
        found.blanks_skipped += reader->layout.blanks_above + reader->blanks_pending;
    char *notes = table_notes_text(&found, &reader->layout, &reader->rows);
    char *note = notes ? alloc_printf("%s: %s", input_name(reader->path), notes) : NULL;
    free(notes);
    return note;
}

bool table_reader_is_parquet(const struct table_reader *reader)
{
    return reader->is_parquet;
}
