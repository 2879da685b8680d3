"""mb os beside perf bench and cyclictest, on the same CPU."""

import os
import re
import shutil
import statistics
from collections.abc import Callable

from pairs import interleave, mb, metric, output, ratio, report

CPU = str(max(os.sched_getaffinity(0)))
PAIRS = 21
TIMER_PAIRS = 11
INTERVAL_US = 1000
WAKE_UPS = 700


def ours(test: str, seconds: float, name: str = "latency_ns") -> float:
    return metric(mb("os", test, "--cpus", CPU, "-t", str(seconds))[0], name)


def perf_bench(*arguments: str) -> float:
    printed = output(["taskset", "-c", CPU, "perf", "bench", *arguments])
    return 1e3 * float(re.findall(r"([\d.]+) usecs/op", printed)[0])


def compare(what: str, mine: list[float], theirs: list[float]) -> None:
    detail = f"{statistics.median(mine):,.0f} ns against {statistics.median(theirs):,.0f} ns"
    report(what, ratio(mine, theirs), at_least=0.9, at_most=1.1, unit="×", detail=detail)


def beside_perf(what: str, test: str, peer: Callable[[], float]) -> None:
    times = interleave({"mb": lambda: ours(test, 0.3), "perf": peer}, PAIRS)
    compare(what, times["mb"], times["perf"])


def syscall() -> None:
    what = "a system call, against `perf bench syscall basic`"
    beside_perf(what, "syscall", lambda: perf_bench("syscall", "basic", "-l", "1500000"))


def switch() -> None:
    what = "a pipe's round trip on one CPU, against `perf bench sched pipe`"
    beside_perf(what, "switch", lambda: perf_bench("sched", "pipe", "-l", "80000"))


def cyclictest() -> list[float]:
    """Each wake-up's lateness in ns. --default-system keeps it from changing the idle states."""
    options = ["--default-system", "--policy=other", "--threads=1", f"--affinity={CPU}", "--nsecs", "--verbose"]
    printed = output(["cyclictest", *options, f"--interval={INTERVAL_US}", f"--loops={WAKE_UPS}"])
    return [float(ns) for ns in re.findall(r"^\s*0:\s*\d+:\s*(\d+)$", printed, re.MULTILINE)]


def timer() -> None:
    if not shutil.which("cyclictest"):
        print("| a timer's lateness | skipped: it needs cyclictest, from rt-tests | | | |")
        return
    means: dict[str, list[float]] = {"mb": [], "cyclictest": []}

    def our_median() -> float:
        # One sample makes latency_ns the plain mean, as cyclictest's is.
        seconds = str(WAKE_UPS * INTERVAL_US / 1e6)
        result = mb("os", "timer", "--cpus", CPU, "--interval", f"{INTERVAL_US}us", "-t", seconds, "--repeat", "1")[0]
        means["mb"].append(metric(result, "latency_ns"))
        return metric(result, "latency_p50_ns")

    def their_median() -> float:
        lateness = cyclictest()
        means["cyclictest"].append(statistics.mean(lateness))
        return statistics.median(lateness)

    medians = interleave({"mb": our_median, "cyclictest": their_median}, TIMER_PAIRS)
    compare("a timer's median lateness, against cyclictest", medians["mb"], medians["cyclictest"])
    compare("a timer's mean lateness, against cyclictest", means["mb"], means["cyclictest"])


PARTS = [syscall, switch, timer]
