"""Prints an invented survey of a big NUMA server, to test pages at a size that few machines have.

usage: synthetic_server.py HOSTNAME CPUS NODES [SLOWNESS]
"""

import json
import math
import random
import sys
from typing import Any

Json = dict[str, Any]
KIB, MIB, GIB = 2**10, 2**20, 2**30
LEVELS = [("L1", 32 * KIB, 1.3), ("L2", MIB, 4.6), ("L3", 32 * MIB, 17.0), ("DRAM", 0, 112.0)]
UNITS = {"_per_s": "1/s", "_ns": "ns", "_bytes": "bytes", "_s": "s", "iops": "1/s"}
noise = random.Random(" ".join(sys.argv[1:]))


def unit_of(name: str) -> str:
    if name.endswith("bytes_per_s"):
        return "bytes/s"
    return next((unit for ending, unit in UNITS.items() if name.endswith(ending)), "count")


def number(value: float, unit: str, source: str = "measured") -> Json:
    figure: Json = {"value": value, "unit": unit, "source": source}
    if source == "estimated":
        figure["method"] = "a model"
    return figure


def near(value: float) -> float:
    return value * noise.uniform(0.98, 1.02)


def result(name: str, params: Json, **values: float) -> Json:
    metrics = {key: number(value, unit_of(key)) for key, value in values.items()}
    first = next(iter(metrics.values()))
    first.update(main=True, better="higher" if first["unit"].endswith("/s") else "lower")
    first["ci95"] = [first["value"] * 0.97, first["value"] * 1.03]
    return {
        "name": name,
        "probe": name.split("/")[0],
        "workload_version": 1,
        "params": params,
        "metrics": metrics,
        "check": {"ok": True},
        "reproduce": "mb " + " --".join(name.split("/")[:2]),
    }


def point(sweep: str, parameter: str, at: int, **values: float) -> Json:
    made = result(f"{sweep}/{parameter}={at}", {}, **{k: near(v) for k, v in values.items()})
    return made | {"axis": {"sweep": sweep, "name": parameter, "value": at}}


def series(name: str, columns: list[str], rows: list[list[float]], unit: str = "") -> Json:
    return {
        "name": name,
        "columns": [
            {
                "name": column,
                "unit": unit if unit and i else unit_of(column),
                "source": "measured",
                "values": [row[i] for row in rows],
            }
            for i, column in enumerate(columns)
        ],
    }


