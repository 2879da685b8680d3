// expect: compute run_job
// A pool of eight threads is handed one job at a time, so seven are idle and the caller waits.
#include <sched.h>
#include <semaphore.h>

#include "waiting.h"

static sem_t jobs, done;

APART void run_job(void)
{
    WORK(3000)
}

static void *worker(void *unused)
{
    while (sem_wait(&jobs) == 0) {
        run_job();
        sem_post(&done);
    }
    return NULL;
}

int main(void)
{
    sem_init(&jobs, 0, 0);
    sem_init(&done, 0, 0);
    for (int i = 0; i < 8; i++)
        start(worker);
#ifdef PREEMPTED_FEEDER /* On one CPU, each job then ends before this thread can block. */
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
#endif
    while (has_time()) {
        sem_post(&jobs);
        sem_wait(&done);
    }
}
