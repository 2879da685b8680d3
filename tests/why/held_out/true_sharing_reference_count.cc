// expect: true_sharing handle_requests
// Both threads copy one shared_ptr, and so write its one reference count.
#include "common.h"
#include <memory>
#include <thread>

static void handle_requests(const std::shared_ptr<int> *settings)
{
    for (double end = seconds_now() + 1; before(end);)
        for (int i = 0; i < 10000; i++) {
            std::shared_ptr<int> mine;
            mine = *settings;
        }
}

int main()
{
    auto settings = std::make_shared<int>(1);
    std::thread first(handle_requests, &settings), second(handle_requests, &settings);
    first.join();
    second.join();
}
