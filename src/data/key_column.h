/* One column of a user's file as 64-bit keys. Two rows have the same key exactly when they have the
 * same text. mb-input(5) has the formats, the rules and the limits. */
#ifndef MB_DATA_KEY_COLUMN_H
#define MB_DATA_KEY_COLUMN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "data/dictionary.h"
#include "data/table_options.h"
#include "machine/region.h"

struct key_request {
    const char *path;   /* CSV or TSV (gzip too), Parquet, or raw .u64; "-" is standard input */
    const char *column; /* a name, or a number from 1; NULL suits only a file of one column */
    struct table_options table;
    enum pages pages; /* for the keys */
};

enum key_kind {
    KEYS_UNSIGNED, /* each key is the number that the file has */
    KEYS_SIGNED,   /* the same, in two's complement */
    KEYS_TEXT,     /* ids from 0, in the order of first appearance */
};

/* All zeros is empty. */
struct key_column {
    const uint64_t *keys; /* aligned to a page; NULL when there are no rows */
    uint64_t rows;
    enum key_kind kind;
    char *name; /* as the header spells it; NULL without a header */
    char *note; /* NULL, or a guess that the user should hear of, such as a line taken as header */
    bool has_nulls; /* it tells NULL from the empty text, as Parquet does; both have the text "" */

    /* The reader's own. */
    struct region region;
    struct dictionary *dictionary;
    bool has_empty;
    uint64_t empty_key; /* among numbers, one that the column lacks stands for the empty field */
};

/* Is it a .u64 file, by its name? */
bool key_column_is_raw(const char *path);
/* Refuses what would not fit in memory. An interrupt ends it with an error. */
int key_column_load(struct key_column *column, const struct key_request *request,
                    struct error *err);
void key_column_free(struct key_column *column);

bool key_column_is_null(const struct key_column *column, uint64_t key);

#define KEY_DIGITS_SIZE 24

/* The text of a key, ending with a NUL; it lives in the column, or in `digits`. It is the user's
 * own bytes, so escape it for where it goes. A zeroed column gives the unsigned number. */
const char *key_column_text(const struct key_column *column, uint64_t key,
                            char digits[KEY_DIGITS_SIZE]);

#endif
