"""The monitor: what a sample costs beside sysstat, whether its IOPS are right, and a day's summary."""

import gzip
import json
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pairs import MB, mb, metric, output, ratio, report, stat

SADC_PLACES = "/usr/lib/sysstat:/usr/libexec/sysstat:/usr/lib64/sa:/usr/lib/sa"
DAY = 86400


def cpu_ns(pid: int) -> int:
    """The time that a process has run so far, to the nanosecond."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


@contextmanager
def running(command: Sequence[str]) -> Iterator[int]:
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process.pid
        finally:
            process.terminate()


def cost() -> None:
    """All three sample side by side, so each meets the same noise. sadc's least interval is 1 s, and
    it is asked for what mb records: its defaults and the disks. Start-up is left out."""
    sadc = shutil.which("sadc", path=SADC_PLACES)
    if not sadc:
        raise RuntimeError("sadc is missing: install sysstat")
    rounds, seconds = 9, 2
    spent: dict[str, list[float]] = {"fast": [], "slow": [], "sadc": []}
    with (
        tempfile.TemporaryDirectory() as folder,
        running([MB, "record", "-i", "0.1", "-l", f"{folder}/fast.gz"]) as fast,
    ):
        # Started apart, so that none finds the kernel's code warm from another's sample.
        time.sleep(0.25)
        with running([MB, "record", "-i", "1", "-l", f"{folder}/slow.gz"]) as slow:
            time.sleep(0.3)
            with running([sadc, "-S", "DISK", "1", "1000", f"{folder}/sa"]) as peer:
                pids = {"fast": fast, "slow": slow, "sadc": peer}
                time.sleep(1.3)
                for _ in range(rounds):
                    before = {name: cpu_ns(pid) for name, pid in pids.items()}
                    time.sleep(seconds)
                    for name, pid in pids.items():
                        spent[name].append((cpu_ns(pid) - before[name]) / seconds)
    each = {name: statistics.median(figures) / 1000 for name, figures in spent.items()}
    report("sampling at 100 ms, share of a core", each["fast"] / 1e4, at_most=0.5, unit="%")
    report(
        "a sample's CPU time at 100 ms ÷ sadc's",
        ratio(spent["fast"], spent["sadc"]) / 10,
        at_most=0.333,
        detail=f"{each['fast'] / 10:.0f} µs against {each['sadc']:.0f} µs",
    )
    report(
        "a sample's CPU time at 1 s ÷ sadc's",
        ratio(spent["slow"], spent["sadc"]),
        at_most=0.333,
        detail=f"{each['slow']:.0f} µs against {each['sadc']:.0f} µs",
    )


@contextmanager
def loop_device(folder: str) -> Iterator[str]:
    image = Path(folder, "image")
    image.write_bytes(os.urandom(256 << 20))
    device = output(["losetup", "--find", "--show", str(image)]).strip()
    try:
        yield device
    finally:
        output(["losetup", "--detach", device])


def iops() -> None:
    """Each tool's mean over the middle of one run. mb io's own figure is of the whole run."""
    if os.geteuid() != 0:
        print("| recorded IOPS | not run | | | a loop device needs root |")
        return
    seconds = 12
    with tempfile.TemporaryDirectory() as folder, loop_device(folder) as device:
        name, log = Path(device).name, f"{folder}/log.gz"
        middle = str(seconds - 1)
        iostat = ["sh", "-c", 'sleep 0.6; exec iostat -dxy -o JSON "$@" 1', "sh", name, middle]
        record = [MB, "record", "-d", name, "-s", "0.6", "-i", "0.1", "-t", middle, "-l", log]
        with subprocess.Popen(iostat, stdout=subprocess.PIPE) as peer, subprocess.Popen(record):
            run = mb("io", "--rand", "--direct", "-t", str(seconds), device)[0]
            seen = json.loads(peer.communicate()[0])
        recorded = json.loads(output([MB, "summary", "--json", log]))["disk"][name]["riops"]
    by_iostat = seen["sysstat"]["hosts"][0]["statistics"][0]["disk"][0]["r/s"]
    for tool, figure in (("mb io", metric(run, "iops")), ("iostat", by_iostat)):
        report(
            f"recorded IOPS ÷ {tool}'s",
            recorded / figure,
            at_least=0.98,
            at_most=1.02,
            detail=f"{recorded:.0f} against {figure:.0f}",
        )


def write_recording(path: Path, samples: int, cpus: int, disks: int) -> None:
    """A real header and first sample, widened, whose counters then rise at random. Rows share a few
    series of counters, since the reader does the same work whatever the digits are."""
    header, first = output([MB, "record", "-t", "0.01", "--no-gzip", "-l", "-"]).splitlines()[:2]
    sample: dict[str, Any] = json.loads(first)
    sample |= {"elapsed_ns": "<t>000000000", "all_cpus": {"all": "<cpu>"}}
    sample["cpu"] = {str(cpu): "<cpu>" for cpu in range(cpus)}
    sample["disk"] = {f"nvme{disk}n1": "<disk>" for disk in range(disks)}
    template = json.dumps(sample, separators=(",", ":")) + "\n"
    rng = random.Random(1)
    cpu, disk = [10**7] * 8 + [0, 0], [10**9] * 11
    with gzip.open(path, "wt", compresslevel=1) as out:
        out.write(header + "\n")
        for second in range(1, samples + 1):
            cpu[second % 8] += rng.randrange(100)
            disk[second % 11] += rng.randrange(10**5)
            line = template.replace('"<t>000000000"', str(second * 10**9))
            for mark, row in (('"<cpu>"', cpu), ('"<disk>"', disk)):
                line = line.replace(mark, f"[{','.join(map(str, row))}]")
            out.write(line)
        out.write('{"end":true}\n')


def summarise(path: Path) -> tuple[float, float]:
    """The seconds, and the peak memory in MiB."""
    result = stat([MB, "summary", "--json", str(path)])
    return metric(result, "time_s"), metric(result, "max_rss_bytes") / 2**20


def day() -> None:
    for cpus, disks in ((2, 2), (128, 24)):
        with tempfile.TemporaryDirectory() as folder:
            whole, hour = Path(folder, "day.gz"), Path(folder, "hour.gz")
            write_recording(whole, DAY, cpus, disks)
            write_recording(hour, DAY // 24, cpus, disks)
            seconds, peak = summarise(whole)
            hour_peak = summarise(hour)[1]
        shape = f"{cpus} CPUs and {disks} disks"
        report(f"summary of a day at 1 s, {shape}", seconds, at_most=15, unit=" s", detail="generated counters")
        report(
            "its peak memory ÷ that for an hour",
            peak / hour_peak,
            at_most=1.1,
            detail=f"{peak:.1f} MiB",
        )


PARTS = [cost, iops, day]
