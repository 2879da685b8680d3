// expect: memory_bandwidth count_lines
// The C library's memchr scans 192 MiB in which line ends are rare.
#include "common.h"

static long count_lines(const char *text, const char *end)
{
    long lines = 0;
    for (; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        lines++;
    return lines;
}

int main(void)
{
    size_t size = 192 * MIB;
    char *text = filled(size, 'x');
    long lines = 0;
    for (double end = seconds_now() + 1; before(end);) {
        text[(size_t)lines * 4099 % size] = '\n';
        lines += count_lines(text, text + size);
    }
    free(text);
    return lines == 0;
}
