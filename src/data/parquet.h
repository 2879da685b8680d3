/* Parquet as CSV text, from the duckdb program. */
#ifndef MB_DATA_PARQUET_H
#define MB_DATA_PARQUET_H

#include <sys/types.h>

#include "base/input.h"

/* All zeros is no query. */
struct parquet_query {
    pid_t pid;
    int messages; /* the file that takes its standard error */
};

/* Starts the text of a header line and then the columns of these indexes; with none, of only the
 * header line of all columns. `file` is an open Parquet file. */
int parquet_start(struct parquet_query *query, int file, const size_t *columns, size_t count,
                  struct input *text, struct error *err);
/* At the end of the text: was that all of it? */
int parquet_finish(struct parquet_query *query, struct error *err);
void parquet_abandon(struct parquet_query *query);

#endif
