// expect: system_calls save_position
// It writes a file all the time, but only to one page of the page cache.
#include "common.h"
#include <fcntl.h>
#include <unistd.h>

static void save_position(int fd, long position)
{
    require(pwrite(fd, &position, sizeof position, 0) > 0, "pwrite");
}

int main(void)
{
    int fd = open(".", O_TMPFILE | O_WRONLY, 0600);
    require(fd >= 0, "open");
    for (double end = seconds_now() + 1; before(end);)
        for (long i = 0; i < 100; i++)
            save_position(fd, i);
}
