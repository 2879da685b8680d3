#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/process_tree.h"
#include "base/units.h"

#define CAPTURE_LIMIT GIB
/* How long a program may take to clean up after a signal, before it is killed. */
#define GRACE_NS (2 * NS_PER_S)
/* A signal that comes just before a sleep does not end it, so no sleep is longer than this. */
#define LONGEST_SLEEP_NS (NS_PER_S / 5)
#define LOOK_EVERY_NS (NS_PER_S / 100)

/* The children that a caller will wait for. Any other child is an orphan that we have adopted. */
static struct awaited {
    pid_t pid;
    bool in_foreground;
} * awaited;
static size_t awaited_count;
static sem_t child_changed;

static struct awaited *find_awaited(pid_t pid)
{
    for (size_t i = 0; i < awaited_count; i++)
        if (awaited[i].pid == pid)
            return &awaited[i];
    return NULL;
}

static void on_child(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    if (info->si_code == CLD_STOPPED)
        suspension_note();
    sem_post(&child_changed);
    errno = saved;
}

/* The handler also replaces an inherited SIG_IGN, under which the kernel drops a child's status. */
static void prepare_for_children(void)
{
    static bool prepared;
    if (prepared)
        return;
    prepared = true;
    sem_init(&child_changed, 0, 0);
    struct sigaction action = {.sa_sigaction = on_child, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaddset(&action.sa_mask, SIGCHLD);
    sigaction(SIGCHLD, &action, NULL);
    pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, NULL);
    process_tree_begin();
}

static _Noreturn void become(char *const argv[], struct process_streams streams, int line)
{
    const int sources[] = {streams.in, streams.out, streams.err};
    bool ready = true;
    for (int fd = 0; fd < 3 && ready; fd++) {
        int source =
            sources[fd] == PROCESS_NULL ? open("/dev/null", O_RDWR | O_CLOEXEC) : sources[fd];
        ready = sources[fd] == PROCESS_INHERIT || dup2(source, fd) >= 0;
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGXFSZ, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (ready)
        execvp(argv[0], argv);
    int cause = errno;
    _exit(write(line, &cause, sizeof cause) < 0 ? 126 : 127);
}

/* The child says that it is ready, so that the rest of its start is no part of what follows the
 * hold. Without an answer it ends, and has run nothing. */
static void await_release(int line)
{
    char word = 0;
    if (write(line, &word, 1) != 1 || TEMP_FAILURE_RETRY(read(line, &word, 1)) != 1)
        _exit(127);
}

static int hold_and_release(struct process_hold hold, pid_t pid, int line, struct error *err)
{
    char word = 0;
    if (TEMP_FAILURE_RETRY(read(line, &word, 1)) == 1 && hold.call(pid, hold.context, err) < 0)
        return -1;
    return send(line, &word, 1, MSG_NOSIGNAL) == 1
               ? 0
               : error_set(err, ERR_MACHINE, "process %ld was killed as it started", (long)pid);
}

static int explain_exec_failure(const char *program, int cause, struct error *err)
{
    if (process_check(program, err) < 0)
        return -1;
    if (cause == ENOENT)
        return error_set(err, ERR_INPUT,
                         "cannot run %s: the file exists, but its dynamic loader does not; it may "
                         "be built for another system",
                         program);
    errno = cause;
    return error_errno(err, ERR_INPUT, "cannot run %s", program);
}

int process_start_held(char *const argv[], struct process_streams streams, struct process_hold hold,
                       pid_t *pid, struct error *err)
{
    int line[2], cause = 0;
    prepare_for_children();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, line) < 0)
        return error_errno(err, ERR_MACHINE, "cannot start %s", argv[0]);
    *pid = fork();
    if (*pid == 0) {
        close(line[0]);
        if (hold.call)
            await_release(line[1]);
        become(argv, streams, line[1]);
    }
    int result = *pid < 0 ? error_errno(err, ERR_MACHINE, "cannot start %s", argv[0]) : 0;
    close(line[1]);
    if (!result && hold.call)
        result = hold_and_release(hold, *pid, line[0], err);
    if (!result && TEMP_FAILURE_RETRY(read(line[0], &cause, sizeof cause)) > 0)
        result = explain_exec_failure(argv[0], cause, err);
    close(line[0]);
    if (result < 0 && *pid > 0)
        TEMP_FAILURE_RETRY(waitpid(*pid, NULL, 0));
    if (result == 0)
        APPEND(awaited, awaited_count, ((struct awaited){*pid, streams.err == PROCESS_INHERIT}));
    if (result == 0 && interrupted_by_terminal())
        kill(*pid, SIGINT); /* the key may have come before the program could hear it */
    return result;
}

int process_start(char *const argv[], struct process_streams streams, pid_t *pid, struct error *err)
{
    return process_start_held(argv, streams, (struct process_hold){0}, pid, err);
}

void process_raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void reap_orphans(void)
{
    for (;;) {
        siginfo_t child = {0};
        if (waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || !child.si_pid ||
            find_awaited(child.si_pid))
            return;
        waitpid(child.si_pid, NULL, WNOHANG);
    }
}

