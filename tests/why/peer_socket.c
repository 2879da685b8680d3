// expect: peer_wait ask_server
// Each request waits for a server process that takes 2 ms to answer.
#include <poll.h>
#include <sys/socket.h>

#include "waiting.h"

APART void ask_server(int fd)
{
    char byte = 0;
    must(write(fd, &byte, 1) == 1);
    must(poll(&(struct pollfd){fd, POLLIN}, 1, 5000) == 1 && read(fd, &byte, 1) == 1);
}

int main(void)
{
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    if (fork() == 0) {
        close(ends[0]);
        for (char byte; read(ends[1], &byte, 1) == 1; must(write(ends[1], &byte, 1) == 1))
            usleep(2000);
        return 0;
    }
    while (has_time())
        ask_server(ends[0]);
}
