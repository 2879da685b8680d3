// expect: compute collatz_steps
// The main thread waits on a futex hundreds of times, but only for a thread that is busy.
#include "common.h"
#include <future>

static uint64_t search(uint64_t first)
{
    return collatz_steps(first) + collatz_steps(first + 3000) + collatz_steps(first + 6000);
}

int main()
{
    uint64_t steps = 0;
    for (double end = seconds_now() + 1; before(end);)
        steps += std::async(std::launch::async, search, 1000 + steps % 1000).get();
    return steps == 0;
}
