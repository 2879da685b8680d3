"""mb why beside perf record and perf report, and on servers and interpreters."""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from pairs import MB, ROOT, interleave, output, ratio, report

RECORD = "perf record -q -e cpu-clock -F 997 --call-graph dwarf -o perf.data".split()
GZIP = "gzip -c text >/dev/null"
WORKLOADS = {
    "gzip": GZIP,
    "a system call for each byte": "dd if=/dev/zero of=/dev/null bs=1 count=700k status=none",
    "two threads that wake each other": "taskset -c 0 perf bench sched pipe -T -l 60000 >/dev/null",
    "1000 short processes": "for i in {1..1000}; do /bin/true; done",
}


def write_text(folder: str, lines: int) -> None:
    Path(folder, "text").write_text("".join(f"{i * 7919 % 1000003}\n" for i in range(lines)))


def clocked(tool: Sequence[str], workload: str, folder: str) -> tuple[float, float]:
    """When the workload began and ended under the tool, by its own clock."""
    script = f"LC_ALL=C; a=$EPOCHREALTIME; {workload}; echo $a $EPOCHREALTIME >clock"
    subprocess.run([*tool, "bash", "-c", script], cwd=folder, capture_output=True, check=True)
    began, ended = Path(folder, "clock").read_text().split()
    return float(began), float(ended)


def overhead() -> None:
    """How much longer a program takes while it is profiled at 997 Hz."""
    perf = [*RECORD, "-B", "-N", "--no-bpf-event", "--"]
    tools: dict[str, list[str]] = {"bare": [], "mb": [MB, "why", "--"], "perf": perf}
    with tempfile.TemporaryDirectory() as folder:
        write_text(folder, 600_000)

        def timer(tool: Sequence[str], workload: str) -> Callable[[], float]:
            def seconds() -> float:
                began, ended = clocked(tool, workload, folder)
                return ended - began

            return seconds

        for name, workload in WORKLOADS.items():
            times = interleave({side: timer(tool, workload) for side, tool in tools.items()}, 15)
            ours, theirs = (100 * (ratio(times[side], times["bare"]) - 1) for side in ("mb", "perf"))
            report(
                f"slowdown of {name}",
                ours,
                at_most=3,
                unit="%",
                detail=f"`perf record`: {theirs:.1f}%; "
                f"the time under mb is {ratio(times['mb'], times['perf']):.2f}× that under perf",
            )


def verdict() -> None:
    """From the program's end to the printed report, for both tools."""
    programs = {"gzip": GZIP, "`mb groupby`": f"{MB} groupby --naive --rows 10M --repeat 3 >/dev/null"}
    with tempfile.TemporaryDirectory() as folder:
        write_text(folder, 3_000_000)

        def delay(tool: Sequence[str], then: Sequence[str], workload: str) -> Callable[[], float]:
            def seconds() -> float:
                ended = clocked(tool, workload, folder)[1]
                if then:
                    ended = time.time()
                    subprocess.run(then, cwd=folder, capture_output=True, check=True)
                return time.time() - ended

            return seconds

        for name, workload in programs.items():
            sides = {
                "mb": delay([MB, "why", "--"], [], workload),
                "perf": delay([*RECORD, "-N", "--"], ["perf", "report", "-i", "perf.data", "--stdio"], workload),
            }
            delays = interleave(sides, 3)
            ours, theirs = (1e3 * statistics.median(delays[side]) for side in sides)
            report(
                f"verdict on {name}: times as soon as `perf report`",
                ratio(delays["perf"], delays["mb"]),
                at_least=5,
                unit="×",
                detail=f"{ours:.0f} ms against {theirs:.0f} ms",
            )


def saved_result(folder: str) -> dict[str, Any]:
    result: dict[str, Any] = json.loads(Path(folder, "why.json").read_text())["results"][0]
    return result


