/* Keeps a column as numbers while each field is the one plain spelling of a number, so that keys
 * equal as numbers are equal as text. At the first that is not, all become ids of their text. */
#include "data/key_column.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/interrupt.h"
#include "base/random.h"
#include "data/dictionary.h"
#include "data/layout.h"
#include "data/table_reader.h"
#include "data/values.h"

struct builder {
    struct key_column *column;
    struct buffer keys;
    bool has_huge; /* a number past 2^63-1, which rules negative ones out */
};

static bool key_as_number(struct builder *builder, struct field field, uint64_t *key)
{
    struct key_column *column = builder->column;
    if (field.length == 0) {
        column->has_empty = true;
        *key = column->empty_key;
        return true;
    }
    bool negative;
    if (!value_plain_integer(field, key, &negative) || *key == column->empty_key)
        return false;
    bool huge = !negative && *key > INT64_MAX;
    if (negative ? builder->has_huge : huge && column->kind == KEYS_SIGNED)
        return false;
    builder->has_huge |= huge;
    if (negative)
        column->kind = KEYS_SIGNED;
    return true;
}

static int turn_to_text(struct builder *builder, struct error *err)
{
    struct key_column *column = builder->column;
    uint64_t *keys = (uint64_t *)builder->keys.data;
    column->dictionary = dictionary_new();
    for (size_t row = 0; row < builder->keys.size / sizeof *keys; row++) {
        char digits[KEY_DIGITS_SIZE];
        const char *text = key_column_text(column, keys[row], digits);
        if (dictionary_add(column->dictionary, text, strlen(text), &keys[row], err) < 0)
            return -1;
    }
    column->kind = KEYS_TEXT;
    return 0;
}

static int add_key(struct builder *builder, struct field field, struct error *err)
{
    struct key_column *column = builder->column;
    uint64_t key = 0;
    if (column->kind != KEYS_TEXT && !key_as_number(builder, field, &key) &&
        turn_to_text(builder, err) < 0)
        return -1;
    if (column->kind == KEYS_TEXT &&
        dictionary_add(column->dictionary, field.text, field.length, &key, err) < 0)
        return -1;
    return buffer_append(&builder->keys, &key, sizeof key, err);
}

static int read_table(struct builder *builder, const struct key_request *request, struct error *err)
{
    struct wanted_column wanted;
    struct table_reader *reader;
    if (wanted_column_parse(request->column, "--column", &wanted, err) < 0 ||
        table_reader_open(&reader, request->path, &request->table,
                          (struct wanted_columns){&wanted, 1}, err) < 0)
        return -1;
    /* Any number would do: a column that has this very one is kept as text. */
    builder->column->empty_key = mix64(UINT64_MAX);
    struct field field;
    int status;
    while ((status = table_reader_next(reader, &field, err)) > 0) {
        if (add_key(builder, field, err) < 0) {
            status = table_reader_blame(reader, err);
            break;
        }
    }
    builder->column->name = alloc_string(table_reader_name(reader, 0));
    builder->column->has_nulls = table_reader_is_parquet(reader);
    char *note = table_reader_note(reader);
    char *alike =
        builder->column->dictionary ? dictionary_lookalikes(builder->column->dictionary) : NULL;
    if (note || alike)
        builder->column->note =
            alloc_printf("%s%s%s", note ? note : "", note && alike ? "; " : "", alike ? alike : "");
    free(note);
    free(alike);
    table_reader_close(reader);
    return status;
}

bool key_column_is_raw(const char *path)
{
    const char *extension = strcasestr(strrchr(path, '/') ? strrchr(path, '/') : path, ".u64");
    return extension && (extension[4] == '\0' || strcasecmp(extension + 4, ".gz") == 0);
}

static int read_raw(struct buffer *keys, struct input *input, const struct key_request *request,
                    struct error *err)
{
    if (request->table.given || (request->column && strcmp(request->column, "1") != 0))
        return error_set(err, ERR_INPUT, "it is one column of raw keys; drop %s",
                         request->table.given ? request->table.given : "--column");
    /* The first key may well begin with the two bytes that mark gzip, so the name decides. */
    input->never_gzip = !strcasestr(request->path + strlen(request->path) - 3, ".gz");
    for (; !input->ended; input_consume(input, input->window.size)) {
        if (interrupted())
            return error_set(err, ERR_INPUT, "interrupted before its end");
        if (input_need(input, sizeof(uint64_t), err) < 0 ||
            buffer_append(keys, input->window.data, input->window.size, err) < 0)
            return -1;
    }
    if (keys->size % sizeof(uint64_t) != 0)
        return error_set(err, ERR_INPUT,
                         "its %zu bytes are not a whole number of 8-byte keys; is it cut short?",
                         keys->size);
    uint64_t *values = (uint64_t *)keys->data;
    for (size_t row = 0; row < keys->size / sizeof *values; row++)
        values[row] = le64toh(values[row]);
    return 0;
}

int key_column_load(struct key_column *column, const struct key_request *request, struct error *err)
{
    *column = (struct key_column){0};
    struct builder builder = {column};
    struct input input = {0};
    int status;
    if (!key_column_is_raw(request->path))
        status = read_table(&builder, request, err);
    else if ((status = input_open(&input, request->path, err)) == 0 &&
             (status = read_raw(&builder.keys, &input, request, err)) < 0)
        error_record_prefix(err, "%s", request->path);
    input_close(&input);
    column->rows = builder.keys.size / sizeof *column->keys;
    if (status < 0 ||
        buffer_move_to_region(&builder.keys, &column->region, request->pages, err) < 0) {
        buffer_free(&builder.keys);
        key_column_free(column);
        return -1;
    }
    column->keys = column->region.base;
    return 0;
}

void key_column_free(struct key_column *column)
{
    region_free(&column->region);
    dictionary_free(column->dictionary);
    free(column->name);
    free(column->note);
    *column = (struct key_column){0};
}

bool key_column_is_null(const struct key_column *column, uint64_t key)
{
    if (column->kind == KEYS_TEXT)
        return column->has_nulls && !*dictionary_text(column->dictionary, key);
    return column->has_nulls && column->has_empty && key == column->empty_key;
}

const char *key_column_text(const struct key_column *column, uint64_t key,
                            char digits[KEY_DIGITS_SIZE])
{
    if (column->kind == KEYS_TEXT) {
        const char *text = dictionary_text(column->dictionary, key);
        return column->has_nulls && strcmp(text, FIELD_EMPTY_TEXT) == 0 ? "" : text;
    }
    if (column->has_empty && key == column->empty_key)
        return "";
    if (column->kind == KEYS_SIGNED)
        snprintf(digits, KEY_DIGITS_SIZE, "%" PRId64, (int64_t)key);
    else
        snprintf(digits, KEY_DIGITS_SIZE, "%" PRIu64, key);
    return digits;
}
