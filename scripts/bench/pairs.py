"""What all benchmarks share: running mb, interleaving it with a peer, and printing the outcome."""

import json
import os
import random
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MB_BUILD", ROOT / "build"))
MB = str(BUILD / "mb")


def output(command: Sequence[str]) -> str:
    """The standard output of a command that must succeed."""
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{' '.join(command)} exited {done.returncode}: {done.stderr}")
    return done.stdout


def mb(command: str, *arguments: str) -> list[dict[str, Any]]:
    """The results of one run of mb."""
    results: list[dict[str, Any]] = json.loads(output([MB, command, "--json", *arguments]))["results"]
    return results


def stat(command: Sequence[str]) -> dict[str, Any]:
    """What mb stat measured of a command, whose own output is dropped."""
    with tempfile.NamedTemporaryFile() as saved:
        output([MB, "stat", "-q", "-o", saved.name, "--", *command])
        result: dict[str, Any] = json.loads(Path(saved.name).read_text())["results"][0]
    return result


def metric(result: Mapping[str, Any], name: str) -> float:
    return float(result["metrics"][name]["value"])


def interleave(sides: Mapping[str, Callable[[], float]], rounds: int = 9) -> dict[str, list[float]]:
    """Each side's figure in each round. The order within a round is shuffled, so that neither a
    drifting machine nor going first favours a side."""
    order = random.Random(1)
    figures: dict[str, list[float]] = {name: [] for name in sides}
    for _ in range(rounds):
        for name in order.sample(list(sides), len(sides)):
            figures[name].append(sides[name]())
    return figures


def ratio(above: Sequence[float], below: Sequence[float]) -> float:
    """The median of the ratios within rounds."""
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


def report(
    what: str,
    value: float,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    unit: str = "",
    detail: str = "",
) -> None:
    """Prints one row of the Markdown tables in results/README.md."""
    bounds = [(sign, b) for sign, b in (("≥", at_least), ("≤", at_most)) if b is not None]
    target = ", ".join(f"{sign} {bound:g}{unit}" for sign, bound in bounds)
    met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    verdict = "" if not bounds else "met" if met else "**missed**"
    figure = f"{value:.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    print(f"| {what} | {figure}{unit} | {target} | {verdict} | {detail} |", flush=True)
