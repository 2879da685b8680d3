/* Parquet to and from CSV text, through the duckdb program. */
#ifndef MB_DATA_PARQUET_H
#define MB_DATA_PARQUET_H

#include <stdio.h>
#include <sys/types.h>

#include "base/input.h"
#include "data/column.h"

/* All zeros is no query. */
struct parquet_query {
    pid_t pid;
    int messages; /* the file that takes its standard error */
    bool writes;
};

enum parquet_part {
    PARQUET_NAMES, /* one line, for all columns */
    PARQUET_TYPES, /* one line, for the chosen columns */
    PARQUET_ROWS,  /* a header line, and then the rows of the chosen columns */
};

/* Refuses when there is no duckdb. The activity is "reading" or "writing". */
int parquet_check_program(const char *activity, struct error *err);
/* Starts the text of that part. `file` is an open Parquet file, and `columns` are indexes. */
int parquet_start(struct parquet_query *query, int file, enum parquet_part part,
                  const size_t *columns, size_t count, struct input *text, struct error *err);
/* Starts to write Parquet to `file`, from the CSV with a header that the caller writes to *csv and
 * then closes. The columns' names become part of the SQL, so they must be mb's own. */
int parquet_start_writing(struct parquet_query *query, int file, const struct typed_column *columns,
                          size_t count, FILE **csv, struct error *err);
/* At the end of the text: was that all of it? */
int parquet_finish(struct parquet_query *query, struct error *err);
void parquet_abandon(struct parquet_query *query);

#endif
