// A chain of multiplies under Google Benchmark. LINKS in the environment sets its length.
#include <benchmark/benchmark.h>

#include <cstdint>
#include <cstdlib>

static void chain(benchmark::State &state)
{
    const char *setting = std::getenv("LINKS");
    const long links = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0;
    if (links <= 0)
        state.SkipWithError("LINKS is not set");
    std::uint64_t value = 3;
    while (state.KeepRunning()) {
        for (long i = 0; i < links; i++)
            value = value * value + 1;
        benchmark::DoNotOptimize(value);
    }
    state.SetItemsProcessed(state.iterations());
}
BENCHMARK(chain);
BENCHMARK_MAIN();
