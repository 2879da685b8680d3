// expect: compute collatz_steps
// The CPUs are all busy, but there is one for each thread.
#include "common.h"
#include <algorithm>
#include <sched.h>
#include <thread>
#include <vector>

static void search()
{
    uint64_t steps = 0;
    for (double end = seconds_now() + 1; before(end);)
        steps += collatz_steps(1000 + steps % 1000);
    require(steps > 0, "search");
}

int main()
{
    cpu_set_t allowed;
    require(sched_getaffinity(0, sizeof allowed, &allowed) == 0, "affinity");
    std::vector<std::thread> workers((size_t)std::min(CPU_COUNT(&allowed), 4));
    for (auto &worker : workers)
        worker = std::thread(search);
    for (auto &worker : workers)
        worker.join();
}