def shares() -> None:
    """Both tools sample the same run, so only sampling separates them."""
    programs = {
        "`mb groupby --radix`": [MB, "groupby", "--radix", "--rows", "20M", "--repeat", "5"],
        "`mb join`": [MB, "join", "--scale", "1", "--repeat", "10"],
    }
    for name, program in programs.items():
        with tempfile.TemporaryDirectory() as folder:
            link = Path(folder, "subject")
            link.symlink_to(program[0])
            data, saved = f"{folder}/perf.data", f"{folder}/why.json"
            record = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "1009", "-o", data]
            output([*record, "--", MB, "why", "-o", saved, "--", str(link), *program[1:]])
            text = output(
                ["perf", "report", "-i", data, "--stdio", "--comm", "subject"]
                + ["--percentage", "relative", "--sort", "symbol"]
            )
            ours = {f["name"]: float(f["cpu"]["value"]) for f in saved_result(folder)["functions"]}
        theirs: dict[str, float] = {}
        for share, symbol in re.findall(r"^ +([\d.]+)% +\[.\] (\w+)", text, re.MULTILINE):
            theirs[symbol] = theirs.get(symbol, 0) + float(share)
        gaps = {f: abs(ours.get(f, 0) - theirs.get(f, 0)) for f in ours.keys() | theirs.keys()}
        worst = max(gaps, key=lambda function: gaps[function])
        report(
            f"function shares of {name}: largest gap to `perf report`",
            gaps[worst],
            at_most=3,
            unit=" points",
            detail=f"`{worst}`: {ours.get(worst, 0):.1f}% against {theirs.get(worst, 0):.1f}%",
        )


def memory() -> None:
    """Redis under redis-benchmark. At eight times the rate, 75 s give ten minutes' samples."""
    with tempfile.TemporaryDirectory() as folder:
        socket = f"{folder}/socket"
        serve = ["redis-server", "--port", "0", "--unixsocket", socket, "--save", "", "--dir", folder]
        load = ["redis-benchmark", "-s", socket, "-l", "-q", "-r", "100000", "-t", "set,get,sadd,zadd"]
        with subprocess.Popen(serve, stdout=subprocess.DEVNULL) as server:
            time.sleep(1)
            with subprocess.Popen(load, stdout=subprocess.DEVNULL) as client:
                try:
                    why = [MB, "why", "-o", f"{folder}/why.json", "-F", "7976", "-t", "75"]
                    why += ["-p", str(server.pid)]
                    peak = json.loads(output([MB, "stat", "--json", "--", *why]))["results"][0]
                finally:
                    client.terminate()
                    server.terminate()
        result = saved_result(folder)
    report(
        "peak memory for ten minutes' samples of a busy Redis",
        peak["metrics"]["max_rss_bytes"]["value"] / 1e6,
        at_most=200,
        unit=" MB",
        detail=f"{result['sampling']['samples']:,} samples, {len(result['stacks']):,} stacks",
    )


def corpus() -> None:
    """The programs of tests/why, with each compiler at -O0, -O2 and -O3."""
    score_programs("", [])


def held_out() -> None:
    """The same for the programs that were written after the method was frozen."""
    score_programs("held out: ", sorted((ROOT / "tests/why/held_out").glob("*.[cr]*")))


def score_programs(title: str, programs: list[Path]) -> None:
    score = [sys.executable, str(ROOT / "scripts/score_why.py"), *map(str, programs)]
    lines = subprocess.run(score, capture_output=True, text=True, check=False).stdout.splitlines()
    right = sum(line.startswith("right") for line in lines)
    share = 100 * right / (len(lines) - 1)
    wrong = [" ".join(line.split()) for line in lines if line.startswith("firmly wrong")]
    report(f"{title}cause and function are right", share, at_least=95, unit="%", detail=lines[-1])
    report(f"{title}firmly wrong", len(wrong), at_most=0, detail="; ".join(wrong))


PARTS = [overhead, verdict, shares, memory, corpus, held_out]
