// expect: cpu_queue collatz_steps
// Four busy processes inherit an affinity of one CPU.
#include "common.h"
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    require(sched_setaffinity(0, sizeof one, &one) == 0 && fork() >= 0, "affinity or fork");
    require(fork() >= 0, "fork");
    uint64_t steps = 0;
    for (double end = seconds_now() + 1; before(end);)
        steps += collatz_steps(1000 + steps % 1000);
    while (wait(NULL) > 0)
        continue;
    return steps == 0;
}
