// expect: false_sharing count
// Two threads add to plain counters that are neighbours.
#include "memory.h"

static struct {
    volatile long hits;
} counters[2] __attribute__((aligned(256)));
static atomic_int started;

APART void count(volatile long *counter)
{
    for (int i = 0; i < 100000; i++)
        *counter += i;
}

static void *work(void *unused)
{
    int thread = started++;
    while (has_time())
        count(&counters[thread].hits);
    KEEP(thread);
    return NULL;
}

int main(void)
{
    run_threads(work, 2);
}
