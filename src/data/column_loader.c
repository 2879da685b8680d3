/* Numbers are kept exact for as long as they fit 64 bits in units of the finest decimal place so
 * far, and become doubles after that. Keys are read as text, and become numbers at the end if all
 * of them are. */
#include "data/column_loader.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/text.h"
#include "data/layout.h"
#include "data/table_reader.h"
#include "data/values.h"

#define LOOKALIKE_ROWS 65536

struct builder {
    struct column_request request;
    struct typed_column *column;
    const char *parquet_type; /* as DuckDB names it; NULL in a text file */
    struct buffer values, offsets, nulls;
    struct decimal_style style;
    bool has_nulls, has_exponent;
    bool has_sure_point; /* one that cannot mark thousands */
};

static bool has_type(const struct builder *builder, const char *name)
{
    return builder->parquet_type && text_starts_with(builder->parquet_type, name);
}

static bool is_floating(const struct builder *builder)
{
    return has_type(builder, "DOUBLE") || has_type(builder, "FLOAT");
}

static bool is_text_by_type(const struct builder *builder)
{
    return has_type(builder, "VARCHAR") || has_type(builder, "BLOB") || has_type(builder, "BIT");
}

static struct field_label name_of(const struct builder *builder)
{
    return field_label((struct field){builder->column->name, strlen(builder->column->name)});
}

static bool scale_up(int64_t *units, unsigned places)
{
    for (; places > 0; places--)
        if (__builtin_mul_overflow(*units, 10, units))
            return false;
    return true;
}

/* Appends a number to an exact column, whose earlier rows get its places if it has more. False,
 * with nothing changed, if one of them would overflow. There is room in `values`. */
static bool append_exact(struct typed_column *column, struct buffer *values,
                         struct exact_number number)
{
    int64_t *units = (int64_t *)values->data;
    size_t rows = values->size / sizeof *units;
    if (number.places > column->places) {
        for (size_t row = 0; row < rows; row++)
            if (!scale_up(&(int64_t){units[row]}, number.places - column->places))
                return false;
        for (size_t row = 0; row < rows; row++)
            scale_up(&units[row], number.places - column->places);
        column->places = number.places;
    }
    if (!scale_up(&number.units, column->places - number.places))
        return false;
    units[rows] = number.units;
    values->size += sizeof *units;
    return true;
}

static void turn_to_doubles(struct builder *builder)
{
    for (size_t at = 0; at < builder->values.size; at += sizeof(double)) {
        struct exact_number number = {.places = builder->column->places};
        memcpy(&number.units, builder->values.data + at, sizeof number.units);
        memcpy(builder->values.data + at, &(double){value_as_real(number)}, sizeof(double));
    }
    builder->column->type = COLUMN_DOUBLE;
    builder->column->places = 0;
}

static int refuse_text(const struct builder *builder, struct field field, struct error *err)
{
    bool has_letter = false;
    for (size_t at = 0; at < field.length; at++)
        has_letter |= (field.text[at] | 0x20) >= 'a' && (field.text[at] | 0x20) <= 'z';
    if (has_letter)
        error_record(err, ERR_INPUT, "%s is not a finite number; leave a missing value empty",
                     field_label(field).s);
    return error_prefix(err, "%s needs numbers in column %s", builder->request.function,
                        name_of(builder).s);
}

/* Gives 1 for an exact number, 0 for one that only a double can hold, or -1. */
static int read_number(struct builder *builder, struct field field, struct exact_number *exact,
                       double *real, struct error *err)
{
    if (builder->style.mark != ',') {
        bool is_exact = !is_floating(builder) && value_exact(field, exact);
        if (is_exact || value_real(field, has_type(builder, "FLOAT"), real)) {
            if (memchr(field.text, '.', field.length)) {
                builder->style.mark = '.';
                builder->has_sure_point = builder->has_sure_point || !value_might_group(field);
            }
            builder->has_exponent |= !is_exact && (memchr(field.text, 'e', field.length) ||
                                                   memchr(field.text, 'E', field.length));
            return is_exact;
        }
    }
    if (value_decimal(field, &builder->style, &exact->units, err) < 0)
        return refuse_text(builder, field, err);
    builder->has_sure_point |= builder->style.mark == '.';
    for (exact->places = DECIMAL_PLACES; exact->places > builder->style.places; exact->places--)
        exact->units /= 10;
    return 1;
}

static int add_number(struct builder *builder, struct field field, struct error *err)
{
    struct exact_number exact = {0};
    double real = 0;
    int is_exact = field.length == 0 ? 1 : read_number(builder, field, &exact, &real, err);
    if (is_exact < 0 || buffer_reserve(&builder->values, sizeof real, err) < 0)
        return -1;
    if (builder->column->type != COLUMN_DOUBLE) {
        if (is_exact && append_exact(builder->column, &builder->values, exact))
            return 0;
        turn_to_doubles(builder);
    }
    real = is_exact ? value_as_real(exact) : real;
    return buffer_append(&builder->values, &real, sizeof real, err);
}

