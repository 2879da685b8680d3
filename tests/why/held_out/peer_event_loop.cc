// expect: peer_wait next_request
// stdin: while echo request; do sleep 0.02; done
// An event loop with a timeout, which input from outside always ends first.
#include "common.h"
#include <poll.h>
#include <unistd.h>

static bool next_request()
{
    pollfd input = {STDIN_FILENO, POLLIN, 0};
    char request[64];
    return poll(&input, 1, 5000) == 1 && read(STDIN_FILENO, request, sizeof request) > 0;
}

int main()
{
    for (double end = seconds_now() + 1; before(end);)
        require(next_request(), "input");
}
