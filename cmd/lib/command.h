/* The command that a program which calls mb_main becomes. */
#ifndef MB_CMD_LIB_COMMAND_H
#define MB_CMD_LIB_COMMAND_H

#include "cmd/commands.h"

extern const struct command command_bench;

#endif
