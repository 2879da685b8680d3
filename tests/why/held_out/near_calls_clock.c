// expect: compute stamp_events
// time() looks like a system call, but the vDSO answers it without entering the kernel.
#include "common.h"

static time_t stamp_events(void)
{
    time_t mixed = 0;
    for (int i = 0; i < 10000; i++)
        mixed ^= time(NULL) + i;
    return mixed;
}

int main(void)
{
    time_t mixed = 0;
    for (double end = seconds_now() + 1; before(end);)
        mixed ^= stamp_events();
    printf("%ld\n", (long)mixed);
}
