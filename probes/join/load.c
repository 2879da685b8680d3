/* Turns the fields of orders and lineitem into columns. Keys match when their text does, and an
 * empty field is SQL's NULL: as a key or a date it joins nothing, and as a price it adds nothing.
 */
#include "probes/join/load.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "data/table_reader.h"
#include "data/values.h"

#define LOADED_ROWS 4096
/* A key is its own number below this bit, and otherwise this bit and the id of its text. */
#define TEXT_KEY (UINT64_C(1) << 63)
#define KEY_OF_NO_ORDER UINT64_MAX

enum {
    FIELD_KEY,
    FIELD_FIGURE, /* the date or the price */
    FIELD_LABEL,
    FIELD_COUNT
};

struct loader {
    struct query *query;
    const struct table_options *options;
    struct dictionary *text_keys;
    struct decimal_style style;
    struct reference reference;
    const struct row_sink *sink;
    struct buffer columns[COLUMN_COUNT];

    /* Keys such as 7.0 in one table only would quietly miss the 7 of the other. */
    uint64_t odd_line_items; /* neither a plain number nor an order's text */
    struct field_label odd_line_item, odd_order;
    bool text_key_matched;
};

struct table_source {
    const struct table_shape *shape;
    enum join_column figure;
    size_t places[FIELD_COUNT]; /* in dbgen's files, which have no header */
    /* 1 if it made a row, 0 if the row is of no use, or -1. */
    int (*parse)(struct loader *, const struct field *, const struct rows *, struct error *);
    int (*take)(struct loader *, const struct rows *, struct error *);
};

static bool key_is_number(struct field field, uint64_t *key)
{
    bool negative;
    return value_plain_integer(field, key, &negative) && *key < TEXT_KEY;
}

/* As databases export it, too. */
static bool is_null(struct field key)
{
    return key.length == 0 || (key.length == 2 && memcmp(key.text, "\\N", 2) == 0) ||
           (key.length == 4 && memcmp(key.text, "NULL", 4) == 0);
}

static bool is_odd(struct field key)
{
    uint64_t number;
    bool negative;
    return !is_null(key) && !value_plain_integer(key, &number, &negative);
}

static int parse_label(struct dictionary *labels, const char *column, struct field field,
                       uint8_t *code, struct error *err)
{
    uint64_t id;
    if (dictionary_add(labels, field.text, field.length, &id, err) < 0)
        return -1;
    if (id >= MAX_LABELS)
        return error_set(err, ERR_INPUT,
                         "with %s, %s has more than the limit of %d different values; is it the "
                         "right column?",
                         field_label(field).s, column, MAX_LABELS);
    *code = (uint8_t)id;
    return 1;
}

static int parse_order(struct loader *loader, const struct field *fields, const struct rows *row,
                       struct error *err)
{
    const char *const *names = tpch_shape.inners[0].columns;
    struct field key = fields[FIELD_KEY];
    if (is_null(key) || field_trimmed(fields[FIELD_FIGURE]).length == 0)
        return 0;
    if (value_date(fields[FIELD_FIGURE], rows_filters(row), err) < 0)
        return error_prefix(err, "%s", names[COLUMN_FILTER]);
    if (!key_is_number(key, rows_keys(row, 0))) {
        if (dictionary_add(loader->text_keys, key.text, key.length, rows_keys(row, 0), err) < 0)
            return -1;
        *rows_keys(row, 0) |= TEXT_KEY;
        if (!loader->odd_order.s[0] && is_odd(key))
            loader->odd_order = field_label(key);
    }
    return parse_label(loader->query->inners[0].labels, names[COLUMN_CODE], fields[FIELD_LABEL],
                       rows_codes(row), err);
}

static uint64_t line_item_key(struct loader *loader, struct field field)
{
    uint64_t key;
    if (key_is_number(field, &key))
        return key;
    if (dictionary_find(loader->text_keys, field.text, field.length, &key)) {
        loader->text_key_matched = true;
        return key | TEXT_KEY;
    }
    if (is_odd(field) && loader->odd_line_items++ == 0)
        loader->odd_line_item = field_label(field);
    return KEY_OF_NO_ORDER;
}

static int parse_line_item(struct loader *loader, const struct field *fields,
                           const struct rows *row, struct error *err)
{
    const char *const *names = tpch_shape.outer.columns;
    *rows_keys(row, 0) = line_item_key(loader, fields[FIELD_KEY]);
    *rows_values(row) = NULL_VALUE;
    if (field_trimmed(fields[FIELD_FIGURE]).length > 0 &&
        value_decimal(fields[FIELD_FIGURE], &loader->style, rows_values(row), err) < 0)
        return error_prefix(err, "%s", names[COLUMN_VALUE]);
    return parse_label(loader->query->outer_labels, names[COLUMN_CODE], fields[FIELD_LABEL],
                       rows_codes(row), err);
}

static int keep_rows(struct loader *loader, const struct rows *rows, struct error *err)
{
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        if (rows->columns[column] && buffer_append(&loader->columns[column], rows->columns[column],
                                                   rows->count * column_width(column), err) < 0)
            return -1;
    return 0;
}

