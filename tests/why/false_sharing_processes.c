// expect: false_sharing count
// Two processes add to neighbouring counters in shared memory.
#include <sys/wait.h>

#include "memory.h"

APART void count(atomic_long *counter)
{
    for (int i = 0; i < 100000; i++)
        atomic_fetch_add(counter, 1);
}

int main(void)
{
    atomic_long *counters =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    must(counters != MAP_FAILED && child >= 0);
    while (has_time())
        count(&counters[child == 0]);
    wait(NULL);
}
