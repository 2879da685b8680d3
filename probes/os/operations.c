/* The operations of mb os that need neither a partner nor memory. */
#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "probes/os/work.h"

#define BATCH 512
/* A thread that only reads the clock was interrupted if two readings are further apart than both.
 */
#define LEAST_GAP_NS 1000
#define LEAST_GAP_READS 10
/* The default follows ulimit -s, and glibc reuses no stack of over 40 MiB. */
#define STACK_BYTES (2 * MIB)

int os_run_syscalls(struct worker *w, struct os_work *work, struct error *err)
{
    do {
        for (unsigned i = 0; i < BATCH; i++)
            syscall(SYS_getppid);
        w->tally.ops += BATCH;
    } while (worker_continues(w));
    return 0;
}

int os_run_clock_reads(struct worker *w, struct os_work *work, struct error *err)
{
    do {
        struct timespec now;
        for (unsigned i = 0; i < BATCH; i++)
            clock_gettime(CLOCK_MONOTONIC, &now);
        w->tally.ops += BATCH;
    } while (worker_continues(w));
    return 0;
}

static void *do_nothing(void *argument)
{
    return argument;
}

int os_try_thread(struct os_work *work, struct error *err)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int cause = pthread_create(&thread, &attributes, do_nothing, NULL);
    pthread_attr_destroy(&attributes);
    if (cause) {
        errno = error_of_thread_start(cause);
        return error_errno(err, ERR_MACHINE, "cannot start a thread");
    }
    pthread_join(thread, NULL);
    return 0;
}

int os_try_fork(struct os_work *work, struct error *err)
{
    pid_t child = fork();
    if (child == 0)
        syscall(SYS_exit_group, 0); /* a sanitiser's _exit can sleep for a second */
    if (child < 0)
        return error_errno(err, ERR_MACHINE, "cannot start a process");
    while (waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
    return 0;
}

static int repeat(struct worker *w, struct os_work *work, os_opener *once, struct error *err)
{
    uint64_t start;
    do {
        start = clock_ns();
        if (once(work, err) < 0)
            return -1;
    } while (worker_continues_at(w, os_record_since(w, work, start)));
    return 0;
}

int os_run_threads(struct worker *w, struct os_work *work, struct error *err)
{
    return repeat(w, work, os_try_thread, err);
}

int os_run_forks(struct worker *w, struct os_work *work, struct error *err)
{
    return repeat(w, work, os_try_fork, err);
}

/* Deadlines are absolute, and those that passed during a late wake-up are left out. */
int os_run_timer(struct worker *w, struct os_work *work, struct error *err)
{
    uint64_t due = w->start_ns, now = due;
    do {
        due += ((now - due) / work->interval_ns + 1) * work->interval_ns;
        for (; now < due && !worker_stopped(w); now = clock_ns())
            clock_sleep_until(due);
        if (now >= due)
            os_record(w, work, now - due);
    } while (worker_continues_at(w, now));
    return 0;
}

int os_run_spinner(struct worker *w, struct os_work *work, struct error *err)
{
    uint64_t least_gap = LEAST_GAP_READS * work->clock_read_ns, now = clock_ns();
    least_gap = least_gap > LEAST_GAP_NS ? least_gap : LEAST_GAP_NS;
    do {
        uint64_t before = now;
        now = clock_ns();
        if (now - before >= least_gap)
            os_record(w, work, now - before - work->clock_read_ns);
    } while (worker_continues_at(w, now));
    return 0;
}
