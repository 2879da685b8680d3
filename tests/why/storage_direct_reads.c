// expect: storage_wait read_block
// needs: disk
// Reads that go past the page cache, one at a time.
#include "waiting.h"

static _Alignas(4096) char block[1 << 20];

APART void read_block(int fd, long number)
{
    must(pread(fd, block, 65536, number * 37 % 64 * 65536) == 65536);
}

int main(void)
{
    int fd = scratch_file(O_DIRECT);
    for (int i = 0; i < 4; i++)
        must(write(fd, block, sizeof(block)) > 0);
    for (long i = 0; has_time(); i++)
        read_block(fd, i);
}
