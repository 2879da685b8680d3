// expect: compute count_events
// Two processes write the same address, but after fork each has a copy of its own.
#include "common.h"
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_long events;

static void count_events(void)
{
    for (int i = 0; i < 10000; i++)
        events++;
}

int main(void)
{
    require(fork() >= 0, "fork");
    for (double end = seconds_now() + 1; before(end);)
        count_events();
    wait(NULL);
}
