/* The options of commands that read a user's table. */
#ifndef MB_CMD_CLI_TABLE_H
#define MB_CMD_CLI_TABLE_H

#include <argp.h>

#include "data/table_options.h"

/* A child parser, whose input is a zeroed struct table_options. */
extern const struct argp table_argp;
/* The children of a measuring command that reads a table: measure_argp, then table_argp. */
extern const struct argp_child measure_table_children[];

#endif
