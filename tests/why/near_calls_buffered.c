// expect: compute format_line
// The same lines, buffered, after some work on each.
#include <stdio.h>

#include "waiting.h"

APART void format_line(FILE *log)
{
    WORK(1)
    must(fputs("a line\n", log) >= 0);
}

int main(void)
{
    FILE *log = fopen("/dev/null", "w");
    must(log);
    while (has_time())
        for (int i = 0; i < 1000; i++)
            format_line(log);
}
