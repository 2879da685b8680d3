/* Reads the first rows once for each likely delimiter, and picks the reading that makes a table. */
#include "data/layout.h"

#include <stdlib.h>

#include "base/alloc.h"

#define SAMPLE_ROWS 200
#define SAMPLE_BYTES MIB
#define TITLE_ROWS_LIMIT 32
#define NO_ROW SIZE_MAX

/* If two delimiters suit a file equally, the earlier wins: it is less likely inside a value. */
static const char likely_delimiters[] = {'\t', ';', ',', '|'};

struct row_shape {
    struct text_place place;
    size_t count, filled;    /* fields; those up to the last that is not empty */
    uint64_t numbers, words; /* as in struct column_kinds */
    bool has_names, follows_blank;
    bool spaced, tight; /* a space follows each of its delimiters; a value follows some */
};

/* The first rows that are not blank, under one delimiter. */
struct reading {
    struct dialect dialect;
    struct row_shape rows[SAMPLE_ROWS];
    size_t count;
    uint64_t blank_lines_first,
        empty_rows_first; /* above the first row; the latter have delimiters */
    bool first_value_recurs, failed;
    size_t start;   /* the first row of a table of several columns, or NO_ROW */
    size_t fitting; /* the rows of that table */
};

/* Dates and times too: all that matters is that no column is likely to be called so. */
static bool looks_numeric(struct field field)
{
    bool digit = false;
    for (size_t i = 0; i < field.length; i++) {
        if (field.text[i] >= '0' && field.text[i] <= '9')
            digit = true;
        else if (!strchr(digit ? "+-.,:/ eETZ%" : "+-.$", field.text[i]))
            return false;
    }
    return digit;
}

struct column_kinds layout_kinds_of(const struct records *row)
{
    struct column_kinds kinds = {0};
    for (size_t i = 0; i < row->count && i < 64; i++) {
        struct field field = field_trimmed(row->fields[i]);
        if (looks_numeric(field))
            kinds.numbers |= UINT64_C(1) << i;
        else if (field.length > 0)
            kinds.words |= UINT64_C(1) << i;
    }
    return kinds;
}

static struct row_shape shape_of(const struct records *row)
{
    struct column_kinds kinds = layout_kinds_of(row);
    return (struct row_shape){.count = row->count,
                              .filled = records_filled(row),
                              .numbers = kinds.numbers,
                              .words = kinds.words,
                              .spaced = row->spaced_delimiters && !row->tight_delimiters,
                              .tight = row->tight_delimiters > 0};
}

/* An error ends the sample: it may come of the wrong delimiter, and if not it is met again. */
static void take_sample(struct reading *reading, struct records *rows, struct wanted_columns wanted,
                        struct error *err)
{
    size_t first_offset = rows->place.offset;
    char *first_value = NULL;
    for (bool follows_blank = false; reading->count < SAMPLE_ROWS;) {
        struct text_place place = rows->place;
        if (reading->count > 2 && place.offset - first_offset > SAMPLE_BYTES)
            break;
        int status = records_next(rows, err);
        reading->failed = status < 0;
        if (status <= 0)
            break;
        if (records_blank(rows, false) && !(rows->quoted && rows->count == 1)) {
            follows_blank = true;
            reading->blank_lines_first += reading->count == 0 && rows->count == 1;
            reading->empty_rows_first += reading->count == 0 && rows->count > 1;
            continue;
        }
        struct row_shape *shape = &reading->rows[reading->count++];
        *shape = shape_of(rows);
        shape->place = place;
        shape->follows_blank = follows_blank;
        shape->has_names = reading->count <= TITLE_ROWS_LIMIT && header_has_names(rows, wanted);
        follows_blank = false;
        struct field value = rows->fields[0];
        if (!first_value)
            first_value = alloc_printf("%.*s", (int)value.length, value.text);
        else if (!strncmp(first_value, value.text, value.length) && !first_value[value.length])
            reading->first_value_recurs = true;
    }
    free(first_value);
}

static size_t count_fitting(const struct reading *reading, size_t start)
{
    const struct row_shape *first = &reading->rows[start];
    size_t fitting = 0;
    for (size_t i = start; i < reading->count; i++) {
        const struct row_shape *row = &reading->rows[i];
        fitting += row->count > 1 && row->count >= first->filled && row->filled <= first->count;
    }
    return fitting;
}

static size_t widest_above(const struct reading *reading, size_t row)
{
    size_t widest = 0;
    for (size_t i = 0; i < row; i++)
        widest = reading->rows[i].filled > widest ? reading->rows[i].filled : widest;
    return widest;
}

