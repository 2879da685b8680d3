/* What a command asks of a table: its columns, and the user's word where a guess would be wrong. */
#ifndef MB_DATA_TABLE_OPTIONS_H
#define MB_DATA_TABLE_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum table_header {
    HEADER_GUESS,
    HEADER_PRESENT, /* --header */
    HEADER_ABSENT,  /* --no-header */
};

/* No line holds it, so each line is one value. */
#define DELIMITER_NONE '\n'

/* All zeros leaves everything to the reader. */
struct table_options {
    enum table_header header;
    char delimiter;      /* --delimiter */
    bool no_quotes;      /* --no-quotes: a quote is a character like any other */
    uint64_t skip_lines; /* --skip-lines */
    const char *given;   /* the name of one option that was given, for refusals; else NULL */
};

/* With a name, the number is its place in a file without a header, or 0 if it has none there. With
 * neither, it is the table's only column. */
struct wanted_column {
    const char *name;
    size_t number; /* from 1 */
};

struct wanted_columns {
    const struct wanted_column *items;
    size_t count;
    size_t not_keys; /* so many at the end get no warning about spaces around their values */
    bool with_types; /* and NULLs; a Parquet file's types take another run of duckdb */
};

#endif
