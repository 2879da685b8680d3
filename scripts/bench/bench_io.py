"""mb io beside fio: 4K random reads on a loop device over tmpfs and on a file, job files, writes of
new data, and the cost of the generator itself. The loop device needs root; its rows are left out
without it."""

import json
import os
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from pairs import BUILD, MB, interleave, mb, metric, output, ratio, report, stat

SIZE = 256 << 20
MILLISECONDS = 400
# At depth 32, fio is 7% faster on a loop device with batches of 8 than with batches of 32.
TUNED = ["--fixedbufs", "--registerfiles", "--iodepth_batch_submit=8"]
TUNED += ["--iodepth_batch_complete_min=1", "--iodepth_batch_complete_max=32"]

# Each follows a [global] section for direct I/O through io_uring.
JOB_FILES = {
    "random reads": "[reads]\nrw=randread\niodepth=32\n",
    "a 70/30 mix of three sizes": (
        "[mix]\nrw=randrw\nrwmixread=70\nbssplit=4k/70:16k/20:64k/10\niodepth=16\n"
    ),
    "a paced log beside tables": (
        "[log]\nrw=write\nbs=16k\nsize=32m\nrate_iops=1000\nfdatasync=1\n"
        "[tables]\nrw=randrw\nrwmixread=70\nbs=8k\noffset=32m\niodepth=32\n"
    ),
    "two copies of Zipf reads": (
        "[hot]\nrw=randread\nrandom_distribution=zipf:1.2\niodepth=16\nnumjobs=2\n"
    ),
}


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


def report_iops(what: str, mine: Sequence[float], peer: Sequence[float], at_least: float | None) -> None:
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


def compare_job_file(place: str, target: str, what: str, jobs: str) -> None:
    """fio runs the same file with the options that make it fastest. Both make new data for every
    write. The CPU time is that of the jobs' threads; only for a lone job of mb's does it also hold
    io_uring's helper threads."""
    shared = f"[global]\nfilename={target}\nioengine=io_uring\ndirect=1\nrefill_buffers\n"
    shared += f"norandommap\ntime_based\nruntime={MILLISECONDS}ms\n"
    tuning = "".join(f"{option.removeprefix('--')}\n" for option in TUNED)
    cpu_ns: dict[str, list[float]] = {"mb": [], "fio": []}
    with tempfile.TemporaryDirectory() as folder:
        plain, tuned = Path(folder, "plain.fio"), Path(folder, "tuned.fio")
        plain.write_text(shared + jobs)
        tuned.write_text(shared + tuning + jobs)

        def run_mb() -> float:
            *done, whole = mb("io", "--overwrite", "--job", str(plain))
            cpu = sum(metric(job, "cpu_ns_per_io") * metric(job, "ios") for job in done)
            cpu_ns["mb"].append(cpu / metric(whole, "ios"))
            return metric(whole, "iops")

        def run_fio() -> float:
            done = json.loads(output(["fio", "--output-format=json", str(tuned)]))["jobs"]
            sides = [job[side] for job in done for side in ("read", "write")]
            cpu = sum((job["usr_cpu"] + job["sys_cpu"]) * job["job_runtime"] * 1e4 for job in done)
            cpu_ns["fio"].append(cpu / sum(side["total_ios"] for side in sides))
            return float(sum(side["iops"] for side in sides))

        iops = interleave({"mb": run_mb, "fio": run_fio})
    report_iops(f"{place}, job file with {what}: against tuned fio", iops["mb"], iops["fio"], 1)
    mine, theirs = (statistics.median(cpu_ns[side]) for side in ("mb", "fio"))
    report(
        f"{place}, job file with {what}: CPU time for an I/O against tuned fio's",
        ratio(cpu_ns["mb"], cpu_ns["fio"]),
        at_most=0.9,
        unit="×",
        detail=f"{mine:,.0f} against {theirs:,.0f} ns",
    )


def job_files() -> None:
    if os.geteuid() == 0:
        with loop_device() as device:
            for what, jobs in JOB_FILES.items():
                compare_job_file("loop device", device, what, jobs)
    with written_file(BUILD) as path:
        for what, jobs in JOB_FILES.items():
            compare_job_file("file", path, what, jobs)


def loop() -> None:
    if os.geteuid() == 0:
        with loop_device() as device:
            compare_depth_32("loop device", device)
            compare_latency("loop device", device)


def bare_generator() -> None:
    """fio's t/io_uring neither times an I/O nor keeps statistics. No distribution ships it: build it
    in fio's source with `make t/io_uring`, and name it in FIO_T_IO_URING."""
    program = os.environ.get("FIO_T_IO_URING", "")
    if not program or os.geteuid() != 0:
        return
    with loop_device() as device:

        def bare(awaited: int) -> float:
            """A run of two seconds prints the rate of its first."""
            text = output([program, "-p0", "-d32", "-s8", f"-c{awaited}", "-r2", device])
            number, unit = re.findall(r"IOPS=([\d.]+)([KM]?)", text)[0]
            return float(number) * {"": 1, "K": 1e3, "M": 1e6}[unit]

        load = ["--rand", "--direct", "--depth", "32", "--timeout", "1", device]
        sides = {f"{count}": partial(bare, count) for count in (1, 8)}
        figures = interleave({"mb": lambda: metric(mb("io", *load)[0], "iops"), **sides}, 7)
    for count in sides:
        what = f"loop device, depth 32: against t/io_uring that waits for {count} at a time"
        report_iops(what, figures["mb"], figures[count], None)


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
            return metric(stat([*run, sparse.name]), "max_rss_bytes") / 1e6

        few, many = peak_mb("10k"), peak_mb("3M")
    detail = f"after 3 M I/Os; {few:.1f} MB after 10 k"
    report("peak memory on a 4 TB sparse file", many, at_most=64, unit=" MB", detail=detail)


def memory_of_jobs() -> None:
    with tempfile.TemporaryDirectory() as folder:
        jobs = Path(folder, "jobs.fio")
        jobs.write_text(
            "[global]\nioengine=null\nsize=4t\ntime_based\nruntime=1\n"
            "[log]\nrw=write\nrate_iops=10000\n[tables]\nrw=randrw\nbssplit=4k/70:64k/30\n"
        )

        def peak_mb(seconds: str) -> float:
            run = [MB, "io", "-q", "--job", str(jobs), "--timeout", seconds]
            return metric(stat(run), "max_rss_bytes") / 1e6

        short, long = peak_mb("0.1"), peak_mb("5")
    report(
        "two jobs: peak memory after 5 s against 0.1 s",
        long / short,
        at_most=1.1,
        unit="×",
        detail=f"{long:.1f} against {short:.1f} MB",
    )


PARTS = [loop, bare_generator, engines, file, job_files, writes, generator, memory, memory_of_jobs]
