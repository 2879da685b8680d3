/* A program with signals, a locale and limits of its own. It calls mb_main twice, and says on
 * stderr what came back. It exits 1 if any of its state is not as it left it, during a run or
 * after. */
#include <locale.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/mb.h"

static char before[4096];
static char *no_variables[] = {NULL};

/* setenv would replace this list with one of its own, even if unsetenv followed. */
static void describe(char *text)
{
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        text += sprintf(text, "%zx ", (size_t)action.sa_handler);
    }
    cpu_set_t cpus;
    sched_getaffinity(getpid(), sizeof cpus, &cpus);
    sprintf(text, "%.1f %d %d", 0.5, environ == no_variables, CPU_COUNT(&cpus));
}

static bool is_unchanged(void)
{
    char now[sizeof before];
    describe(now);
    if (strcmp(now, before) != 0)
        fprintf(stderr, "before: %s\nnow:    %s\n", before, now);
    return strcmp(now, before) == 0;
}

MB_BENCH(guest, b)
{
    MB_LOOP (b)
        mb_keep(getppid());
    if (!is_unchanged())
        mb_fail(b, "the host was changed");
}

int main(int argc, char **argv)
{
    struct rlimit files;
    setlocale(LC_ALL, "");
    environ = no_variables;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = 200;
    setrlimit(RLIMIT_NOFILE, &files);
    describe(before);
    int first = mb_main(argc, argv), second = mb_main(argc, argv);
    fprintf(stderr, "returned %d and %d; a half is %.1f\n", first, second, 0.5);
    getrlimit(RLIMIT_NOFILE, &files);
    return !is_unchanged() || files.rlim_cur != 200;
}
