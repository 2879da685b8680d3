// expect: false_sharing Tally::add
// Two std::threads add to neighbouring elements of a vector on the heap.
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

struct Tally {
    std::vector<std::atomic<int>> slots = std::vector<std::atomic<int>>(2);

    __attribute__((noinline)) void add(size_t slot)
    {
        for (int i = 0; i < 100000; i++)
            slots[slot].fetch_add(1, std::memory_order_relaxed);
    }
};

int main()
{
    Tally tally;
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(600);
    auto work = [&](size_t slot) {
        while (std::chrono::steady_clock::now() < end)
            tally.add(slot);
    };
    std::thread first(work, 0), second(work, 1);
    first.join();
    second.join();
}
