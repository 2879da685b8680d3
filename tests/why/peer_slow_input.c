// expect: peer_wait next_record
// stdin: while echo record; do sleep 0.02; done
// A worker reads a slow pipe while the main thread joins it and a heartbeat ticks.
#include "waiting.h"

APART void next_record(void)
{
    char record[64];
    must(read(STDIN_FILENO, record, sizeof(record)) > 0);
}

static void *reader(void *unused)
{
    while (has_time()) {
        next_record();
        WORK(500)
    }
    return NULL;
}

static void *heartbeat(void *unused)
{
    while (has_time())
        usleep(10000);
    return NULL;
}

int main(void)
{
    start(heartbeat);
    run_threads(reader, 1);
}
