/* Saves a generated table for other engines. */
#ifndef MB_DATA_TABLE_WRITER_H
#define MB_DATA_TABLE_WRITER_H

#include "data/column_set.h"

/* Refuses now what table_save would refuse. */
int table_check_save(const char *path, struct error *err);
/* As Parquet if the name ends with .parquet, and else as CSV. The file appears whole or not at all.
 * Nothing is quoted, so the names and texts must be mb's own, and no row is NULL. */
int table_save(const char *path, const struct column_set *set, struct error *err);

#endif
