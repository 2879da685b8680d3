// expect: sleep back_off
// Six workers each sleep nine tenths of the time, though one of them is often running.
#include "waiting.h"

APART void back_off(void)
{
    usleep(4000);
    __asm__ volatile("");
}

static void *worker(void *unused)
{
    while (has_time()) {
        WORK(300)
        back_off();
    }
    return NULL;
}

int main(void)
{
    run_threads(worker, 6);
}
