// expect: sleep await_ready
// It polls with a sleep, beside a thread that waits for input which never comes.
#include "waiting.h"

static int never[2];

APART void await_ready(void)
{
    usleep(3000);
    WORK(300)
}

static void *listener(void *unused)
{
    char byte;
    must(read(never[0], &byte, 1) == 1);
    return NULL;
}

int main(void)
{
    must(pipe(never) == 0);
    start(listener);
    while (has_time())
        await_ready();
}
