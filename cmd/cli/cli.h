/* What every command needs: parsing its options, and saying what went wrong. */
#ifndef MB_CMD_CLI_CLI_H
#define MB_CMD_CLI_CLI_H

#include <argp.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "cmd/commands.h"

/* The name that mb was started under decides defaults and formats. */
enum persona {
    PERSONA_MB,
    PERSONA_MICBENCH,
    PERSONA_PERFMONGER
};

struct invocation {
    enum persona persona;
    const char *program; /* "mb mem": the start of every message */
    int argc;            /* the whole command line, in its original order */
    char **argv;
    const struct command *command;
    /* Set only inside another program, whose signals are its own. It takes the place of exit. */
    void (*leave_host)(int code);
};
extern struct invocation invocation;

/* Keys of long-only options: the shared tables use those below this, a command those from it up. */
#define CLI_FIRST_KEY 0x200

/* Parses with the command's argp and `flags`, adding -h and --help. Exits 2 on bad usage, with a
 * suggestion for a mistyped option. With ARGP_IN_ORDER, options end at the first other word. */
void cli_parse(const struct command *command, unsigned flags, int argc, char **argv, void *input);

/* Takes the options that name an output file or format out of a command's arguments, frees those
 * words, and returns the number left. */
size_t cli_drop_output_options(const struct command *command, char **words, size_t count);

_Noreturn void cli_exit(int code);
/* Prints the message and exits 2. */
_Noreturn void cli_refuse(const char *format, ...) PRINTF_LIKE(1);
/* Prints the error and returns its exit code. */
int cli_fail(const struct error *err);
/* A line on stderr, after the program's name. */
void cli_note(const char *format, ...) PRINTF_LIKE(1);
/* A line on stderr that the next one replaces, if that is a terminal. NULL clears it. */
void output_progress(const char *what, double done);

/* Option values, as base/units.h reads them. Each exits 2, naming the option, if it is bad or out
 * of bounds. */
uint64_t cli_size(const char *option, const char *text, uint64_t least, uint64_t most);
uint64_t cli_count(const char *option, const char *text, uint64_t least, uint64_t most);
double cli_real(const char *option, const char *text, double least, double most);
double cli_seconds(const char *option, const char *text, double least, double most);
double cli_share(const char *option, const char *text, double least, double most);
int cli_choice(const char *option, const char *text, const char *const choices[]);

/* For options that exclude each other: records `option` in *chosen, and exits 2 if another one is
 * there already. */
void cli_exclusive(const char **chosen, const char *option);

#endif
