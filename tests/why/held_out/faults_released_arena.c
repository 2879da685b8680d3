// expect: page_faults write_headers
// The arena goes back to the kernel after each request, so every page faults again.
#include "common.h"
#include <sys/mman.h>

static void write_headers(volatile char *arena, size_t size)
{
    for (size_t at = 0; at < size; at += 4096)
        arena[at] = 1;
}

int main(void)
{
    char *arena = mmap(NULL, MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(arena != MAP_FAILED, "mmap");
    for (double end = seconds_now() + 1; before(end);) {
        write_headers(arena, MIB);
        madvise(arena, MIB, MADV_DONTNEED);
    }
}
