// expect: storage_wait append_entry
// needs: disk
// There is no fsync to see: O_DSYNC makes each write wait for the disk.
#include "common.h"
#include <fcntl.h>
#include <unistd.h>

static void append_entry(int fd)
{
    static const char entry[512] = "paid";
    require(write(fd, entry, sizeof entry) > 0, "write");
}

int main(void)
{
    int fd = open("journal", O_CREAT | O_EXCL | O_WRONLY | O_DSYNC, 0600);
    require(fd >= 0 && unlink("journal") == 0, "journal");
    for (double end = seconds_now() + 1; before(end);)
        append_entry(fd);
}
