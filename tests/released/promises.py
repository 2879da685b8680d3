"""Holds mb to what its first release (commit 2106ff3) accepted, printed and stored.

promises.py MB options|runs|stored   checks that part, and prints each broken promise
promises.py MB record                rewrites options.txt and saved/ from that release's mb
"""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SAVED = Path("saved")  # in the working folder: the files of HERE / "saved", unpacked
LARGEST_PLAIN_BYTES = 16384

# Fields that a run has or lacks, depending on the machine or on its noise.
OPTIONAL = re.compile(
    r"\.(ci95|method|reason|running|scope|ops|advice|fix|warnings|findings|skipped)\b"
    r"|^\.machine\.(settings|cpu)\.|\.counters\.(?!cycles|instructions|task_clock_ns|page_faults)"
    r"|\.(disks?|net|pressure|ways|engine_features|refined|same_cache_ns)\b"
    r"|\.metrics\.(device_|l1_|tsc_ghz)"
)
# Sentences may be reworded. The network's total counted loopback, which was wrong.
MAY_CHANGE = re.compile(r"\.(advice|message|extra)$|\.net\.total")
FIGURE = re.compile(r"(?<![\w.])\d[\d,.]* (?:ns|µs|ms|s|[kMGT]?B/s|[kMG]/s)(?![\w/])")

Leaves = dict[str, set[str]]


def shell(command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        ["bash", "-c", command], stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def rows(name: str) -> list[str]:
    return [row for row in (HERE / name).read_text("utf-8").splitlines() if row[:1] not in "#"]


def parse(text: str, name: str) -> Any:
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in text.splitlines()]
    return json.loads(text)


