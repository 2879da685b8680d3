// expect: system_calls log_line
// Unbuffered stdio makes a call for each line, several frames below the program's own code.
#include <stdio.h>

#include "waiting.h"

APART void log_line(FILE *log)
{
    must(fputs("a line\n", log) >= 0);
}

int main(void)
{
    FILE *log = fdopen(scratch_file(0), "w");
    must(log && setvbuf(log, NULL, _IONBF, 0) == 0);
    for (; has_time(); rewind(log))
        for (int i = 0; i < 1000; i++)
            log_line(log);
}