/* Might the rows above this one be a title, and not data that would be lost? */
static bool may_follow_title(const struct reading *reading, size_t start, size_t fitting)
{
    const struct row_shape *row = &reading->rows[start];
    if (start == 0 || row->has_names)
        return true;
    if (fitting < 2 || (fitting <= start && !row->follows_blank))
        return false;
    return !row->numbers || widest_above(reading, start) <= 1;
}

/* A spreadsheet pads its title with empty fields, to the width of the table below. */
static size_t skip_padded_title(const struct reading *reading, size_t start)
{
    for (size_t i = start; i < reading->count && i < TITLE_ROWS_LIMIT; i++) {
        const struct row_shape *row = &reading->rows[i];
        if (2 * row->filled > row->count)
            return row->numbers && !row->has_names ? start : i;
    }
    return start;
}

static void find_table(struct reading *reading)
{
    reading->start = NO_ROW;
    for (size_t start = 0; start < reading->count && start < TITLE_ROWS_LIMIT; start++) {
        size_t fitting = count_fitting(reading, start);
        if (reading->rows[start].count > 1 && 2 * fitting > reading->count - start &&
            may_follow_title(reading, start, fitting)) {
            reading->start = skip_padded_title(reading, start);
            reading->fitting = fitting;
            return;
        }
    }
}

static bool only_numbers_below(const struct reading *reading, size_t row)
{
    for (size_t i = row + 1; i < reading->count; i++)
        if (reading->rows[i].words)
            return false;
    return row + 1 < reading->count;
}

/* A name may also be a value in some row, so a later row needs more to show it is the header. */
static size_t find_named_header(const struct reading *reading)
{
    size_t start = reading->start == NO_ROW ? 0 : reading->start;
    if (start < reading->count && reading->rows[start].has_names)
        return start;
    for (size_t i = 0; i < reading->count; i++) {
        const struct row_shape *row = &reading->rows[i];
        if (row->has_names &&
            (i < start ? row->filled > 1
                       : row->follows_blank || row->filled > widest_above(reading, i) ||
                             only_numbers_below(reading, i)))
            return i;
    }
    return NO_ROW;
}

/* How well a reading explains the file, as numbers to be compared in order. */
struct merit {
    size_t ranks[4];
};

static struct merit merit_of(const struct reading *reading)
{
    size_t named = find_named_header(reading);
    size_t start = named != NO_ROW ? named : reading->start;
    if (start == NO_ROW)
        return (struct merit){{0}};
    size_t width = reading->rows[start].count;
    return (struct merit){{named != NO_ROW, width > 1, reading->fitting, width}};
}

static int compare_readings(const struct reading *a, const struct reading *b)
{
    struct merit first = merit_of(a), second = merit_of(b);
    for (size_t i = 0; i < COUNT_OF(first.ranks); i++)
        if (first.ranks[i] != second.ranks[i])
            return first.ranks[i] > second.ranks[i] ? 1 : -1;
    return 0;
}

static void guess_header(const struct reading *reading, size_t start, bool has_standard_order,
                         struct layout *layout)
{
    const struct row_shape *first = &reading->rows[start];
    uint64_t numbers = 0, words = 0;
    for (size_t i = start + 1; i < reading->count; i++) {
        numbers |= reading->rows[i].numbers;
        words |= reading->rows[i].words;
    }
    if (first->words & numbers & ~words) {
        layout->has_header = true;
        return;
    }
    layout->has_header = !first->numbers && !(first->count == 1 && reading->first_value_recurs);
    layout->header_is_guess = first->words && !has_standard_order;
}

static void describe(const struct reading *reading, const struct table_options *options,
                     struct wanted_column wanted, struct layout *layout)
{
    size_t named = find_named_header(reading);
    size_t start = named != NO_ROW ? named : reading->start != NO_ROW ? reading->start : 0;
    if (options->header == HEADER_ABSENT || (options->header == HEADER_PRESENT && named == NO_ROW))
        start = 0;
    layout->dialect = reading->dialect;
    layout->start = reading->rows[start].place;
    layout->skips_title = start > 0;
    for (size_t i = reading->count; named == NO_ROW && i-- > 0;)
        if (reading->rows[i].has_names)
            layout->names_line = reading->rows[i].place.lines + 1;

    bool needs_header = wanted.name ? named != NO_ROW || wanted.number == 0
                                    : wanted.number > reading->rows[start].count;
    if (options->header != HEADER_GUESS)
        layout->has_header = options->header == HEADER_PRESENT;
    else if (needs_header)
        layout->has_header = true;
    else
        guess_header(reading, start, wanted.name != NULL, layout);
    if (!layout->has_header)
        layout->blanks_above =
            reading->rows[start].count > 1 ? reading->empty_rows_first : reading->blank_lines_first;

