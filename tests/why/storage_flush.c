// expect: storage_wait commit
// needs: disk
// Every record is flushed.
#include "waiting.h"

APART void commit(int fd)
{
    static const char record[4096] = "record";
    must(write(fd, record, sizeof(record)) > 0 && fdatasync(fd) == 0);
}

int main(void)
{
    int fd = scratch_file(0);
    while (has_time())
        commit(fd);
}
