// expect: compute count
// Two threads add to atomic counters, each on a cache line of its own.
#include "memory.h"

static struct {
    atomic_long hits;
    char padding[248];
} counters[2] __attribute__((aligned(256)));
static atomic_int started;

APART void count(atomic_long *counter)
{
    for (int i = 0; i < 100000; i++)
        atomic_fetch_add(counter, 1);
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
