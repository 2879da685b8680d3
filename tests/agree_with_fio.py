"""Runs a job file under mb and under fio, and compares what each sent to a block device.

    agree_with_fio.py MB DEVICE FILE [FILE_FOR_FIO]

The job file names the device as ${DISK}, and keeps its n-th job within the n-th 32 MiB of it. The
witness is the kernel's tracepoint block_bio_queue, which sees each I/O before any are merged. This
prints what differs, and then exits 1. It needs root.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

JOB_BYTES = 32 << 20
SECTOR_BYTES = 512
DIRECTIONS = "read", "write"
TOLERANCE = 0.03
PACED_ATTEMPTS = 4


class IO(NamedTuple):
    thread: int
    time_s: float
    direction: str  # or "flush"
    offset: int
    size: int


def traced(command: Sequence[str], device: str) -> tuple[Any, list[IO]]:
    """The command's JSON, and the I/Os that its own threads sent to the device."""
    number = os.stat(device).st_rdev
    with tempfile.TemporaryDirectory() as folder:
        # perf mounts tracefs and leaves it mounted, hence the namespace. Its buffer holds a whole
        # run, so that a busy machine loses no event.
        record = ["unshare", "--mount", "perf", "record", "-q", "-B", "-N", "--no-bpf-event"]
        record += ["-m", "8M", "-o", f"{folder}/trace", "-e", "block:block_bio_queue", "--filter"]
        record += [f"dev == {os.major(number) << 20 | os.minor(number)}", "--", *command]
        report = subprocess.check_output(record, env={**os.environ, "DISK": device}, text=True)
        script = ["perf", "script", "-i", f"{folder}/trace", "-F", "trace:tid,time,trace"]
        lines = subprocess.check_output(script, text=True).splitlines()
    ios = []
    for thread, time, _, kind, sector, _, sectors, *_ in map(str.split, lines):
        offset, size = int(sector) * SECTOR_BYTES, int(sectors) * SECTOR_BYTES
        direction = "flush" if not size else "write" if "W" in kind else "read"
        ios.append(IO(int(thread), float(time.rstrip(":")), direction, offset, size))
    return json.loads(report[report.index("{") :]), ios


