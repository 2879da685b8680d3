// expect: compute collatz_steps
// The main thread sleeps between progress reports, and holds nothing up.
#include "common.h"
#include <atomic>
#include <thread>

int main()
{
    std::atomic<uint64_t> steps{0};
    std::atomic<bool> done{false};
    std::thread worker([&] {
        for (double end = seconds_now() + 1; before(end);)
            steps += collatz_steps(1000 + steps % 1000);
        done = true;
    });
    while (!done) {
        printf("%lu steps\n", (unsigned long)steps);
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
    worker.join();
}
