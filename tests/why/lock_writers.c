// expect: lock_wait rewrite
// Writers queue for a read-write lock whose holder sleeps.
#include "waiting.h"

static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;

APART void rewrite(void)
{
    pthread_rwlock_wrlock(&table);
    usleep(2000);
    pthread_rwlock_unlock(&table);
    WORK(20)
}

static void *writer(void *unused)
{
    while (has_time())
        rewrite();
    return NULL;
}

int main(void)
{
    run_threads(writer, 4);
}
