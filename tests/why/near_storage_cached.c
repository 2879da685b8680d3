// expect: system_calls read_field
// Small reads of a file that is all in the page cache.
#include "waiting.h"

APART void read_field(int fd, long number)
{
    char field[16];
    must(pread(fd, field, sizeof(field), number % 4000) > 0);
}

int main(void)
{
    static const char page[4096];
    int fd = scratch_file(0);
    must(write(fd, page, sizeof(page)) > 0);
    while (has_time())
        for (long i = 0; i < 1000; i++)
            read_field(fd, i);
}
