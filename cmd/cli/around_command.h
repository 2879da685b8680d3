/* What mb stat and mb why share: both run a command of the user's, which keeps stdout and its
 * files. */
#ifndef MB_CMD_CLI_AROUND_COMMAND_H
#define MB_CMD_CLI_AROUND_COMMAND_H

#include "cmd/cli/output.h"

/* Do both paths name one file? Neither need exist yet. */
bool name_one_file(const char *a, const char *b);
/* Exits 2 if the result would replace what the command reads or has written, or the program. */
void refuse_saving_over(const char *path, char *const command[]);

/* Saves the document, and prints it on stderr, or on stdout if the user chose a format. With
 * `printed`, the caller has shown it already. Returns 0, or the exit code of a failure of mb's own.
 */
int emit_after_command(const struct output_options *output, struct document *document,
                       bool printed);

#endif
