/* Works out from the first rows of a text what separates its fields, where its table starts, which
 * of its columns a command wants, and which of its rows are in doubt. */
#ifndef MB_DATA_LAYOUT_H
#define MB_DATA_LAYOUT_H

#include "data/records.h"
#include "data/table_options.h"

/* A bit for each of the first 64 columns. A date counts as a number, and an empty field as neither.
 */
struct column_kinds {
    uint64_t numbers, words;
};
struct column_kinds layout_kinds_of(const struct records *row);

struct layout {
    bool is_empty; /* only blank lines: nothing else is set */
    struct dialect dialect;
    struct text_place start; /* of the header, or without one of the first row */
    bool has_header;
    struct column_kinds
        usual; /* the columns that have only numbers, and those that always have words */

    /* What the user should hear of. */
    bool skips_title, header_is_guess;
    char rival_delimiter;  /* one that suits the rows as well, or 0 */
    uint64_t names_line;   /* a line that has the wanted names and was not taken as header, or 0 */
    uint64_t blanks_above; /* blank rows at the start of a table without a header */
};

/* The column that says whether a header is needed: one that has only a name, or else the first. */
const struct wanted_column *layout_deciding_column(struct wanted_columns wanted);
/* `path` serves only for its extension. */
int layout_find(struct input *text, const char *path, const struct table_options *options,
                struct wanted_columns wanted, struct layout *layout, struct error *err);

/* A name, or a number from 1, as it was given to that option. `text` may be NULL. */
int wanted_column_parse(const char *text, const char *option, struct wanted_column *wanted,
                        struct error *err);
/* Are they wanted by name, and does this record hold every name, in some spelling? */
bool header_has_names(const struct records *row, struct wanted_columns wanted);
/* The index of a column in a table whose first row is this. */
int header_find(const struct records *row, bool is_header, struct wanted_column wanted,
                size_t *index, struct error *err);

/* The lines that may not be what they seem, each the first of its kind or 0. All zeros is none. */
struct table_notes {
    uint64_t rows, blanks_skipped, headers_skipped;
    bool blanks_might_be_nulls;
    uint64_t swallowing_line; /* its quotes hold what look like whole rows */
    uint64_t units_line, total_line;
    uint64_t odd_last_line; /* the latest row, if it lacks what the others have */
    uint64_t padded_line, padded_count;
    struct field_label padded;
};

void table_notes_add_row(struct table_notes *notes, const struct layout *layout,
                         const struct records *row, const struct field *wanted, size_t count);
/* Describes what was guessed or looks wrong, for the caller to free; NULL if nothing was. */
char *table_notes_text(const struct table_notes *notes, const struct layout *layout,
                       const struct records *rows);

#endif
