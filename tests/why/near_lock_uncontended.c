// expect: compute tally
// Two threads take mutexes all the time, but each its own.
#include "waiting.h"

APART void tally(pthread_mutex_t *mutex)
{
    pthread_mutex_lock(mutex);
    WORK(20)
    pthread_mutex_unlock(mutex);
}

static void *counter(void *unused)
{
    pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
    while (has_time())
        tally(&own);
    return NULL;
}

int main(void)
{
    run_threads(counter, 2);
}
