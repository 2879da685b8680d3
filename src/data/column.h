/* A typed column in memory, laid out as column stores do. */
#ifndef MB_DATA_COLUMN_H
#define MB_DATA_COLUMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Every array of a column can be read this far past its end, so that loops may load whole words and
 * vectors. */
#define COLUMN_PADDING_BYTES 128

enum column_type {
    COLUMN_INT32,
    COLUMN_INT64,
    COLUMN_DECIMAL, /* an int64_t that counts units of the last of `places` decimal places */
    COLUMN_DOUBLE,  /* never NaN */
    COLUMN_TEXT,
};

struct typed_column {
    char *name;
    enum column_type type;
    unsigned places;
    /* An element a row. For text, the bytes of all rows, without terminators. */
    void *values;
    /* Text only: row i has the bytes from offsets[i] up to offsets[i + 1]. */
    uint64_t *offsets;
    /* A byte a row, 1 for NULL; the value is then 0 or the empty text. NULL if no row is. */
    uint8_t *nulls;
};

/* One field, of an input or of an answer. */
struct value {
    enum {
        VALUE_NULL,
        VALUE_EXACT, /* an integer, or a decimal in its column's units */
        VALUE_REAL,
        VALUE_TEXT,
    } kind;
    union {
        __int128 exact;
        double real;
        struct {
            const char *text;
            size_t length;
        };
    };
};

#endif
