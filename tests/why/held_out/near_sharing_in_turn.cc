// expect: compute count_batch
// Many threads write one counter, but each ends before the next starts.
#include "common.h"
#include <atomic>
#include <thread>

static std::atomic<long> rows;

static void count_batch()
{
    for (int i = 0; i < 5000000; i++)
        rows++;
}

int main()
{
    for (double end = seconds_now() + 1; before(end);)
        std::thread(count_batch).join();
}
