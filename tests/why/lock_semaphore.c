// expect: lock_wait use_printer
// A semaphore serves as the lock, and no name says so.
#include <semaphore.h>

#include "waiting.h"

static sem_t turn;

APART void use_printer(void)
{
    sem_wait(&turn);
    WORK(1000)
    sem_post(&turn);
    WORK(100)
}

static void *user(void *unused)
{
    while (has_time())
        use_printer();
    return NULL;
}

int main(void)
{
    sem_init(&turn, 0, 1);
    run_threads(user, 5);
}
