// expect: sleep back_off
// select() with no descriptors is an old way to sleep.
#include "common.h"
#include <sys/select.h>

static void back_off(void)
{
    struct timeval delay = {.tv_usec = 15000};
    require(select(0, NULL, NULL, NULL, &delay) == 0, "select");
}

int main(void)
{
    uint64_t steps = 0;
    for (double end = seconds_now() + 1; before(end);) {
        steps += collatz_steps(1000 + steps % 1000);
        back_off();
    }
    return steps == 0;
}