def doubling(first: int, last: int) -> list[int]:
    return [first << i for i in range((last // first).bit_length())]


def latency_at(size: int) -> float:
    steps = zip(LEVELS, LEVELS[1:])
    return 1.3 + sum((to[2] - at[2]) * max(0, 1 - (at[1] / size) ** 2) for at, to in steps)


def memory(slow: float) -> list[Json]:
    sizes = [int(4 * KIB * 2 ** (i / 2)) for i in range(39)]
    made = [point("mem/sweep", "size_bytes", s, latency_ns=slow * latency_at(s)) for s in sizes]
    for name, size, ns in LEVELS:
        params = {"mode": "level", "level": name, "open_ended": not size}
        made.append(
            result(f"mem/level/{name}", params, latency_ns=near(slow * ns), size_bytes=size or GIB)
        )
    for load in range(0, 101, 10):
        ns, rate = slow * (112 + 14 * load / (106 - load)), 3.6e9 * load / slow
        made.append(point("mem/loaded", "load_percent", load, latency_ns=ns, bytes_per_s=rate))
    made += [point("mem/mlp", "chains", n, latency_ns=slow * 112 / min(n, 22)) for n in doubling(1, 64)]
    made.append(result("mem/mlp", {"mode": "mlp"}, misses_in_flight=22))
    for pages, walk in ("small", 30), ("huge", 2), ("packed", 0):
        for size in doubling(64 * KIB, GIB):
            ns = latency_at(size // 64) + walk * max(0, 1 - 12 * MIB / size)
            made.append(point(f"mem/tlb/{pages}", "size_bytes", size, latency_ns=slow * ns))
    for n in doubling(1, 128):
        rate = min(24e9 * n, 360e9) / slow
        made.append(point("mem/seq/scaling", "threads", n, bytes_per_s=rate))
        for mode, cost in ("spinlock", 60), ("mutex", 95), ("atomic", 22):
            ns = slow * (5 + cost * (n - 1))
            lock = point(f"lock/{mode}", "threads", n, latency_ns=ns, ops_per_s=1e9 * n / ns)
            made.append(lock | {"params": {"mode": mode}})
    return made


def matrices(cpus: int, nodes: int, slow: float) -> list[Json]:
    def hops(a: int, b: int, near_by: int, count: int) -> int:
        return (a // near_by != b // near_by) + 2 * (2 * a // count != 2 * b // count)

    node_rows = [
        [a, b, near(slow * (112 + 32 * hops(a, b, 1, nodes))), near(45e9 / (1 + hops(a, b, 1, nodes) / 4))]
        for a in range(nodes)
        for b in range(nodes)
    ]
    cpu_rows = [
        [a, b, round(near(slow * (24 + 62 * hops(a, b, 8, cpus))), 1)]
        for a in range(cpus)
        for b in range(a)
    ]
    numa = series("matrix", ["cpu_node", "memory_node", "latency_ns", "bytes_per_s"], node_rows)
    c2c = series("matrix", ["cpu_a", "cpu_b", "latency_ns"], cpu_rows)
    return [
        result("mem/numa", {"mode": "numa"}, local_latency_ns=112 * slow) | {"series": [numa]},
        result("mem/c2c", {"mode": "c2c"}, latency_ns=140 * slow) | {"series": [c2c]},
    ]


def storage(slow: float) -> list[Json]:
    made = []
    for depth in doubling(1, 256):
        iops = 9e5 * depth / (depth + 60) / slow if depth < 128 else 5.2e5 / slow
        ns = 1e9 * depth / iops
        made.append(point("io/depth", "depth", depth, iops=iops, latency_p50_ns=ns, latency_p99_ns=3 * ns))
    knee = {key: figure["value"] for key, figure in made[6]["metrics"].items()}
    made.append(result("io/knee/depth", {"knee_of": "io/depth"}, depth=64, **knee))
    for name, ns in ("io/rand/direct", 7e4 * slow), ("io/seq/write/sync=fdatasync", 2.1e4 * slow):
        buckets = [[ns * 1.05 ** (i - 12), math.ceil(1e5 * math.exp(-abs(i - 12) / 7))] for i in range(90)]
        seconds = [[t, near(1e9 / ns)] for t in range(1, 11)]
        made.append(
            result(name, {}, iops=1e9 / ns, bytes_per_s=4096e9 / ns, latency_p50_ns=ns, latency_p99_ns=4 * ns)
            | {
                "histograms": [series("latency", ["latency_ns", "count"], buckets)],
                "series": [series("per_second", ["time_s", "iops"], seconds)],
            }
        )
    made[-1]["warnings"] = [{"code": "not_steady", "message": "throughput fell by 31% during the run"}]
    return made


def kernel(name: str, phases: dict[str, float], bound: float) -> Json:
    counters = {
        "ipc": number(2.4 - bound / 40, "ratio", "derived"),
        "backend_bound_memory": number(bound, "percent", "derived"),
        "dram_fills": number(1.2e4 * bound**2, "count") | {"ops": 1e8},
    }
    seconds = sum(phases.values())
    made = result(f"groupby/{name}", {"kernel": name, "threads": 1}, time_s=seconds, rows_per_s=1e8 / seconds)
    made["check"].update(rows=10**8, groups=17630976)
    made["phases"] = [
        {
            "name": phase,
            "metrics": {"time_s": number(s, "s"), "floor_s": number(0.7 * s, "s", "estimated")},
            "counters": counters,
        }
        for phase, s in phases.items()
    ]
    return made | {"counters": counters, "explanation": f"{name} is bound by latency."}


def timeline() -> Json:
    times = [t / 10 for t in range(1, 301)]
    cpu = [[t, near(20 if 8 < t < 14 else 85), near(6)] for t in times]
    disk = [[t, 0 if 8 < t < 14 else near(6e9)] for t in times]
    return {
        "interval_s": 0.1,
        "series": [
            series("cpu", ["time_s", "user", "system"], cpu, "percent"),
            series("disk", ["time_s", "read_bytes_per_s"], disk),
        ],
        "marks": [
            {"result": "join/tuned", "phase": phase, "start_s": start, "end_s": end}
            for phase, start, end in [("scan", 0, 8), ("build", 8, 14), ("probe", 14, 30)]
        ],
    }


def survey(host: str, cpus: int, nodes: int, slow: float) -> Json:
    kernels = [
        kernel("naive", {"aggregate": 4.8 * slow}, 81),
        kernel("radix", {"partition": 0.8 * slow, "aggregate": 0.5 * slow}, 24),
    ]
    cited = [(f"{name} latency", f"mem/level/{name}", "latency_ns") for name, _, _ in LEVELS]
    cited += [("Core to core", "mem/c2c", "latency_ns"), ("Random reads", "io/rand/direct", "iops")]
    return {
        "schema": "mb/1",
        "mb_version": "0.1.0",
        "command": ["mb", "survey"],
        "started": "2026-12-25T05:00:00Z",
        "machine": {
            "hostname": host,
            "kernel": "6.8.0",
            "memory_bytes": 96 * GIB * nodes,
            "cpu": {"model": "Invented Server CPU", "cpus": cpus, "cores": cpus, "packages": 2},
            "caches": [{"level": i + 1, "size_bytes": level[1]} for i, level in enumerate(LEVELS[:3])],
            "numa_nodes": [{"id": node} for node in range(nodes)],
        },
        "results": memory(slow) + matrices(cpus, nodes, slow) + storage(slow) + kernels,
        "summary": [dict(zip(("label", "result", "metric"), item)) for item in cited],
        "findings": [
            {"code": "mlp", "message": "One core overlaps 22 misses.", "result": "mem/mlp", "metric": "misses_in_flight"}
        ],
        "skipped": [{"step": "join", "reason": "it was not asked for"}],
        "timeline": timeline(),
    }


if __name__ == "__main__":
    slowness = float(sys.argv[4]) if len(sys.argv) > 4 else 1.0
    json.dump(survey(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), slowness), sys.stdout)
