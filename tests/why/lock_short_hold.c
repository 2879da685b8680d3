// expect: lock_wait count_hit
// Eight threads fight over a mutex that guards one addition, mostly without sleeping long.
#include "waiting.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static long hits;

APART void count_hit(void)
{
    pthread_mutex_lock(&mutex);
    hits++;
    WORK(1)
    pthread_mutex_unlock(&mutex);
    __asm__ volatile("");
}

static void *client(void *unused)
{
    while (has_time())
        count_hit();
    return NULL;
}

int main(void)
{
    run_threads(client, 8);
}
