// expect: compute convert
// A parent waits for one child after another, each of which lives for a few milliseconds.
#include <sys/wait.h>

#include "waiting.h"

APART void convert(void)
{
    WORK(8000)
}

int main(void)
{
    while (has_time()) {
        if (fork() == 0) {
            convert();
            _exit(0);
        }
        wait(NULL);
    }
}