bool process_has_ended(pid_t pid)
{
    siginfo_t child = {0};
    if (waitid(P_PID, (id_t)pid, &child, WEXITED | WNOHANG | WNOWAIT) < 0 || child.si_pid)
        return true;
    reap_orphans();
    return false;
}

static void sleep_until_a_child_changes(uint64_t deadline_ns)
{
    uint64_t latest_ns = clock_ns() + LONGEST_SLEEP_NS;
    struct timespec until =
        clock_timespec(deadline_ns && deadline_ns < latest_ns ? deadline_ns : latest_ns);
    sem_clockwait(&child_changed, CLOCK_MONOTONIC, &until);
}

bool process_await(pid_t pid, uint64_t deadline_ns)
{
    while (!process_has_ended(pid)) {
        if (interrupted() || (deadline_ns && clock_ns() >= deadline_ns))
            return false;
        sleep_until_a_child_changes(deadline_ns);
    }
    return true;
}

/* Sends the signal until no descendant is left, since one may fork meanwhile, or the time is up. */
static void signal_until_gone(enum process_selection selection, int number, uint64_t deadline_ns)
{
    while (process_tree_signal(selection, number) && clock_ns() < deadline_ns &&
           (number || !interrupted_again()))
        sleep_until_a_child_changes(clock_ns() + LOOK_EVERY_NS);
}

static void kill_descendants(enum process_selection selection)
{
    signal_until_gone(selection, SIGKILL, clock_ns() + GRACE_NS);
    reap_orphans();
}

static void end_descendants(enum process_selection selection)
{
    if (process_tree_signal(selection, SIGTERM))
        signal_until_gone(selection, 0, clock_ns() + GRACE_NS);
    kill_descendants(selection);
}

void process_kill_all(void)
{
    for (size_t i = 0; i < awaited_count; i++)
        kill(awaited[i].pid, SIGKILL);
    kill_descendants(SELECT_ALL);
}

void process_end_leftovers(void)
{
    end_descendants(SELECT_NO_DAEMONS);
}

static void pass_on_interrupt(pid_t pid, bool in_foreground)
{
    interrupt_survive_second(true);
    /* Many programs take a second Ctrl-C as the order to quit without cleaning up. */
    process_tree_signal(interrupted_by_terminal() ? SELECT_OTHER_GROUPS : SELECT_ALL,
                        interrupted());
    if (!process_tree_signal(SELECT_ALL, SIGCONT))
        kill(pid, interrupted()); /* there may be no /proc to find it in */
    uint64_t deadline_ns = in_foreground ? UINT64_MAX : clock_ns() + GRACE_NS;
    while (!process_has_ended(pid) && !interrupted_again() && clock_ns() < deadline_ns)
        sleep_until_a_child_changes(deadline_ns);
    /* A shell starts its background jobs with SIGINT ignored, so what is left gets SIGTERM. */
    if (process_has_ended(pid))
        end_descendants(SELECT_ALL);
    else
        process_kill_all();
    interrupt_survive_second(false);
}

int process_wait(pid_t pid, int *status, struct rusage *usage, struct error *err)
{
    struct awaited *child = find_awaited(pid);
    if (!process_await(pid, 0) || interrupted())
        pass_on_interrupt(pid, child && child->in_foreground);
    if (child)
        *child = awaited[--awaited_count];
    if (TEMP_FAILURE_RETRY(wait4(pid, status, 0, usage)) != pid)
        return error_errno(err, ERR_MACHINE, "cannot wait for process %ld", (long)pid);
    reap_orphans();
    if (WIFSIGNALED(*status))
        process_tree_reclaim_terminal();
    return 0;
}

int process_exit_code(int status)
{
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static int read_back(int fd, const char *program, char **data, size_t *size, struct error *err)
{
    char *name = alloc_printf("the output of %s", program);
    lseek(fd, 0, SEEK_SET);
    int result = file_read_fd(fd, name, CAPTURE_LIMIT, data, size, err);
    free(name);
    return result;
}

/* Through files in memory, not pipes: the child never waits for us, and we sleep while it runs. */
int process_capture(char *const argv[], const char *input, struct process_output *output,
                    struct error *err)
{
    *output = (struct process_output){0};
    int fds[3], result = 0;
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if ((fds[i] = memfd_create("mb-capture", MFD_CLOEXEC)) < 0)
            result = error_errno(err, ERR_MACHINE, "cannot start %s", argv[0]);
    if (!result && input && pwrite(fds[0], input, strlen(input), 0) != (ssize_t)strlen(input))
        result = error_errno(err, ERR_MACHINE, "cannot pass its input to %s", argv[0]);
    pid_t pid;
    if (result < 0 ||
        process_start(argv, (struct process_streams){fds[0], fds[1], fds[2]}, &pid, err) < 0 ||
        process_wait(pid, &output->status, NULL, err) < 0 ||
        read_back(fds[1], argv[0], &output->out, &output->out_size, err) < 0 ||
        read_back(fds[2], argv[0], &output->err, NULL, err) < 0) {
        process_output_free(output);
        result = -1;
    }
    for (size_t i = 0; i < COUNT_OF(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    return result;
}

void process_output_free(struct process_output *output)
{
    free(output->out);
    free(output->err);
    *output = (struct process_output){0};
}
