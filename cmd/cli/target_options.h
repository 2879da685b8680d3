/* -p, --children, -a, -C and --cgroup, which mb stat and mb why share. */
#ifndef MB_CMD_CLI_TARGET_OPTIONS_H
#define MB_CMD_CLI_TARGET_OPTIONS_H

#include <argp.h>

#include "process/target.h"

/* A child parser, whose input is a zeroed struct target_choice. It refuses contradictions. */
extern const struct argp target_argp;

/* The option that made the choice, for messages. */
const char *target_option_name(const struct target_choice *choice);
void target_options_free(struct target_choice *choice);

#endif
