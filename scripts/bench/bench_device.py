"""mb join --device, on the first OpenCL device: beside its own link, and beside the CPU."""

import os
import statistics
from typing import Any

from pairs import BUILD, interleave, mb, metric, ratio, report

Result = dict[str, Any]


def join(*arguments: str) -> list[Result]:
    return mb("join", "--device", "opencl", "--counters", "off", *arguments)


def is_cpu(result: Result) -> bool:
    return bool(result["params"]["device_type"] == "CPU")


def link() -> None:
    for shape in (["--keys", "standard"], ["--keys", "random"], ["--scale", "1"], ["--chunk", "8M"]):
        (result,) = join(*shape, "--repeat", "9")
        report(
            f"`join --device opencl {' '.join(shape)}`: the probe's share of the copy bandwidth",
            metric(result, "probe_copy_share"),
            at_least=90 if shape[0] == "--keys" and not is_cpu(result) else None,
            unit="%",
            detail=f"{result['params']['device']}; {metric(result, 'time_s') * 1e3:.1f} ms a pass; "
            f"{metric(result, 'host_to_device_bytes_per_s') / 1e9:.1f} GB/s in, "
            f"{metric(result, 'device_to_host_bytes_per_s') / 1e9:.1f} GB/s out; "
            f"a launch takes {metric(result, 'launch_latency_ns') / 1e3:.1f} µs",
        )


def against_cpu() -> None:
    """Each kernel takes turns with the device within one run, on all of the CPUs."""
    threads = str(len(os.sched_getaffinity(0)))
    for kernel in ("naive", "tuned"):
        cpu, device = join(f"--{kernel}", "--threads", threads, "--inner", "pinned", "--repeat", "9")
        report(
            f"the device against `join --{kernel} -m {threads}`",
            metric(device, "speedup"),
            at_least=1 if kernel == "naive" and is_cpu(device) else None,
            unit="×",
            detail=f"{metric(device, 'time_s') * 1e3:.1f} ms against {metric(cpu, 'time_s') * 1e3:.1f} ms; "
            f"{metric(device, 'bytes_to_host'):.0f} bytes come back",
        )


def compare_ways(what: str, figure: str, target: float | None, *source: str) -> None:
    results: list[Result] = []

    def run(way: str) -> float:
        results.extend(join(*source, "--inner", way, "--repeat", "3"))
        return metric(results[-1], figure)

    times = interleave({"pinned": lambda: run("pinned"), "rebuild": lambda: run("rebuild")}, rounds=3)
    report(
        f"{what}, pinned against rebuild",
        ratio(times["pinned"], times["rebuild"]),
        at_most=None if is_cpu(results[0]) else target,
        unit="×",
        detail=", ".join(f"{way} {statistics.median(values) * 1e3:.1f} ms" for way, values in times.items()),
    )


def pinning() -> None:
    """In memory, and then on the storage under the build folder."""
    compare_ways("the time of a pass in memory", "time_s", None)
    compare_ways("storage's idle time", "storage_idle_s", 0.5, "--stream", str(BUILD))


PARTS = [link, against_cpu, pinning]
