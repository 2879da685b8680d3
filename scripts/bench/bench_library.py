"""libmb beside Google Benchmark: known cycle counts, its own overheads, and the spread of processes."""

import json
import platform
import statistics
from functools import cache
from pathlib import Path
from typing import Any

from pairs import BUILD, ROOT, interleave, metric, output, report

PROCESSES = 10
# With its search for an iteration count, Google Benchmark then runs at least as long as libmb.
OUR_SECONDS, THEIR_SECONDS = "0.5", "0.4"

OURS = """
#include <mb.h>
#include "library_work.h"
MB_BENCH(multiply, b) { uint64_t x = 3; MB_LOOP(b) x = multiply_100(x); mb_keep(x); }
MB_BENCH(empty, b) { MB_LOOP(b) {} }
MB_BENCH(region, b) { MB_LOOP(b) { mb_region_begin("a"); mb_region_end("a"); } }
int main(int argc, char **argv) { return mb_main(argc, argv); }
"""
THEIRS = """
#include <benchmark/benchmark.h>
#include "library_work.h"
static void multiply(benchmark::State &state)
{
    uint64_t x = 3;
    for (auto _ : state) x = multiply_100(x);
    benchmark::DoNotOptimize(x);
}
BENCHMARK(multiply);
BENCHMARK_MAIN();
"""


@cache
def program(name: str, source: str, *flags: str) -> str:
    path = BUILD / "bench" / name
    path.parent.mkdir(exist_ok=True)
    path.with_suffix(".cc").write_text(source)
    output(["c++", "-O2", f"-I{Path(__file__).parent}", "-o", str(path), f"{path}.cc", *flags])
    return str(path)


def ours(name: str, seconds: str = OUR_SECONDS) -> dict[str, Any]:
    lib = BUILD.resolve() / "lib"
    path = program("libmb", OURS, f"-I{ROOT}/src/lib", f"-L{lib}", f"-Wl,-rpath,{lib}", "-lmb")
    result: dict[str, Any] = json.loads(output([path, "--json", "-t", seconds, "--filter", name]))["results"][0]
    return result


def theirs() -> float:
    path = program("google", THEIRS, "-lbenchmark", "-pthread")
    printed = output([path, "--benchmark_format=json", f"--benchmark_min_time={THEIR_SECONDS}"])
    return float(json.loads(printed)["benchmarks"][0]["real_time"])


def span(values: list[float], unit: str) -> str:
    return f"{min(values):.4g} to {max(values):.4g} {unit}"


def variation(values: list[float]) -> float:
    return 100 * statistics.stdev(values) / statistics.mean(values)


def spread() -> None:
    cycles: list[float] = []

    def our_time() -> float:
        result = ours("multiply")
        cycles.append(metric(result, "latency_cycles"))
        return metric(result, "latency_ns")

    times = interleave({"libmb": our_time, "Google Benchmark": theirs}, PROCESSES)
    if platform.machine() == "x86_64":
        error = max(abs(value / 3 - 100) for value in cycles)
        report("100 multiplies: worst error against 300 cycles", error, at_most=1, unit="%", detail=span(cycles, "cycles"))
    peer = variation(times["Google Benchmark"])
    for unit, values in (("ns", times["libmb"]), ("cycles", cycles)):
        detail = f"standard deviation {variation(values):.2f}% against {peer:.2f}% ({span(times['Google Benchmark'], 'ns')})"
        what = f"spread of {PROCESSES} processes in {unit}, against Google Benchmark's"
        report(what, variation(values) / peer, at_most=0.5, unit="×", detail=detail)


def overhead() -> None:
    cycles = [metric(ours("empty", "0.2"), "latency_cycles") for _ in range(5)]
    report("an iteration of an empty loop", round(statistics.median(cycles), 2), at_most=1, unit=" cycles", detail=span(cycles, "cycles"))
    ns = [metric(ours("region", "0.2"), "latency_ns") for _ in range(5)]
    report("a region's begin and end, unwatched", statistics.median(ns), at_most=2, unit=" ns", detail=span(ns, "ns"))


PARTS = [spread, overhead]
