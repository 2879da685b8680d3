// expect: compute crunch
// The main thread sleeps and three threads tick, while one does the work.
#include "waiting.h"

APART void crunch(void)
{
    WORK(1000)
}

static void *worker(void *unused)
{
    while (has_time())
        crunch();
    return NULL;
}

static void *ticker(void *unused)
{
    while (has_time())
        usleep(5000);
    return NULL;
}

int main(void)
{
    for (int i = 0; i < 3; i++)
        start(ticker);
    start(worker);
    usleep((useconds_t)((end_s - now_s()) * 1e6));
}
