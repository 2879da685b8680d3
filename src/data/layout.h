/* Works out from the first rows of a text what separates its fields, where its table starts, and
 * which of its columns a command wants. */
#ifndef MB_DATA_LAYOUT_H
#define MB_DATA_LAYOUT_H

#include "data/records.h"
#include "data/table_options.h"

struct layout {
    bool is_empty; /* only blank lines: nothing else is set */
    char delimiter;
    struct text_place start; /* of the header, or without one of the first row */
    bool has_header;

    /* What the user should hear of. */
    bool skips_title, header_is_guess;
    char rival_delimiter; /* one that suits the rows as well, or 0 */
    uint64_t names_line;  /* a line that has the wanted names and was not taken as header, or 0 */
};

/* `path` serves only for its extension. */
int layout_find(struct input *text, const char *path, const struct table_options *options,
                struct wanted_columns wanted, struct layout *layout, struct error *err);

/* Are they wanted by name, and does this record hold every name, in some spelling? */
bool header_has_names(const struct records *row, struct wanted_columns wanted);
/* The index of a column in a table whose first row is this. */
int header_find(const struct records *row, bool is_header, struct wanted_column wanted,
                size_t *index, struct error *err);

#endif
