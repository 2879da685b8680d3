"""mb cpu: its latencies and reorder window against the documented ones, and its peak beside likwid."""

import json
import os
import re
import statistics
import time
from functools import partial
from typing import Any

from pairs import MB, interleave, mb, metric, output, ratio, report

# From the makers' optimisation guides: the cycles of a 64-bit multiplication and of an FMA, and the
# entries of the reorder buffer.
DOCUMENTED = {
    "Zen 2": (3, 5, 224),
    "Zen 3": (3, 4, 256),
    "Zen 4": (3, 4, 320),
    "Zen 5": (3, 4, 448),
    "Skylake": (3, 4, 224),
    "Cascade Lake": (3, 4, 224),
    "Ice Lake": (3, 4, 352),
    "Sapphire Rapids": (3, 4, 512),
    "Emerald Rapids": (3, 4, 512),
}
FIGURES = [("multiply", "latency_cycles", 2), ("fma", "latency_cycles", 2), ("window", "window_entries", 15)]
LIKWID_KERNELS = {"avx2": "peakflops_avx_fma", "avx512": "peakflops_avx512_fma"}
RUNS = 10
PAIRS = 15
SECONDS = 0.2


def documented_values() -> None:
    seconds: list[float] = []
    runs: list[dict[str, Any]] = []
    for _ in range(RUNS):
        start = time.monotonic()
        document = json.loads(output([MB, "cpu", "--json"]))
        seconds.append(time.monotonic() - start)
        runs.append({result["params"]["test"]: result["metrics"] for result in document["results"]})
    report("the slowest of ten default runs takes", max(seconds), at_most=10, unit=" s")
    name = document["machine"]["cpu"].get("microarchitecture")
    if name not in DOCUMENTED:
        print(f"| latencies and window | | | not run | no documented values for {name} |")
        return
    for (test, key, percent), right in zip(FIGURES, DOCUMENTED[name], strict=True):
        values = [run[test][key]["value"] or 0 for run in runs]
        within = sum(abs(value / right - 1) <= percent / 100 for value in values)
        report(f"runs of ten with {test} within {percent}% of {name}'s {right}", within, at_least=9,
               detail=f"{min(values):.4g} to {max(values):.4g}")
    halved = sum(run["window"]["window_entries"]["source"] == "estimated" for run in runs)
    report("runs whose window is an estimate, since a sibling thread always held half", halved)
    busy = [run["window"].get("sibling_share", {}).get("value", 0) for run in runs]
    report("time with a busy sibling thread, in the worst run", max(busy), unit="%")


def first_cpus(threads: int) -> str:
    """Both sides run on the same CPUs, since in a virtual machine each has neighbours of its own."""
    return ",".join(map(str, sorted(os.sched_getaffinity(0))[:threads]))


def likwid(kernel: str, threads: int, passes: int) -> float:
    options = ["-t", kernel, "-w", f"N:{16 * threads}kB:{threads}", "-i", str(passes)]
    text = output(["taskset", "-c", first_cpus(threads), "likwid-bench", *options])
    return float(re.findall(r"^MFlops/s:\s*(\S+)", text, re.MULTILINE)[0]) * 1e6


def our_rate(isa: str, threads: int) -> float:
    """One sample, so that it is the rate over the whole run, as likwid's is."""
    arguments = ["--isa", isa, "--cores", "all", "--threads", str(threads), "--repeat", "1", "-t", str(SECONDS)]
    return metric(mb("cpu", "flops", "--cpus", first_cpus(threads), *arguments)[0], "flops_per_s")


def peak() -> None:
    """The widest vectors. likwid's kernel does 30 operations on each double of its 16 kB a thread."""
    isa = mb("cpu", "flops", "--isa", "widest", "--cores", "one", "-t", "0.01")[0]["params"]["isa"]
    if isa not in LIKWID_KERNELS:
        print(f"| peak FLOP/s | | | not run | no kernel of likwid-bench is listed for {isa} |")
        return
    for threads in sorted({1, len(os.sched_getaffinity(0))}):
        passes = round(our_rate(isa, threads) / threads * SECONDS / (30 * 2000))
        sides = {"mb": partial(our_rate, isa, threads), "likwid": partial(likwid, LIKWID_KERNELS[isa], threads, passes)}
        rates = interleave(sides, PAIRS)
        mine, theirs = (statistics.median(rates[side]) / 1e9 for side in sides)
        report(f"peak FLOP/s with {isa}, {threads} thread{'s' * (threads > 1)}, against likwid",
               ratio(rates["mb"], rates["likwid"]), at_least=0.98, unit="×",
               detail=f"{mine:.1f} against {theirs:.1f} GFLOP/s (`{LIKWID_KERNELS[isa]}`)")


PARTS = [documented_values, peak]
