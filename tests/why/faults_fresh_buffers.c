// expect: page_faults fill_buffer
// Each request gets a new mapping, and touches every page of it.
#include <sys/mman.h>

#include "waiting.h"

#define BYTES (1 << 20)

APART void fill_buffer(volatile char *buffer)
{
    for (size_t i = 0; i < BYTES; i += 4096)
        buffer[i] = 1;
}

int main(void)
{
    while (has_time()) {
        char *buffer =
            mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        must(buffer != MAP_FAILED);
        fill_buffer(buffer);
        munmap(buffer, BYTES);
    }
}
