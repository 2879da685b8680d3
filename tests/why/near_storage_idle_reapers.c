// expect: compute collatz_steps
// As in a database, helpers wait for asynchronous I/O and for a semaphore, and have nothing to do.
#include "held_out/common.h"
#include <linux/aio_abi.h>
#include <pthread.h>
#include <sys/sem.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *reap_completions(void *unused)
{
    aio_context_t context = 0;
    struct io_event event;
    if (syscall(SYS_io_setup, 1, &context) == 0)
        while (syscall(SYS_io_getevents, context, 1, 1, &event, NULL) >= 0)
            continue;
    return unused;
}

static void *await_jobs(void *jobs)
{
    while (semop(*(int *)jobs, &(struct sembuf){.sem_op = -1}, 1) == 0)
        continue;
    return NULL;
}

int main(void)
{
    static int jobs;
    pthread_t helper;
    jobs = semget(IPC_PRIVATE, 1, 0600);
    for (int i = 0; i < 4; i++)
        pthread_create(&helper, NULL, i % 2 ? reap_completions : await_jobs, &jobs);
    uint64_t steps = 0;
    for (clock_t end = clock() + CLOCKS_PER_SEC / 2; clock() < end;)
        steps += collatz_steps(1000 + steps % 1000);
    semop(jobs, &(struct sembuf){.sem_op = 2}, 1);
    usleep(20000);
    semctl(jobs, 0, IPC_RMID);
    return steps == 0;
}