static bool field_is(struct field field, const char *text)
{
    return field.length == strlen(text) && memcmp(field.text, text, field.length) == 0;
}

static int add_text(struct builder *builder, struct field field, struct error *err)
{
    if (builder->parquet_type && field_is(field, FIELD_EMPTY_TEXT))
        field.length = 0;
    if (field_is(field, "-0.0") && is_floating(builder))
        field = (struct field){field.text + 1, field.length - 1};
    uint64_t end = builder->values.size + field.length;
    if (field.length > 0 && buffer_append(&builder->values, field.text, field.length, err) < 0)
        return -1;
    return buffer_append(&builder->offsets, &end, sizeof end, err);
}

static int add_field(struct builder *builder, struct field field, struct error *err)
{
    if (builder->request.use == USE_AS_NUMBER)
        field = field_trimmed(field);
    uint8_t is_null = field.length == 0;
    builder->has_nulls |= is_null;
    if (buffer_append(&builder->nulls, &is_null, 1, err) < 0)
        return -1;
    return builder->request.use == USE_AS_KEY      ? add_text(builder, field, err)
           : builder->request.use == USE_AS_NUMBER ? add_number(builder, field, err)
                                                   : 0;
}

static uint64_t text_count(const struct builder *builder)
{
    return excess(builder->offsets.size / sizeof(uint64_t), 1);
}

static struct field text_at(const struct builder *builder, uint64_t row)
{
    const uint64_t *offsets = (const uint64_t *)builder->offsets.data;
    return (struct field){builder->values.data ? builder->values.data + offsets[row] : "",
                          offsets[row + 1] - offsets[row]};
}

/* A plus sign or a leading zero marks a code, such as a telephone number or a postcode. */
static bool read_key_number(struct field field, struct exact_number *number)
{
    size_t first = field.length > 0 && field.text[0] == '-';
    return value_exact(field, number) && is_digit(field.text[first]) &&
           is_digit(field.text[field.length - 1]) &&
           (field.text[first] != '0' || field.length == 1 ||
            (first + 1 < field.length && field.text[first + 1] == '.'));
}

static int turn_keys_to_numbers(struct builder *builder, struct column_set *set, struct error *err)
{
    struct typed_column column = {builder->column->name, COLUMN_INT64};
    struct buffer numbers = {0};
    uint32_t places_seen = 0;
    for (uint64_t row = 0; row < text_count(builder); row++) {
        struct exact_number number = {0};
        bool is_null = builder->nulls.data[row];
        int status = buffer_reserve(&numbers, sizeof number.units, err);
        if (status < 0 || (!is_null && !read_key_number(text_at(builder, row), &number)) ||
            !append_exact(&column, &numbers, number)) {
            buffer_free(&numbers);
            return status;
        }
        places_seen |= (uint32_t)!is_null << number.places;
    }
    if (!builder->parquet_type && (places_seen & (places_seen - 1)))
        alloc_append(&set->note, "; ",
                     "column %s was taken as numbers, so that 1.1 and 1.10 would be one key",
                     name_of(builder).s);
    buffer_free(&builder->values);
    buffer_free(&builder->offsets);
    builder->values = numbers;
    *builder->column = column;
    return 0;
}

static int note_lookalikes(const struct builder *builder, struct column_set *set, struct error *err)
{
    struct dictionary *texts = dictionary_new();
    int status = 0;
    for (uint64_t row = 0, id; row < smaller(text_count(builder), LOOKALIKE_ROWS) && status == 0;
         row++)
        status = dictionary_add(texts, text_at(builder, row).text, text_at(builder, row).length,
                                &id, err);
    char *alike = status == 0 ? dictionary_lookalikes(texts) : NULL;
    if (alike)
        alloc_append(&set->note, "; ", "%s", alike);
    free(alike);
    dictionary_free(texts);
    return status;
}

/* Integers take 32 bits if all of them fit, unless a Parquet file gives them 64. */
static void choose_exact_type(struct builder *builder)
{
    uint64_t rows = builder->values.size / sizeof(int64_t);
    char *bytes = builder->values.data;
    bool is_narrow = !has_type(builder, "BIGINT") && !has_type(builder, "UBIGINT");
    if (builder->column->places > 0) {
        builder->column->type = COLUMN_DECIMAL;
        return;
    }
    for (uint64_t row = 0; row < rows && is_narrow; row++)
        is_narrow = ((int64_t *)bytes)[row] == (int32_t)((int64_t *)bytes)[row];
    if (!is_narrow)
        return;
    for (uint64_t row = 0; row < rows; row++) {
        int64_t wide;
        memcpy(&wide, bytes + row * sizeof wide, sizeof wide);
        memcpy(bytes + row * sizeof(int32_t), &(int32_t){(int32_t)wide}, sizeof(int32_t));
    }
    builder->values.size /= 2;
    builder->column->type = COLUMN_INT32;
}

static void *move_to_set(struct buffer *buffer, struct column_set *set, enum pages pages,
                         struct error *err)
{
    static const char padding[COLUMN_PADDING_BYTES];
    struct region *region = &set->regions[set->region_count];
    if (buffer_append(buffer, padding, sizeof padding, err) < 0 ||
        buffer_move_to_region(buffer, region, pages, err) < 0)
        return NULL;
    set->region_count++;
    return region->base;
}

