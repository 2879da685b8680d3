// expect: false_sharing count_sent|count_received
// Two different functions, on two threads, update neighbouring fields.
#include "common.h"
#include <pthread.h>
#include <stdatomic.h>

static _Alignas(64) struct {
    atomic_int sent, received;
} statistics;

static void *count_sent(void *unused)
{
    for (double end = seconds_now() + 1; before(end);)
        for (int i = 0; i < 10000; i++)
            statistics.sent++;
    return unused;
}

static void count_received(void)
{
    for (double end = seconds_now() + 1; before(end);)
        for (int i = 0; i < 10000; i++)
            statistics.received++;
}

int main(void)
{
    pthread_t sender;
    require(pthread_create(&sender, NULL, count_sent, NULL) == 0, "pthread_create");
    count_received();
    return pthread_join(sender, NULL);
}
