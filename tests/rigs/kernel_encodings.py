"""Prints FAMILY EVENT CONFIG for the events that Linux publishes.

kernel_encodings.py source TABLES   from tools/perf/pmu-events/arch of a source tree
kernel_encodings.py perf FAMILY     from the output of perf list --details, on stdin
"""

import json
import re
import sys
from pathlib import Path

SHIFTS = {"umask": 8, "rdwrmask": 8, "edge": 18, "any": 21, "inv": 23, "cmask": 24}
JSON_NAMES = {
    "EventCode": "event",
    "UMask": "umask",
    "RdWrMask": "rdwrmask",
    "EdgeDetect": "edge",
    "AnyThread": "any",
    "Invert": "inv",
    "CounterMask": "cmask",
}
SAME_NAME = ["skylakex", "cascadelakex", "icelakex", "sapphirerapids", "emeraldrapids", "graniterapids"]
# Family: its folder, and its PMU on a hybrid CPU.
FOLDERS = {
    **{f"zen{n}": (f"x86/amdzen{n}", None) for n in range(2, 6)},
    **{name: (f"x86/{name}", None) for name in SAME_NAME},
    "skylake-client": ("x86/skylake", None),
    "icelake-client": ("x86/icelake", None),
    "alderlake-p": ("x86/alderlake", "cpu_core"),
    "alderlake-e": ("x86/alderlake", "cpu_atom"),
    "meteorlake-p": ("x86/meteorlake", "cpu_core"),
    "meteorlake-e": ("x86/meteorlake", "cpu_atom"),
    "neoverse-n1": ("arm64/arm/neoverse-n1", None),
    "neoverse-v1": ("arm64/arm/neoverse-v1", None),
    "neoverse-n2": ("arm64/arm/neoverse-n2-v2", None),
    "neoverse-v2": ("arm64/arm/neoverse-n2-v2", None),
}


def x86_config(terms: dict[str, int]) -> int:
    event = terms.get("event", 0)
    return event & 0xFF | event >> 8 << 32 | sum(terms.get(n, 0) << s for n, s in SHIFTS.items())


def from_source(tables: Path) -> None:
    common = json.loads((tables / "arm64/common-and-microarch.json").read_text())
    arm = {row["EventName"]: int(row["EventCode"], 0) for row in common}
    for family, (folder, pmu) in FOLDERS.items():
        files = [file for file in (tables / folder).glob("*.json") if "metric" not in file.name]
        for row in (row for file in files for row in json.loads(file.read_text())):
            if row.get("ArchStdEvent") in arm:
                print(family, row["ArchStdEvent"].lower(), hex(arm[row["ArchStdEvent"]]))
            elif "EventName" in row and row.get("Unit") in (pmu, "iMC", "IMC", "UMCPMC"):
                terms = {term: int(row.get(key, "0").split(",")[0], 0) for key, term in JSON_NAMES.items()}
                print(family, row["EventName"].lower(), hex(x86_config(terms)))


def from_perf(family: str) -> None:
    name = ""
    for line in sys.stdin:
        if match := re.match(r"  (\S+)", line):
            name = match[1]
        elif match := re.match(r" +(?:cpu|uncore_imc\w*)/(.*)/", line):
            terms = {n: int(value, 0) for n, value in re.findall(r"(\w+)=(0x\w+|\d+)", match[1])}
            print(family, name, hex(x86_config(terms)))


if __name__ == "__main__":
    if sys.argv[1] == "source":
        from_source(Path(sys.argv[2]))
    else:
        from_perf(sys.argv[2])
