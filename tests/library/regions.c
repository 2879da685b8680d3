/* Marks regions of known lengths and counts. With an argument, it marks them wrongly. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/mb.h"

static void nap(const char *name, unsigned microseconds)
{
    mb_region_begin(name);
    usleep(microseconds);
    mb_region_end(name);
}

static void *work(void *unused)
{
    nap("work", 10000);
    return NULL;
}

static void mark_wrongly(void)
{
    for (int i = 0; i < 40; i++)
        mb_region_begin("deep");
    for (int i = 0; i < 40; i++)
        mb_region_end("deep");
    mb_region_begin("open");
    mb_region_end("other");
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        mark_wrongly();
        return 0;
    }
    pthread_t threads[2];
    mb_region_begin("load");
    for (int i = 0; i < 3; i++)
        nap("read", 10000);
    for (int i = 0; i < 5000; i++) {
        mb_region_begin("row");
        mb_region_end("row");
    }
    pid_t child = fork();
    mb_region_end("load");
    if (child == 0) {
        work(NULL);
        _exit(0);
    }
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    waitpid(child, NULL, 0);
    return 0;
}