    /* The first row may hold units and the last totals, so those between are the measure. */
    size_t second = start + layout->has_header + 1;
    layout->usual.numbers = layout->usual.words = second + 1 < reading->count ? UINT64_MAX : 0;
    uint64_t any_number = 0;
    for (size_t i = second; i + 1 < reading->count; i++) {
        any_number |= reading->rows[i].numbers;
        layout->usual.numbers &= ~reading->rows[i].words;
        layout->usual.words &= reading->rows[i].words;
    }
    layout->usual.numbers &= any_number;
}

/* Passes --skip-lines, and the line sep=; by which a file tells a spreadsheet its delimiter. */
static int skip_preamble(struct input *text, uint64_t lines, struct text_place *place,
                         char *delimiter, struct error *err)
{
    struct records rows;
    records_start(&rows, text, (struct text_place){0}, (struct dialect){DELIMITER_NONE});
    int status = 1;
    while (status > 0 && rows.place.lines < lines)
        status = records_next(&rows, err);
    *place = rows.place;
    rows.peeking = true;
    if (status > 0 && (status = records_next(&rows, err)) > 0 && rows.fields[0].length == 5 &&
        strncasecmp(rows.fields[0].text, "sep=", 4) == 0 && rows.fields[0].text[4] != '"') {
        if (!*delimiter)
            *delimiter = rows.fields[0].text[4];
        *place = rows.place;
    }
    records_free(&rows);
    return status < 0 ? -1 : 0;
}

static void read_in(struct dialect dialect, struct input *text, struct text_place place,
                    struct wanted_columns wanted, struct reading *reading, struct error *err)
{
    struct records rows;
    records_start(&rows, text, place, dialect);
    rows.peeking = true;
    *reading = (struct reading){.dialect = dialect};
    take_sample(reading, &rows, wanted, err);
    reading->dialect.backslashes = rows.backslash_line > 0;
    find_table(reading);
    records_free(&rows);
}

/* Is a space after each delimiter the file's style, shown by its header or by all of its rows? */
static bool is_spaced(const struct reading *reading)
{
    size_t start = reading->start == NO_ROW ? 0 : reading->start, spaced = 0, tight = 0;
    const struct row_shape *first = &reading->rows[start];
    for (size_t i = start + 1; i < reading->count; i++) {
        spaced += reading->rows[i].spaced;
        tight += reading->rows[i].tight;
    }
    return first->spaced ? !first->numbers || !tight : !first->numbers && !tight && spaced >= 2;
}

static void read_as(char delimiter, struct input *text, struct text_place place, bool quotes,
                    struct wanted_columns wanted, struct reading *reading, struct error *err)
{
    struct dialect dialect = {delimiter, quotes, .spaced = delimiter != ' '};
    read_in(dialect, text, place, wanted, reading, err);
    dialect.spaced = false;
    if (!is_spaced(reading))
        read_in(dialect, text, place, wanted, reading, err);
}

const struct wanted_column *layout_deciding_column(struct wanted_columns wanted)
{
    for (size_t i = 0; i < wanted.count; i++)
        if (wanted.items[i].name && wanted.items[i].number == 0)
            return &wanted.items[i];
    return &wanted.items[0];
}

int layout_find(struct input *text, const char *path, const struct table_options *options,
                struct wanted_columns wanted, struct layout *layout, struct error *err)
{
    *layout = (struct layout){0};
    struct text_place place;
    char given = options->delimiter;
    if (skip_preamble(text, options->skip_lines, &place, &given, err) < 0)
        return -1;

    /* The usual delimiter stands unless another makes a table, as in a file of one column. */
    const char *file = strrchr(path, '/') ? strrchr(path, '/') : path;
    char usual = (char)(given                      ? given
                        : strcasestr(file, ".tsv") ? '\t'
                        : strcasestr(file, ".tbl") ? '|'
                                                   : ',');
    struct reading best, other;
    read_as(usual, text, place, !options->no_quotes, wanted, &best, err);
    bool settled = given || (usual == '|' && best.start != NO_ROW);
    for (size_t i = 0; !settled && i < COUNT_OF(likely_delimiters); i++) {
        struct error ignored;
        if (likely_delimiters[i] == usual)
            continue;
        read_as(likely_delimiters[i], text, place, !options->no_quotes, wanted, &other, &ignored);
        int order = merit_of(&other).ranks[1] ? compare_readings(&other, &best) : -1;
        if (order > 0)
            layout->rival_delimiter = 0;
        if (order == 0 && best.dialect.delimiter == ',' && other.dialect.delimiter != '|') {
            layout->rival_delimiter = ',';
            order = 1;
        } else if (order == 0) {
            layout->rival_delimiter = other.dialect.delimiter;
        }
        if (order > 0)
            best = other;
    }
    layout->is_empty = best.count == 0;
    if (layout->is_empty)
        return best.failed ? -1 : 0;
    describe(&best, options, *layout_deciding_column(wanted), layout);
    return 0;
}