def of_job(ios: Sequence[IO], job: int, direction: str) -> list[IO]:
    return [io for io in ios if io.direction == direction and io.offset // JOB_BYTES == job]


def pace(ios: Sequence[IO]) -> float:
    """Bytes a second. A stall moves few of the spans that this is the median of."""
    moved, half = list(accumulate(io.size for io in ios)), len(ios) // 2
    return statistics.median(
        (moved[i + half] - moved[i]) / (ios[i + half].time_s - ios[i].time_s) for i in range(half)
    )


def shares(ios: Sequence[IO], start: int, end: int, scattered: bool) -> dict[str, float]:
    """Shares of the I/Os, which describe their sizes and their pattern."""
    counts = Counter(f"of {io.size} bytes" for io in ios)
    visits = Counter(io.offset for io in ios)
    counts["at a new offset"] = len(visits)
    counts["at the 10 hottest offsets"] = sum(count for _, count in visits.most_common(10))
    ends: dict[int, int] = {}
    for io in ios:
        counts["that follow the one before"] += ends.get(io.thread) == io.offset
        ends[io.thread] = io.offset + io.size
        if not scattered:
            counts[f"in tenth {(io.offset - start) * 10 // (end - start)} of the range"] += 1
    return {what: count / len(ios) for what, count in counts.items()}


def differences(ours: Sequence[IO], peers: Sequence[IO], params: Any) -> Iterator[str]:
    """Of one direction of one job. Where chance has a part, it may add four standard errors."""
    if min(len(ours), len(peers)) < 2:
        if ours or peers:
            yield f"{len(ours)} I/Os against {len(peers)}"
        return
    if params["timeout_s"]:  # the clock may have stopped one of them a little sooner
        ours, peers = ours[: len(peers)], peers[: len(ours)]
    sides = ours, peers
    start, end = min(io.offset for io in peers), max(io.offset + io.size for io in peers)
    by_chance = params["pattern"] not in ("seq", "shuffle") or 0 < params["rwmix"] < 1
    by_chance |= len({io.size for io in peers}) > 1
    error = math.sqrt(2 / len(peers)) if by_chance else 0

    figures = [("alignment", [math.gcd(*(io.offset for io in s)) for s in sides], 0.0)]
    slack = (end - start) * 2 * error
    figures += [("first byte", [min(io.offset for io in s) for s in sides], slack)]
    figures += [("end", [max(io.offset + io.size for io in s) for s in sides], slack)]
    if params["timeout_s"]:
        figures += [("pace", [round(pace(s)) for s in sides], pace(peers) * TOLERANCE)]
    else:
        figures += [("count", [len(s) for s in sides], 4 * error * len(peers))]
    for what, (mine, theirs), allowed in figures:
        if abs(mine - theirs) > allowed:
            yield f"{what}: {mine} against {theirs}"

    our, their = (shares(s, start, end, params["pattern"] in ("zipf", "pareto")) for s in sides)
    for what in sorted(our.keys() | their.keys()):
        a, b = our.get(what, 0), their.get(what, 0)
        mean = (a + b) / 2
        # Where fio's random order meets a block that it has visited, it takes the next free one.
        # That makes up to 2% of its I/Os sequential.
        if abs(a - b) > 4 * error * math.sqrt(mean * (1 - mean)) + 0.02 + 4 / len(peers):
            yield f"I/Os {what}: {a:.1%} against {b:.1%}"


def miscounts(result: Any, ios: Sequence[IO], job: int) -> Iterator[str]:
    """What mb reports must be exactly what the kernel saw, which also saw any warm-up."""
    metrics = {name: number.get("value") for name, number in result["metrics"].items()}
    reads, writes = (of_job(ios, job, direction) for direction in DIRECTIONS)
    seen = {"ios": len(reads + writes), "bytes": sum(io.size for io in reads + writes)}
    if reads and writes:
        seen["read_iops"], seen["write_iops"] = len(reads), len(writes)
    for name, count in seen.items():
        said = round(metrics[name] * (metrics["time_s"] if name.endswith("iops") else 1))
        if said >= count if result["params"]["warmup_s"] else said != count:
            yield f"{name} stands for {said}, but the kernel saw {count}"


def compare(mb: str, device: str, path: str, peer_path: str) -> tuple[list[str], bool]:
    """The faults, and whether the file has a job that runs by the clock."""
    document, ours = traced([mb, "io", "-q", "--json", "--overwrite", "--job", path], device)
    _, peers = traced(["fio", "--output-format=json", peer_path], device)
    jobs = [result for result in document["results"] if "job" in result["params"]]
    is_paced = any(result["params"]["timeout_s"] for result in jobs)
    faults = []
    for job, result in enumerate(jobs):
        name = result["params"]["job"]
        faults += [f"{name}: {fault}" for fault in miscounts(result, ours, job)]
        for direction in DIRECTIONS:
            mine, theirs = of_job(ours, job, direction), of_job(peers, job, direction)
            found = differences(mine, theirs, result["params"])
            faults += [f"{name}, {direction}s, {fault}" for fault in found]
    if any(io.offset >= len(jobs) * JOB_BYTES for io in ours + peers if io.size):
        faults.append("some I/O lies outside the ranges of all jobs")

    # A flush has no offset, so it is counted for the whole file. Each of mb's threads that wrote
    # also flushes once after the measurement.
    writers = len({io.thread for io in ours if io.direction == "write"})
    a, b = (Counter(io.direction for io in side) for side in (ours, peers))
    expected = b["flush"] * (a["write"] / b["write"] if b["write"] else 1)
    if abs(a["flush"] - expected) > writers + 1 + TOLERANCE * expected:
        faults.append(f"{a['flush']} flushes against {expected:.0f}")
    return faults, is_paced


def main() -> None:
    mb, device, path = sys.argv[1:4]
    # A busy machine can hold either tool below its pace, but it cannot make a wrong pace right.
    for _ in range(PACED_ATTEMPTS):
        faults, is_paced = compare(mb, device, path, sys.argv[-1])
        if not faults or not is_paced:
            break
    for fault in faults:
        print(f"{Path(path).name}: {fault}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
