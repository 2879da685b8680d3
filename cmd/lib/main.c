/* The way into and out of libmb, which is a guest in another program. The command runs on a thread
 * of its own. That thread can have the C locale without changing the host's, and can be given up
 * where mb itself would exit. */
#include "lib/mb.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file_guard.h"
#include "cmd/cli/output.h"
#include "cmd/commands.h"
#include "machine/storage_use.h"
#include "machine/topology.h"

static atomic_bool busy, starved;
static sem_t ended;
static jmp_buf way_out;
static int exit_code;

static void leave(int code)
{
    exit_code = code;
    longjmp(way_out, 1);
}

/* Any of the library's threads may get here, and none can go on. mb_main returns without it. */
static void out_of_memory(void)
{
    atomic_store(&starved, true);
    sem_post(&ended);
    for (;;)
        pause();
}

static void tell_of_kept(const char *path, const char *kept_as)
{
    cli_note("the earlier %s is kept as %s", path, kept_as);
}

static void run_command(char **words)
{
    if (setjmp(way_out) == 0)
        exit_code = command_bench.run(invocation.argc, words);
}

static void *command_thread(void *unused)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        out_of_memory();
    uselocale(plain);
    /* Parsing reorders the words, so it gets a copy of the host's list. */
    char **words = alloc_zeroed((size_t)invocation.argc + 1, sizeof *words);
    memcpy(words, invocation.argv, (size_t)invocation.argc * sizeof *words);
    run_command(words);
    free(words);
    file_list_kept(tell_of_kept);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        cli_note("cannot write to standard output");
        exit_code = ERR_MACHINE;
    }
    uselocale(LC_GLOBAL_LOCALE);
    freelocale(plain);
    sem_post(&ended);
    return NULL;
}

/* Unlike cli_note, this needs no memory. */
static int fail(const char *program, const char *message, int code)
{
    fprintf(stderr, "%s: %s\n", program, message);
    return code;
}

static int run_on_thread(const char *program)
{
    pthread_t thread;
    sem_init(&ended, 0, 0);
    if (pthread_create(&thread, NULL, command_thread, NULL) != 0)
        return fail(program, "cannot start a thread; raise ulimit -u or ulimit -v", ERR_MACHINE);
    while (sem_wait(&ended) < 0 && errno == EINTR)
        continue;
    if (atomic_load(&starved))
        return fail(program, "out of memory; if ulimit -v is set, raise it", ERR_MACHINE);
    pthread_join(thread, NULL);
    return exit_code;
}

int mb_main(int argc, char **argv)
{
    static char *no_arguments[] = {"libmb", NULL};
    if (argc < 1 || !argv) {
        argc = 1;
        argv = no_arguments;
    }
    const char *program = basename(argv[0]);
    if (atomic_exchange(&busy, true))
        return fail(program, "an earlier call of mb_main has not ended", ERR_INPUT);
    invocation = (struct invocation){PERSONA_MB, program, argc, argv, &command_bench, leave};
    file_knowledge = (struct file_knowledge){storage_why_protected, output_is_partial};
    alloc_on_exhaustion(out_of_memory);
    topology_leave_environment();

    /* The counters of many threads need more descriptors than the usual soft limit. */
    struct rlimit descriptors;
    bool has_limit = getrlimit(RLIMIT_NOFILE, &descriptors) == 0;
    int code = run_on_thread(program);
    if (has_limit)
        setrlimit(RLIMIT_NOFILE, &descriptors);
    atomic_store(&busy, atomic_load(&starved));
    return code;
}
