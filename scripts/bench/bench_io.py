"""mb io beside fio: 4K random reads on a loop device over tmpfs and on a file, writes of new data,
and the cost of the generator itself. The loop device needs root; its rows are left out without it."""

import json
import os
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pairs import BUILD, MB, interleave, mb, metric, output, ratio, report

SIZE = 256 << 20
MILLISECONDS = 400
TUNED = ["--fixedbufs", "--registerfiles", "--iodepth_batch_submit=32"]
TUNED += ["--iodepth_batch_complete_min=1", "--iodepth_batch_complete_max=32"]


@contextmanager
def written_file(folder: str | Path) -> Iterator[str]:
    with tempfile.NamedTemporaryFile(dir=folder, prefix="mb-bench-") as file:
        file.truncate(SIZE)
        mb("io", "--prefill", "--overwrite", "--count", "1", file.name)
        yield file.name


@contextmanager
def loop_device() -> Iterator[str]:
    with written_file("/dev/shm") as path:
        device = output(["losetup", "--find", "--show", path]).strip()
        try:
            yield device
        finally:
            output(["losetup", "--detach", device])


def ours(*options: str) -> dict[str, Any]:
    return mb("io", "--rand", "--timeout", f"{MILLISECONDS}ms", *options)[0]


def fio(*options: str) -> dict[str, Any]:
    """Without its map of visited blocks, fio does what mb io --rand does, and does it faster."""
    job = ["--name=peer", "--rw=randread", "--bs=4k", "--norandommap", "--invalidate=0"]
    job += ["--readonly", "--time_based", f"--runtime={MILLISECONDS}ms", f"--size={SIZE}"]
    reads: dict[str, Any] = json.loads(output(["fio", "--output-format=json", *job, *options]))
    return dict(reads["jobs"][0]["read"])


def our_iops(*options: str) -> Callable[[], float]:
    return lambda: metric(ours(*options), "iops")


def fio_iops(*options: str) -> Callable[[], float]:
    return lambda: float(fio(*options)["iops"])


def report_iops(what: str, mine: Sequence[float], peer: Sequence[float], at_least: float) -> None:
    detail = f"{statistics.median(mine):,.0f} against {statistics.median(peer):,.0f} IOPS"
    report(what, ratio(mine, peer), at_least=at_least, unit="×", detail=detail)


def compare_depth_32(place: str, target: str) -> None:
    peer = [f"--filename={target}", "--direct=1", "--ioengine=io_uring", "--iodepth=32"]
    figures = interleave(
        {
            "mb": our_iops("--direct", "--engine", "io_uring", "--depth", "32", target),
            "plain": fio_iops(*peer),
            "tuned": fio_iops(*peer, *TUNED),
        }
    )
    report_iops(f"{place}, depth 32: against plain fio", figures["mb"], figures["plain"], 1.3)
    report_iops(f"{place}, depth 32: against tuned fio", figures["mb"], figures["tuned"], 1)


def compare_latency(place: str, target: str) -> None:
    """fio's "lat" is, like mb's latency, from before the submission to after the completion."""
    peer = [f"--filename={target}", "--direct=1", "--ioengine=io_uring", "--lat_percentiles=1"]
    figures = interleave(
        {
            "mb": lambda: metric(ours("--direct", target), "latency_p50_ns"),
            "fio": lambda: float(fio(*peer)["lat_ns"]["percentile"]["50.000000"]),
        }
    )
    mine, theirs = (statistics.median(figures[side]) / 1000 for side in ("mb", "fio"))
    report(
        f"{place}, depth 1: median latency against fio's",
        ratio(figures["mb"], figures["fio"]),
        at_least=0.9,
        at_most=1.1,
        unit="×",
        detail=f"{mine:.1f} against {theirs:.1f} µs",
    )


def compare_engine(what: str, mine: list[str], peer: list[str], at_least: float) -> None:
    figures = interleave({"mb": our_iops(*mine), "fio": fio_iops(*peer)})
    report_iops(what, figures["mb"], figures["fio"], at_least)


def loop() -> None:
    if os.geteuid() == 0:
        with loop_device() as device:
            compare_depth_32("loop device", device)
            compare_latency("loop device", device)


def engines() -> None:
    if os.geteuid() != 0:
        return
    with loop_device() as device:
        for engine, peer, depth in ("sync", "psync", "1"), ("libaio", "libaio", "32"):
            compare_engine(
                f"loop device, {engine} at depth {depth}: against fio's {peer}",
                ["--direct", "--engine", engine, "--depth", depth, device],
                [f"--filename={device}", "--direct=1", f"--ioengine={peer}", f"--iodepth={depth}"],
                1,
            )


def file() -> None:
    with written_file(BUILD) as path:
        compare_depth_32("file", path)
        compare_latency("file", path)


def compare_writes(path: str, block: str, depth: str) -> None:
    """With refill_buffers, fio too makes new data for every write."""
    job = ["--name=peer", "--rw=randwrite", f"--bs={block}", "--norandommap", "--refill_buffers"]
    job += ["--time_based", f"--runtime={MILLISECONDS}ms", f"--size={SIZE}", f"--filename={path}"]
    job += ["--direct=1", "--ioengine=io_uring", f"--iodepth={depth}", "--output-format=json"]
    mine = ["--write", "--overwrite", "--direct", "--blocksize", block, "--depth", depth, path]
    figures = interleave(
        {
            "mb": our_iops(*mine),
            "fio": lambda: float(json.loads(output(["fio", *job]))["jobs"][0]["write"]["iops"]),
        }
    )
    what = f"file, {block} writes of new data at depth {depth}: against plain fio"
    report_iops(what, figures["mb"], figures["fio"], 1)


def writes() -> None:
    with written_file(BUILD) as path:
        compare_writes(path, "4K", "32")
        compare_writes(path, "1M", "1")


def generator() -> None:
    with written_file("/dev/shm") as path:
        peer = [f"--filename={path}", "--ioengine=psync"]
        compare_engine("tmpfs file, sync: against psync", ["--engine", "sync", path], peer, 1.1)
    compare_engine("null engine: against fio's", ["--engine", "null"], ["--ioengine=null"], 8)


def memory() -> None:
    with tempfile.NamedTemporaryFile(dir=BUILD, prefix="mb-bench-") as sparse:
        sparse.truncate(4 << 40)

        def peak_mb(count: str) -> float:
            run = [MB, "io", "-q", "--shuffle", "--direct", "--depth", "32", "--count", count]
            with tempfile.NamedTemporaryFile() as saved:
                output([MB, "stat", "-q", "-o", saved.name, "--", *run, sparse.name])
                result = json.loads(Path(saved.name).read_text())["results"][0]
            return metric(result, "max_rss_bytes") / 1e6

        few, many = peak_mb("10k"), peak_mb("3M")
    detail = f"after 3 M I/Os; {few:.1f} MB after 10 k"
    report("peak memory on a 4 TB sparse file", many, at_most=64, unit=" MB", detail=detail)


PARTS = [loop, engines, file, writes, generator, memory]
