/* The commands: options in, library calls, exit code out. */
#ifndef MB_CMD_COMMANDS_H
#define MB_CMD_COMMANDS_H

#include <argp.h>

#include "probes/modules.h"

/* The words that an option takes, for completion: the list that its parser reads, which ends with
 * NULL, or a function that gives NULL past the last. */
struct option_choices {
    const char *option;
    const char *const *names;
    const char *(*name_at)(size_t index);
};

struct command {
    const char *name;
    const char *summary;     /* a few words, for mb --help */
    const struct argp *argp; /* its option table: --help, suggestions and completion come from it */
    /* argv[0] is the command's name. Returns the exit code. */
    int (*run)(int argc, char **argv);
    const struct option_choices *choices; /* optional; ends with {0} */
};

/* The commands that are no module, each a file in cmd/, with their headings in mb --help. */
#define EACH_OTHER_COMMAND(COMMAND)                                                                \
    COMMAND(record, "Watch")                                                                       \
    COMMAND(live, "Watch")                                                                         \
    COMMAND(play, "Watch")                                                                         \
    COMMAND(summary, "Watch")                                                                      \
    COMMAND(plot, "Watch")                                                                         \
    COMMAND(server, "Watch")                                                                       \
    COMMAND(fingerprint, "Watch")                                                                  \
    COMMAND(events, "Watch")                                                                       \
    COMMAND(doctor, "Watch")                                                                       \
    COMMAND(run, "Judge")                                                                          \
    COMMAND(compare, "Judge")                                                                      \
    COMMAND(report, "Judge")                                                                       \
    COMMAND(completion, "Set up")

#define DECLARE_COMMAND(name, heading) extern const struct command command_##name;
EACH_OTHER_COMMAND(DECLARE_COMMAND)

/* The modules' commands write results, and so may stand in a suite. Ends with NULL. */
extern const char *const measuring_command_names[];

/* The commands that mb --help lists, by index; NULL past the last. */
const struct command *command_at(size_t index);
const char *command_heading(size_t index);
const struct command *command_named(const char *name);
/* What runs when mb is started under this name, such as micbench-btreplay; or NULL. */
const struct command *older_program_named(const char *name);

/* The command that a program which calls mb_main becomes. */
extern const struct command command_bench;

#endif
