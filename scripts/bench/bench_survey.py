"""The survey's time and memory, also under the restrictions that users meet, and whether surveys in
a row agree. To judge surveys that are already saved: bench_survey.py FILE..."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pairs import BUILD, MB, report

AGREEMENT = 1.25
# These findings have two forms, and the words mark the one that says that there is no gain.
DENIALS = {"huge_pages": "save little", "partitioning": "does not pay"}


def survey(what: str, launcher: Sequence[str] = (), keep: Path | None = None) -> None:
    """Runs one survey from a folder that any user can reach and write to."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        os.chmod(folder, 0o777)
        shutil.copy(MB, folder)
        started = time.monotonic()
        command = [*launcher, "./mb", "survey", "-q", "-o", "survey.json"]
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.monotonic() - started
        if status != 0:
            raise RuntimeError(f"{' '.join(command)} ended with wait status {status}")
        saved = Path(folder, "survey.json")
        document = json.loads(saved.read_text())
        if keep:
            shutil.copy(saved, keep)
    skipped = ", ".join(item["step"] for item in document["skipped"])
    rounds = {result["name"]: result["params"].get("rounds", 1) for result in document["results"]}
    early = sum(rounds[item["result"]] < 9 for item in document["summary"])
    detail = f"{early} of {len(document['summary'])} key numbers stopped early; skipped: {skipped or 'nothing'}"
    report(f"{what}: time", seconds, at_most=30, unit=" s", detail=detail)
    report(f"{what}: peak memory", usage.ru_maxrss * 1024 / 1e9, at_most=4, unit=" GB")


def plain() -> None:
    survey("survey", keep=BUILD / "survey.json")


def restricted() -> None:
    """All three restrictions at once, which is harder than each."""
    groups = dict(line.split(":")[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    if os.geteuid() != 0 or "memory" not in groups:
        print("| survey under restrictions | | | not run | needs root and a v1 memory cgroup |")
        return
    group = Path(f"/sys/fs/cgroup/memory{groups['memory']}", f"mb-bench-{os.getpid()}")
    group.mkdir()
    try:
        (group / "memory.limit_in_bytes").write_text("512M")
        launcher = ["sh", "-c", 'echo $$ >"$0" && exec "$@"', str(group / "cgroup.procs")]
        launcher += ["taskset", "-c", str(max(os.sched_getaffinity(0)))]
        launcher += ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
        survey("survey as an ordinary user, on one CPU, within 512 MB", launcher)
    finally:
        group.rmdir()


@dataclass
class KeyNumber:
    value: float
    low: float
    high: float
    warned: bool

    def agrees_with(self, other: "KeyNumber") -> bool:
        close = max(self.value, other.value) <= AGREEMENT * min(self.value, other.value)
        return close or (self.low <= other.high and other.low <= self.high)


def key_numbers(document: dict[str, Any]) -> dict[str, KeyNumber]:
    """By label. Any warning of the result that a number comes from counts as its own."""
    results = {result["name"]: result for result in document["results"]}
    numbers = {}
    for item in document["summary"]:
        result = results[item["result"]]
        number = result["metrics"][item["metric"]]
        low, high = number.get("ci95", [number["value"]] * 2)
        numbers[item["label"]] = KeyNumber(number["value"], low, high, bool(result["warnings"]))
    return numbers


def claims(document: dict[str, Any]) -> dict[str, bool]:
    """What a survey affirms or denies, by the code of the finding."""
    stated = {
        item["code"]: item["code"] not in DENIALS or DENIALS[item["code"]] not in item["message"]
        for item in document["findings"]
    }
    # No finding says that scans do scale, but the key numbers can show it.
    reads = [(label, n) for label, n in key_numbers(document).items() if label.startswith("Reading, ")]
    if len(reads) == 2 and 1.5 * reads[1][1].low / reads[0][1].high > int(reads[1][0].split()[1]):
        stated.setdefault("bandwidth_limit", False)
    return stated


def judge(paths: Sequence[Path]) -> None:
    documents = [json.loads(path.read_text()) for path in paths]
    surveys = [key_numbers(document) for document in documents]
    labels = list(dict.fromkeys(label for numbers in surveys for label in numbers))
    silent: set[str] = set()
    warned_apart: set[str] = set()
    for label in labels:
        for a, b in itertools.combinations([s[label] for s in surveys if label in s], 2):
            if not a.agrees_with(b):
                (warned_apart if a.warned or b.warned else silent).add(label)
    shares = [100 * sum(n.warned for n in numbers.values()) / len(numbers) for numbers in surveys]
    stated = [claims(document) for document in documents]
    contradicted = {
        code for a, b in itertools.combinations(stated, 2) for code in a.keys() & b.keys() if a[code] != b[code]
    }
    crowded = [str(number) for number, codes in enumerate(stated, 1) if "crowded_core" in codes]
    absent = [label for label in labels if any(label not in numbers for numbers in surveys)]
    what = f"{len(paths)} surveys in a row"
    report(f"{what}: key numbers that disagree without a warning", len(silent), at_most=0,
           detail=f"of {len(labels)}; {'; '.join(sorted(silent)) or 'none'}")
    report(f"{what}: key numbers that disagree with a warning", len(warned_apart),
           detail="; ".join(sorted(warned_apart)))
    report(f"{what}: surveys that say that their cores were shared", len(crowded), detail=", ".join(crowded))
    report(f"{what}: key numbers that only some give", len(absent), detail="; ".join(absent))
    report(f"{what}: key numbers with a warning, in the worst", max(shares), at_most=33.4, unit="%",
           detail=", ".join(f"{share:.0f}%" for share in shares))
    report(f"{what}: findings that contradict each other", len(contradicted), at_most=0,
           detail=", ".join(sorted(contradicted)))


def agreement() -> None:
    paths = [BUILD / f"survey-{number}.json" for number in range(1, 6)]
    for number, path in enumerate(paths, 1):
        survey(f"survey {number} of {len(paths)}", keep=path)
    judge(paths)


PARTS = [plain, restricted, agreement]

if __name__ == "__main__":
    judge([Path(name) for name in sys.argv[1:]])
