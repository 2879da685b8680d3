/* The way into and out of every command. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file_guard.h"
#include "base/interrupt.h"
#include "base/text.h"
#include "base/version.h"
#include "cmd/cli/cli.h"
#include "cmd/cli/output.h"
#include "machine/storage_use.h"

static void print_help(FILE *out)
{
    fputs("Usage: mb COMMAND [OPTION...]\n"
          "Tells what a machine really does, and why code is slow on it.\n",
          out);
    for (size_t i = 0; command_at(i); i++) {
        if (i == 0 || strcmp(command_heading(i), command_heading(i - 1)) != 0)
            fprintf(out, "\n%s:\n", command_heading(i));
        fprintf(out, "  %-12s %s\n", command_at(i)->name, command_at(i)->summary);
    }
    fputs("\nStart with 'mb survey'. 'mb COMMAND --help' lists a command's options, and\n"
          "'man mb' leads to the manual.\n",
          out);
}

static const struct command *find_or_refuse(const char *name)
{
    const struct command *command = command_named(name);
    if (command)
        return command;
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; (command = command_at(i)); i++)
        suggestion_offer(&suggestion, command->name);
    if (*name == '-') {
        suggestion_offer(&suggestion, "--help");
        suggestion_offer(&suggestion, "--version");
    }
    if (suggestion.best)
        cli_refuse("unknown command '%s'; did you mean '%s'?", name, suggestion.best);
    cli_refuse("unknown command '%s'; %s'mb --help' lists them", name,
               *name == '-' ? "options follow the command, and " : "");
}

/* Parsing reorders the words, so a command gets a copy and the result records the original. */
static int run_command(const struct command *command, const char *program, int argc, char **argv)
{
    static char name[64];
    snprintf(name, sizeof name, "%s%s%s", invocation.program, *program ? " " : "", program);
    invocation.program = name;
    invocation.command = command;
    char **words = alloc_zeroed((size_t)argc + 1, sizeof *words);
    for (int i = 0; i < argc; i++)
        words[i] = argv[i];
    int code = command->run(argc, words);
    free(words);
    return code;
}

static int dispatch(int argc, char **argv)
{
    if (older_program_named(invocation.program))
        return run_command(older_program_named(invocation.program), "", argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return ERR_INPUT;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--version") || !strcmp(word, "-V") || !strcmp(word, "version")) {
        printf("mb %s (commit %s)\n", mb_version, mb_commit);
        return 0;
    }
    bool help = !strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help");
    if (help && argc == 2) {
        print_help(stdout);
        return 0;
    }
    const struct command *command = find_or_refuse(argv[help ? 2 : 1]);
    if (help)
        return run_command(command, command->name, 2, (char *[]){argv[2], "--help", NULL});
    return run_command(command, command->name, argc - 1, argv + 1);
}

static void out_of_memory(void)
{
    fputs("mb: out of memory; if ulimit -v is set, raise it\n", stderr);
    _exit(ERR_MACHINE);
}

/* Left to itself, jansson reports a failed allocation as bad syntax, or drops a field. */
static void *allocate_for_json(size_t size)
{
    return alloc_resize(NULL, size, 1);
}

/* Output lost to a full disk must not look like success. A reader that has left is no news. */
static void check_stdout(void)
{
    errno = 0;
    if (fflush(stdout) == 0 && !ferror(stdout))
        return;
    if (errno != EPIPE)
        cli_note("cannot write to standard output: %s", errno ? strerror(errno) : "write error");
    _exit(ERR_MACHINE);
}

static void on_file_size_limit(int number)
{
}

static void tell_of_kept(const char *path, const char *kept_as)
{
    cli_note("the earlier %s is kept as %s", path, kept_as);
}

int main(int argc, char **argv)
{
    const char *name = argc ? basename(argv[0]) : "mb";
    invocation = (struct invocation){PERSONA_MB, "mb", argc, argv};
    if (!strcmp(name, "micbench") || !strcmp(name, "micbench-btreplay"))
        invocation.persona = PERSONA_MICBENCH;
    else if (!strcmp(name, "perfmonger"))
        invocation.persona = PERSONA_PERFMONGER;
    if (invocation.persona != PERSONA_MB)
        invocation.program = name;
    alloc_on_exhaustion(out_of_memory);
    json_set_alloc_funcs(allocate_for_json, free);
    /* Past ulimit -f a write then fails with a message. Children would inherit SIG_IGN. */
    signal(SIGXFSZ, on_file_size_limit);
    atexit(check_stdout);
    file_knowledge = (struct file_knowledge){storage_why_protected, output_is_partial};
    int code = dispatch(argc, argv);
    file_list_kept(tell_of_kept);
    interrupt_reraise();
    return code;
}
