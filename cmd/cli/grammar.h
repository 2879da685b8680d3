/* What may be typed after a command, as read from its argp tables. */
#ifndef MB_CMD_CLI_GRAMMAR_H
#define MB_CMD_CLI_GRAMMAR_H

#include <stdbool.h>

#include "cmd/commands.h"

enum value_kind {
    VALUE_NONE,
    VALUE_FREE, /* nothing to suggest */
    VALUE_CHOICE,
    VALUE_FILE,
    VALUE_FOLDER,
    VALUE_COMMAND, /* another program's command line */
};

struct option_value {
    enum value_kind kind;
    char choices[512]; /* separated by spaces */
};

struct grammar_option {
    const char *name; /* may be NULL */
    char letter;      /* may be 0 */
    const char *help, *value_name;
    struct option_value value;
    bool value_is_optional;
};

struct grammar {
    struct grammar_option *options; /* the caller frees it */
    size_t option_count;
    struct option_value operands;
};

/* A value's kind comes from its name in the table (FILE, DIR), and its choices from a name such as
 * "bash|zsh" or from the command's table of choices. */
struct grammar grammar_of(const struct command *command);

#endif