static int take_line_items(struct loader *loader, const struct rows *rows, struct error *err)
{
    reference_add(&loader->reference, rows);
    loader->query->outer_rows += rows->count;
    return loader->sink ? loader->sink->take(loader->sink->context, rows, err)
                        : keep_rows(loader, rows, err);
}

static const struct table_source orders = {
    &tpch_shape.inners[0], COLUMN_FILTER, {1, 5, 6}, parse_order, keep_rows};
static const struct table_source line_items = {
    &tpch_shape.outer, COLUMN_VALUE, {1, 6, 15}, parse_line_item, take_line_items};

/* Takes the text over; it may be NULL. */
static void add_note(struct query *query, char *note)
{
    char *before = query->note;
    if (!note)
        return;
    query->note = alloc_printf("%s%s%s", before ? before : "", before ? "; " : "", note);
    free(before);
    free(note);
}

static int read_rows(struct loader *loader, const struct table_source *source,
                     struct table_reader *reader, const struct rows *batch, struct error *err)
{
    for (int more = 1; more > 0;) {
        struct field fields[FIELD_COUNT];
        uint64_t count = 0;
        while (count < batch->count && (more = table_reader_next(reader, fields, err)) > 0) {
            struct rows row = rows_slice(batch, count, 1);
            int made = source->parse(loader, fields, &row, err);
            if (made < 0)
                return table_reader_blame(reader, err);
            count += (unsigned)made;
        }
        struct rows filled = rows_slice(batch, 0, count);
        if (more < 0 || source->take(loader, &filled, err) < 0)
            return -1;
    }
    add_note(loader->query, table_reader_note(reader));
    loader->query->has_nulls |= table_reader_is_parquet(reader);
    return 0;
}

static int read_table(struct loader *loader, const struct table_source *source, const char *path,
                      struct error *err)
{
    const char *const *names = source->shape->columns;
    const struct wanted_column wanted[FIELD_COUNT] = {
        {names[COLUMN_KEY], source->places[FIELD_KEY]},
        {names[source->figure], source->places[FIELD_FIGURE]},
        {names[COLUMN_CODE], source->places[FIELD_LABEL]},
    };
    struct table_reader *reader;
    if (table_reader_open(&reader, path, loader->options,
                          (struct wanted_columns){wanted, FIELD_COUNT}, err) < 0)
        return -1;
    unsigned set = shape_columns(source->shape);
    void *memory = alloc_zeroed(columns_bytes(set, LOADED_ROWS), 1);
    struct rows batch = rows_over(memory, set, LOADED_ROWS);
    int status = read_rows(loader, source, reader, &batch, err);
    free(memory);
    table_reader_close(reader);
    return status;
}

static int move_kept_rows(struct loader *loader, struct column_table *table, enum pages pages,
                          struct error *err)
{
    table->rows.count = loader->columns[COLUMN_CODE].size;
    for (unsigned column = 0; column < COLUMN_COUNT; column++) {
        if (buffer_move_to_region(&loader->columns[column], &table->regions[column], pages, err) <
            0)
            return -1;
        table->rows.columns[column] = table->regions[column].base;
    }
    return 0;
}

static int load(struct loader *loader, const struct join_settings *settings, enum pages pages,
                struct error *err)
{
    struct query *query = loader->query;
    if (read_table(loader, &orders, settings->orders_path, err) < 0 ||
        move_kept_rows(loader, &query->inners[0].table, pages, err) < 0)
        return -1;
    query_gather_statistics(query);
    if (reference_start(&loader->reference, query, err) < 0 ||
        read_table(loader, &line_items, settings->lineitem_path, err) < 0 ||
        move_kept_rows(loader, &query->outer, pages, err) < 0)
        return -1;
    reference_finish(&loader->reference, query);
    query->decimal_places = loader->style.places > 2 ? loader->style.places : 2;
    add_note(query, dictionary_lookalikes(query->inners[0].labels));
    add_note(query, dictionary_lookalikes(query->outer_labels));
    if (loader->odd_line_items > 0)
        add_note(query,
                 alloc_printf("keys match as text, and no order has the key %s (line items "
                              "with such a key: %s)",
                              loader->odd_line_item.s, format_grouped(loader->odd_line_items).s));
    else if (loader->odd_order.s[0] && !loader->text_key_matched)
        add_note(query, alloc_printf("keys match as text, and no line item has a key that is "
                                     "written like the order %s",
                                     loader->odd_order.s));
    return 0;
}

int load_query(struct query *query, const struct join_settings *settings, enum pages pages,
               const struct row_sink *sink, struct error *err)
{
    query_init(query, &tpch_shape);
    struct loader loader = {query, &settings->table, dictionary_new(), .sink = sink};
    int status = load(&loader, settings, pages, err);
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        buffer_free(&loader.columns[column]);
    reference_free(&loader.reference);
    dictionary_free(loader.text_keys);
    return status;
}
