"""Scores mb why on the programs in tests/why, whose bottlenecks are known by construction.

Those in tests/why/held_out were written after the method was frozen. Name them to score them.

A program starts with comment lines:
    // expect: CODE FUNCTION   the first cause; a|b allows either
    // flags: ...              for the compiler, after the usual ones
    // stdin: COMMAND          a shell command, outside the profile, whose output it reads
    // needs: disk             it is skipped where the build folder is in memory
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
BUILD = Path(os.environ.get("MB_BUILD", ROOT / "build")).resolve()
COMPILERS = {".c": ["gcc", "clang"], ".cc": ["g++", "clang++"], ".rs": ["rustc"]}
NOBODY = ["setpriv", "--reuid", "65534", "--regid", "65534", "--clear-groups"]
OTHER_WORK = {"cpu_queue", "steal", "throttled"}


@dataclass
class Case:
    source: Path
    compiler: str
    level: str

    def setting(self, key: str) -> str:
        found = re.search(rf"^// {key}: *(.*)$", self.source.read_text(), re.MULTILINE)
        return found[1].strip() if found else ""

    def build(self) -> Path:
        program = BUILD / "why" / f"{self.source.stem}-{self.compiler}-O{self.level}"
        inputs = [self.source, *(ROOT / "tests/why").glob("**/*.h")]
        if program.exists() and all(i.stat().st_mtime < program.stat().st_mtime for i in inputs):
            return program
        program.parent.mkdir(parents=True, exist_ok=True)
        if self.compiler == "rustc":
            flags = [f"-Copt-level={self.level}"]
        else:
            flags = [f"-O{self.level}", "-D_GNU_SOURCE", "-pthread", "-lm"]
        flags += self.setting("flags").split()
        subprocess.run([self.compiler, "-g", self.source, *flags, "-o", program], check=True)
        return program


def profile(case: Case, folder: Path, prefix: Sequence[str]) -> list[dict[str, Any]]:
    """The causes that mb why finds. The programs are copied to where any user can run them."""
    program = shutil.copy(case.build(), folder)
    saved = folder / "result.json"
    saved.unlink(missing_ok=True)
    command = [*prefix, "./mb", "why", "-q", "-o", saved.name, "--", f"./{Path(program).name}"]
    with subprocess.Popen(
        case.setting("stdin") or ":", shell=True, stdout=subprocess.PIPE, start_new_session=True
    ) as peer:
        try:
            subprocess.run(
                command, stdin=peer.stdout, stdout=subprocess.DEVNULL, cwd=folder, check=True
            )
        finally:
            os.killpg(peer.pid, signal.SIGTERM)
    causes: list[dict[str, Any]] = json.loads(saved.read_text())["results"][0]["causes"]
    return causes


def judge(case: Case, causes: Sequence[dict[str, Any]], busy: bool) -> tuple[str, str]:
    """The outcome, and what was found."""
    codes, functions = (word.split("|") for word in case.setting("expect").split(maxsplit=1))
    if busy:
        causes = [c for c in causes if c["code"] in codes or c["code"] not in OTHER_WORK]
    if not causes:
        return "unknown", "nothing"
    first = causes[0]
    found = ", ".join(
        f"{c['code']}{'' if c['firm'] else '?'} {c['share']['value']:.0f}% {c['function']}"
        for c in causes[:2]
    )
    if first["code"] in codes:
        return "right" if first["function"] in functions else "wrong function", found
    if first["code"] == "unknown":
        return "unknown", found
    return "firmly wrong" if first["firm"] else "hedged and wrong", found


def cases(options: argparse.Namespace) -> Iterator[Case]:
    every = sorted(path for path in (ROOT / "tests/why").iterdir() if path.suffix in COMPILERS)
    for index, source in enumerate(options.programs or every):
        builds = [
            Case(source, compiler, level)
            for compiler in COMPILERS[source.suffix]
            for level in options.levels.split(",")
            if shutil.which(compiler)
        ]
        if options.rotate is not None and builds:
            builds = [builds[(index + options.rotate) % len(builds)]]
        yield from builds


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("programs", nargs="*", type=Path, help="sources (all in tests/why)")
    parser.add_argument("--levels", default="0,2,3", help="optimisation levels (0,2,3)")
    parser.add_argument("--rotate", type=int, metavar="N", help="one build of each, varied by N")
    parser.add_argument("--busy", action="store_true", help="overlook waits for a shared CPU")
    parser.add_argument("--nobody", action="store_true", help="run without privileges")
    parser.add_argument("--build-only", action="store_true", help="compile, and run nothing")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    chosen = list(cases(options))
    for case in chosen:
        case.build()
    if options.build_only:
        return 0
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(dir=BUILD) as name:
        folder = Path(name)
        folder.chmod(0o777)
        shutil.copy(BUILD / "mb", folder)
        kind = subprocess.run(["stat", "-fc%T", name], capture_output=True, text=True, check=True)
        for case in chosen:
            if case.setting("needs") == "disk" and kind.stdout.strip() in ("tmpfs", "ramfs"):
                continue
            causes = profile(case, folder, NOBODY if options.nobody else [])
            outcome, found = judge(case, causes, options.busy)
            outcomes[outcome] += 1
            print(f"{outcome:16} {case.build().name:38} {found}", flush=True)
    total = sum(outcomes.values())
    print(f"{total} runs: " + ", ".join(f"{count} {name}" for name, count in outcomes.most_common()))
    return 0 if outcomes["right"] >= 0.95 * total and not outcomes["firmly wrong"] else 1


if __name__ == "__main__":
    sys.exit(main())
