"""The IOPS that mb and fio report for each job of the same job files, on a loop device over tmpfs.
tests/cli/job_file_fio.bats shows that the two do the same I/O. This needs root."""

import json
import os
import statistics
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from bench_io import loop_device
from pairs import ROOT, interleave, mb, metric, output, ratio, report

JOB_FILES = ROOT / "tests/fuzz/seeds/job_file"
# A job that ends with its size would take a few milliseconds.
BY_THE_CLOCK = "[global]\ntime_based\nruntime=300ms\n"


def kernel_bytes(device: str) -> int:
    fields = Path("/sys/block", Path(device).name, "stat").read_text().split()
    return (int(fields[2]) + int(fields[6])) * 512


def compare(name: str, path: str, device: str, is_paced: bool) -> list[float]:
    """Reports each job. Returns the bytes that mb counted in each run over those of the kernel."""
    iops: dict[str, dict[str, list[float]]] = defaultdict(lambda: {"mb": [], "fio": []})
    counted = []

    def ours() -> float:
        before = kernel_bytes(device)
        *results, whole = mb("io", "--overwrite", "--job", path)
        jobs = [result for result in results if "job" in result["params"]]
        if not any(job["params"]["warmup_s"] for job in jobs):
            counted.append(metric(whole, "bytes") / (kernel_bytes(device) - before))
        for job in jobs:
            iops[job["params"]["job"]]["mb"].append(metric(job, "iops"))
        return 0

    def peer() -> float:
        text = output(["fio", "--output-format=json", path])
        copies: Counter[str] = Counter()
        for job in json.loads(text[text.index("{") :])["jobs"]:
            copies[job["jobname"]] += job["read"]["iops"] + job["write"]["iops"]
        for job, total in copies.items():
            iops[job]["fio"].append(total)
        return 0

    interleave({"mb": ours, "fio": peer}, rounds=3)
    for job, sides in iops.items():
        mine, theirs = (statistics.median(sides[side]) for side in ("mb", "fio"))
        report(
            f"{name}, job {job}: {'paced ' if is_paced else ''}IOPS against fio's",
            ratio(sides["mb"], sides["fio"]),
            at_least=0.97 if is_paced else 0.9,
            at_most=1.03 if is_paced else None,
            unit="×",
            detail=f"{mine:,.0f} against {theirs:,.0f} IOPS",
        )
    return counted


def iops() -> None:
    if os.geteuid() != 0:
        return
    counted = []
    with loop_device() as device, tempfile.NamedTemporaryFile() as copy:
        for file in sorted(JOB_FILES.glob("*.fio")):
            text = file.read_text().replace("${DISK}", device)
            Path(copy.name).write_text(BY_THE_CLOCK + text)
            counted += compare(file.name, copy.name, device, "\nrate" in text)
    worst = max(abs(share - 1) for share in counted)
    what = "bytes that mb reports: furthest from the kernel's count"
    report(what, 100 * worst, at_most=0, unit="%", detail=f"of {len(counted)} runs")


PARTS = [iops]
