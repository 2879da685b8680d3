// expect: compute collatz_steps
// The client always waits on a socket, but for a server that is part of the same program.
#include "common.h"
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    int ends[2];
    uint64_t number = 1000;
    require(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0, "socketpair");
    if (fork() == 0) {
        close(ends[0]);
        while (read(ends[1], &number, sizeof number) > 0) {
            number = 1000 + collatz_steps(number) % 1000;
            require(write(ends[1], &number, sizeof number) > 0, "write");
        }
        return 0;
    }
    for (double end = seconds_now() + 1; before(end);) {
        require(write(ends[0], &number, sizeof number) > 0, "write");
        require(read(ends[0], &number, sizeof number) > 0, "read");
    }
    close(ends[0]);
    wait(NULL);
}
