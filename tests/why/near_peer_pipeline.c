// expect: compute produce
// Three processes wait on a pipe, but only because the fourth is busy.
#include <sys/wait.h>

#include "waiting.h"

APART void produce(void)
{
    WORK(2000)
}

int main(void)
{
    int ends[2];
    char byte = 0;
    must(pipe(ends) == 0);
    if (fork() == 0) {
        for (; has_time(); must(write(ends[1], &byte, 1) == 1))
            produce();
        return 0;
    }
    close(ends[1]);
    for (int i = 0; i < 2 && fork() > 0; i++)
        continue;
    while (read(ends[0], &byte, 1) == 1)
        WORK(100)
    while (wait(NULL) > 0)
        continue;
}
