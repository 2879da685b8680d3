// expect: lock_wait take_turn
// Four processes work only while they hold one file lock.
#include "common.h"
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

static void take_turn(int fd)
{
    require(lockf(fd, F_LOCK, 0) == 0, "lockf");
}

int main(void)
{
    int fd = open(".", O_TMPFILE | O_RDWR, 0600);
    require(fd >= 0 && fork() >= 0, "open or fork");
    require(fork() >= 0, "fork");
    uint64_t steps = 0;
    for (double end = seconds_now() + 1; before(end);) {
        take_turn(fd);
        for (int i = 0; i < 5; i++)
            steps += collatz_steps(1000 + steps % 1000);
        require(lockf(fd, F_ULOCK, 0) == 0, "lockf");
    }
    while (wait(NULL) > 0)
        continue;
    return steps == 0;
}
