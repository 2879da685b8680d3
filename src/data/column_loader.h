/* Reads some columns of a user's table, and gives each its type. mb-input(5) has the rules. */
#ifndef MB_DATA_COLUMN_LOADER_H
#define MB_DATA_COLUMN_LOADER_H

#include "data/column_set.h"
#include "data/key_column.h"

struct column_request {
    const char *name; /* or a number from 1 */
    enum column_use {
        USE_AS_KEY,    /* integers, decimals or text */
        USE_AS_NUMBER, /* integers, decimals or doubles; text is refused */
        USE_FOR_NULLS, /* whatever it holds, only its NULLs are kept */
    } use;
    const char *function; /* that needs the numbers, for the refusal */
};

/* The set gets a column for each request, of which there are at most MOST_COLUMNS, the keys first.
 * Refuses what would not fit in memory. The caller frees the set, after an error too. */
int column_set_load(struct column_set *set, const struct key_request *file,
                    const struct column_request *requests, size_t count, struct error *err);

#endif
