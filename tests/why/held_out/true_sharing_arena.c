// expect: true_sharing reserve
// Two threads take space from one arena with compare-and-swap.
#include "common.h"
#include <pthread.h>
#include <stdatomic.h>

static void reserve(atomic_size_t *used, size_t bytes)
{
    size_t seen = atomic_load(used);
    while (!atomic_compare_exchange_weak(used, &seen, (seen + bytes) % MIB))
        continue;
}

static void *work(void *used)
{
    for (double end = seconds_now() + 1; before(end);)
        for (int i = 0; i < 10000; i++)
            reserve(used, 24);
    return NULL;
}

int main(void)
{
    atomic_size_t used = 0;
    pthread_t other;
    require(pthread_create(&other, NULL, work, &used) == 0, "pthread_create");
    work(&used);
    return pthread_join(other, NULL);
}
