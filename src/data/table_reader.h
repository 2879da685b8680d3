/* Some columns of a user's table, a row at a time: CSV, TSV, dbgen's .tbl or Parquet. mb-input(5)
 * has the rules. Every error names the file. */
#ifndef MB_DATA_TABLE_READER_H
#define MB_DATA_TABLE_READER_H

#include "data/records.h"
#include "data/table_options.h"

#define TABLE_WANTED_LIMIT 32

struct table_reader;

/* `path` and `wanted` must outlive the reader. */
int table_reader_open(struct table_reader **reader, const char *path,
                      const struct table_options *options, struct wanted_columns wanted,
                      struct error *err);
/* 1 with a field for each wanted column, valid until the next call; 0 at the end; or -1. */
int table_reader_next(struct table_reader *reader, struct field *fields, struct error *err);
void table_reader_close(struct table_reader *reader);

/* As the header spells a wanted column; NULL without a header. */
const char *table_reader_name(const struct table_reader *reader, size_t wanted);
/* As DuckDB names the type of a wanted column of Parquet, if types were wanted; else NULL. */
const char *table_reader_type(const struct table_reader *reader, size_t wanted);
/* Parquet tells NULL, which is the empty field, from the empty text, which is FIELD_EMPTY_TEXT. */
bool table_reader_is_parquet(const struct table_reader *reader);
/* Puts the file and the line of the last row before an error that is set. Gives -1. */
int table_reader_blame(const struct table_reader *reader, struct error *err);
/* After the last row: the guesses that the user should hear of, to be freed; NULL for none. */
char *table_reader_note(const struct table_reader *reader);

#endif
