// expect: lock_wait update_account
// Four threads do nearly all of their work under one mutex.
#include "waiting.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

APART void update_account(void)
{
    pthread_mutex_lock(&mutex);
    WORK(300)
    pthread_mutex_unlock(&mutex);
}

static void *teller(void *unused)
{
    while (has_time())
        update_account();
    return NULL;
}

int main(void)
{
    run_threads(teller, 4);
}
