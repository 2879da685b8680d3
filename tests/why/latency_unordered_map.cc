// expect: memory_latency shop::Prices::total
// Looks random keys up in a large std::unordered_map, whose code is charged to its caller.
#include <array>
#include <chrono>
#include <cstdint>
#include <unordered_map>

namespace shop
{
class Prices
{
    static constexpr uint64_t count = 1 << 20;
    std::unordered_map<uint64_t, std::array<uint64_t, 14>> prices{count};
    uint64_t state = 1;

  public:
    Prices()
    {
        for (uint64_t key = 0; key < count; key++)
            prices[key][13] = key;
    }

    __attribute__((noinline)) uint64_t total()
    {
        uint64_t sum = 0;
        for (int i = 0; i < 10000; i++) {
            state = state * 6364136223846793005u + 1442695040888963407u;
            sum += prices.find(((state >> 24) + sum) % count)->second[13];
        }
        return sum;
    }
};
} // namespace shop

int main()
{
    using clock = std::chrono::steady_clock;
    auto begun = clock::now();
    auto *prices = new shop::Prices;
    auto end = clock::now() + 2 * (clock::now() - begun) + std::chrono::milliseconds(400);
    uint64_t sum = 0;
    while (clock::now() < end)
        sum += prices->total();
    return sum == 0;
}
