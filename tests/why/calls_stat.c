// expect: system_calls file_exists
// It looks up the same path again and again.
#include <sys/stat.h>

#include "waiting.h"

APART bool file_exists(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0;
}

int main(void)
{
    while (has_time())
        for (int i = 0; i < 100; i++)
            must(file_exists("/dev/../dev/../dev/null"));
}