def walk(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every value that is not a container, under its path."""
    if isinstance(value, dict):
        for key, member in value.items():
            yield from walk(member, f"{path}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from walk(item, f"{path}[{index}]")
    else:
        yield path, value


def shape(document: Any) -> Leaves:
    """The types under each path, over all items of an array. A unit or a direction is a type."""
    types: Leaves = {}
    for path, value in walk(document):
        kinds = types.setdefault(re.sub(r"\[\d+\]", "[]", path), set())
        if path.endswith((".unit", ".better", ".main", ".schema")):
            kinds.add(str(value))
        elif value is not None:
            kinds.add("float" if type(value) is int else type(value).__name__)
    return types


def lost_fields(then: Any, now: Any) -> Iterator[str]:
    present = shape(now)
    for path, kinds in shape(then).items():
        if OPTIONAL.search(path):
            continue
        if path not in present:
            yield f"{path} is gone"
        elif present[path] and not kinds <= present[path]:
            yield f"{path} was {sorted(kinds)} and is {sorted(present[path])}"


def changed_values(then: Any, now: Any) -> Iterator[str]:
    present = dict(walk(now))
    for path, value in walk(then):
        found = present.get(path, "absent")
        if found != value and not MAY_CHANGE.search(path):
            yield f"{path} was {value} and is {found}"


def check_options() -> Iterator[str]:
    """mb looks at every word before it acts on --help, and at the values that come before it."""
    for row in rows("options.txt"):
        command, *options = row.split()
        words = []
        for option in options:
            if option.endswith("="):
                # An unknown option is refused unless the word before it takes it as its value.
                words.append(f"--help {option[:-1]} --a-value")
            elif "=" in option:
                words.append(f"{option} --help")
            else:
                words.append(f"--help {option}")
                if shell(f"mb {command} --help {option} --a-value").returncode != 2:
                    yield f"mb {command} {option} now takes a value"
        for line in words:
            done = shell(f"mb {command} {line}")
            if done.returncode != 0:
                yield f"mb {command} {line}: {done.stderr.strip()}"


def runs() -> Iterator[tuple[int, str, str, str]]:
    for row in rows("runs.txt"):
        status, check, sample, command = row.split(None, 3)
        yield int(status), check, sample, command


def check_runs() -> Iterator[str]:
    for status, check, sample, command in runs():
        done = shell(command)
        if done.returncode != status:
            yield f"{command}: exit status {done.returncode}, not {status}: {done.stderr}"
        elif check != "status":
            then = parse((SAVED / sample).read_text("utf-8"), sample)
            now = parse(done.stdout, sample)
            faults = list((changed_values if check == "values" else lost_fields)(then, now))
            if check == "names":
                names = [result["name"] for result in now["results"]]
                faults += [f"no {r['name']}" for r in then["results"] if r["name"] not in names]
            yield from (f"{command}: {fault}" for fault in faults)


def figures_shown(sample: str) -> list[str]:
    text = " ".join(shell(f"mb report -q saved/{sample}").stdout.split())
    return sorted(set(FIGURE.findall(text)))


def check_stored() -> Iterator[str]:
    for sample, figures in json.loads((SAVED / "figures.json").read_text("utf-8")).items():
        done = shell(f"mb report --json saved/{sample}")
        if done.returncode != 0:
            yield f"{sample} does not open: {done.stderr}"
            continue
        then = json.loads((SAVED / sample).read_text("utf-8"))
        yield from (f"{sample}: {fault}" for fault in changed_values(then, json.loads(done.stdout)))
        shown = figures_shown(sample)
        yield from (f"{sample} no longer shows {f}" for f in figures if f not in shown)


def record_options() -> str:
    lines = ["# Each command of the first release, and its options. A final = stands for a value."]
    completion = shell("mb completion bash").stdout
    for command in re.findall(r"^  ([a-z]+) ", shell("mb --help").stdout, re.M):
        options = []
        usage = shell(f"mb {command} --help").stdout
        for spellings in re.findall(r"^ {2,6}((?:-[^\s,]+(?:, )?)+)", usage, re.M):
            value = "=" if re.search(r"[^[]=", spellings) else ""
            options += [re.split(r"[=[]", word)[0] + value for word in spellings.split(", ")]
        section = completion.split(f"\n    {command})\n")[1].split("esac")[0]
        for option, words in re.findall(r"(--[\w-]+)\) options= kind=words words='(.*)'", section):
            options += [f"{option}={word}" for word in words.split()]
        lines.append(" ".join([command, *options]))
    return "\n".join(lines) + "\n"


def record() -> None:
    (HERE / "options.txt").write_text(record_options(), "utf-8")
    shell("head -c 4096 /dev/zero >saved/stamps.bin")
    shell("mb io --write --overwrite --verify --count 1 saved/stamps.bin").check_returncode()
    figures = {}
    for status, check, sample, command in runs():
        done = shell(command)
        if done.returncode != status:
            sys.exit(f"{command}: exit status {done.returncode}: {done.stderr}")
        if check == "status":
            continue
        printed = parse(done.stdout.replace(os.getcwd(), "/data"), sample)
        lines = printed if sample.endswith(".jsonl") else [printed]
        compact = (json.dumps(line, separators=(",", ":"), ensure_ascii=False) for line in lines)
        (SAVED / sample).write_text("\n".join(compact) + "\n", "utf-8")
        if "results" in printed:
            figures[sample] = figures_shown(sample)
    (SAVED / "figures.json").write_text(json.dumps(figures, ensure_ascii=False) + "\n", "utf-8")
    for path in SAVED.iterdir():
        data, kept = path.read_bytes(), HERE / path
        if len(data) > LARGEST_PLAIN_BYTES:
            data, kept = gzip.compress(data, mtime=0), Path(f"{kept}.gz")
        kept.write_bytes(data)


def main() -> int:
    program, part = Path(sys.argv[1]).resolve(), sys.argv[2]
    checks = {"options": check_options, "runs": check_runs, "stored": check_stored}
    os.environ["PATH"] = f"{program.parent}:{os.environ['PATH']}"
    os.environ["LC_ALL"] = "C.UTF-8"
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        shutil.copytree(HERE / SAVED, SAVED)
        for packed in list(SAVED.glob("*.gz")):
            packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
            packed.unlink()
        if part == "record":
            record()
            return 0
        faults = list(checks[part]())
    print(*faults, sep="\n")
    return 1 if faults else 0


sys.exit(main())
