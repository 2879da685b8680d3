/* The pager, started without a shell. */
#include "cmd/cli/replay.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/process.h"
#include "cmd/cli/cli.h"

static int run_pager(char *const argv[], const char *text, struct error *err)
{
    int input = memfd_create("mb-pager", MFD_CLOEXEC), status;
    size_t length = strlen(text);
    pid_t pid;
    if (input < 0 || pwrite(input, text, length, 0) != (ssize_t)length)
        status = error_errno(err, ERR_MACHINE, "cannot pass the text to %s", argv[0]);
    else
        status = process_start(
            argv, (struct process_streams){input, PROCESS_INHERIT, PROCESS_INHERIT}, &pid, err);
    if (input >= 0)
        close(input);
    if (status < 0)
        return -1;
    signal(SIGINT, SIG_IGN); /* Ctrl-C is the pager's to answer */
    return process_wait(pid, &status, NULL, err);
}

void pager_show(const char *pager, const char *text)
{
    char *copy = alloc_string(pager && isatty(STDOUT_FILENO) ? pager : ""), *rest;
    char **words = alloc_zeroed(strlen(copy) + 1, sizeof *words);
    size_t count = 0;
    for (char *word = strtok_r(copy, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest))
        words[count++] = word;
    struct error err;
    bool failed = count > 0 && run_pager(words, text, &err) < 0;
    if (failed)
        cli_note("%s; showing the text without a pager", err.message);
    if (failed || count == 0)
        fputs(text, stdout);
    free(words);
    free(copy);
}