static void note_numbers(const struct builder *builder, struct column_set *set)
{
    bool is_meant_exact = builder->parquet_type ? !is_floating(builder)
                                                : !builder->style.mark && !builder->has_exponent;
    if (builder->column->type == COLUMN_DOUBLE && is_meant_exact)
        alloc_append(&set->note, "; ",
                     "column %s does not fit 64 bits exactly and was read as doubles, so its "
                     "aggregates are rounded",
                     name_of(builder).s);
    if (builder->style.mark == '.' && !builder->has_sure_point && !builder->parquet_type)
        alloc_append(&set->note, "; ",
                     "the points in column %s were read as decimal points (if they mark "
                     "thousands, remove them)",
                     name_of(builder).s);
}

static int finish_column(struct builder *builder, struct column_set *set, enum pages pages,
                         struct error *err)
{
    struct typed_column *column = builder->column;
    if (column->type == COLUMN_TEXT && !is_text_by_type(builder) &&
        turn_keys_to_numbers(builder, set, err) < 0)
        return -1;
    if (column->type == COLUMN_INT64)
        choose_exact_type(builder);
    note_numbers(builder, set);
    if (column->type == COLUMN_TEXT) {
        if (note_lookalikes(builder, set, err) < 0)
            return -1;
        column->offsets = move_to_set(&builder->offsets, set, pages, err);
        if (!column->offsets)
            return -1;
    }
    if (builder->has_nulls) {
        column->nulls = move_to_set(&builder->nulls, set, pages, err);
        if (!column->nulls)
            return -1;
    }
    column->values = builder->request.use == USE_FOR_NULLS
                         ? column_set_array(set, set->rows * sizeof(int32_t), pages, err)
                         : move_to_set(&builder->values, set, pages, err);
    return column->values ? 0 : -1;
}

static int start_column(struct builder *builder, const struct table_reader *reader, size_t index,
                        struct error *err)
{
    static const enum column_type first_types[] = {
        [USE_AS_KEY] = COLUMN_TEXT, [USE_AS_NUMBER] = COLUMN_INT64, [USE_FOR_NULLS] = COLUMN_INT32};
    const char *header = table_reader_name(reader, index);
    const char *spelled = header ? header : builder->request.name;
    struct field name = field_trimmed((struct field){spelled, strlen(spelled)});
    *builder->column = (struct typed_column){alloc_printf("%.*s", (int)name.length, name.text),
                                             first_types[builder->request.use]};
    builder->parquet_type = table_reader_type(reader, index);
    if (builder->request.use == USE_AS_NUMBER && is_text_by_type(builder))
        return error_set(err, ERR_INPUT, "%s needs numbers, but column %s holds text",
                         builder->request.function, name_of(builder).s);
    return builder->request.use == USE_AS_KEY
               ? buffer_append(&builder->offsets, &(uint64_t){0}, sizeof(uint64_t), err)
               : 0;
}

static int read_rows(struct builder *builders, struct column_set *set, struct table_reader *reader,
                     struct error *err)
{
    struct field fields[MOST_COLUMNS];
    int status;
    for (; (status = table_reader_next(reader, fields, err)) > 0; set->rows++)
        for (size_t i = 0; i < set->count; i++)
            if (add_field(&builders[i], fields[i], err) < 0)
                return table_reader_blame(reader, err);
    set->note = table_reader_note(reader);
    return status;
}

int column_set_load(struct column_set *set, const struct key_request *file,
                    const struct column_request *requests, size_t count, struct error *err)
{
    struct builder builders[MOST_COLUMNS] = {0};
    struct wanted_column wanted[MOST_COLUMNS];
    struct table_reader *reader;
    *set = (struct column_set){.count = count};
    if (key_column_is_raw(file->path))
        return error_set(err, ERR_INPUT, "%s is one column of raw keys; drop --by and --agg",
                         file->path);
    for (size_t i = 0; i < count; i++)
        if (wanted_column_parse(requests[i].name, requests[i].use == USE_AS_KEY ? "--by" : "--agg",
                                &wanted[i], err) < 0)
            return -1;
    size_t not_keys = 0;
    for (size_t i = 0; i < count; i++)
        not_keys += requests[i].use != USE_AS_KEY;
    if (table_reader_open(&reader, file->path, &file->table,
                          (struct wanted_columns){wanted, count, not_keys, .with_types = true},
                          err) < 0)
        return -1;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        builders[i] = (struct builder){requests[i], &set->columns[i]};
        status = start_column(&builders[i], reader, i, err);
    }
    if (status == 0)
        status = read_rows(builders, set, reader, err);
    for (struct builder *builder = builders; builder < builders + count; builder++) {
        if (status == 0)
            status = finish_column(builder, set, file->pages, err);
        buffer_free(&builder->values);
        buffer_free(&builder->offsets);
        buffer_free(&builder->nulls);
    }
    table_reader_close(reader);
    return status;
}
