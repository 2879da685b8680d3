// expect: cpu_queue simulate
// Six busy threads on one CPU.
#include <sched.h>

#include "waiting.h"

APART void simulate(void)
{
    WORK(1000)
}

static void *worker(void *unused)
{
    while (has_time())
        simulate();
    return NULL;
}

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    must(sched_setaffinity(0, sizeof(one), &one) == 0);
    run_threads(worker, 6);
}
