"""How often the gate cries wolf, and how often it misses: mb compare in repeated trials.

All of it takes about half an hour. On a machine that others need too, set MB_GATE_BATCH to a number
of seconds: each call then adds trials for that long to those kept in build/gate/, and reports on
all of them. Without it, the trials start afresh.
"""

import contextlib
import copy
import json
import os
import random
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pairs import BUILD, MB, ROOT, output, report

WORK = str(BUILD / "tests/rigs/memory_work")
KEPT = BUILD / "gate"
BATCH_SECONDS = float(os.environ.get("MB_GATE_BATCH", "inf"))
THRESHOLD = 0.05
COMMAND_TRIALS = 100
SAVED_TRIALS = 20
FLEET_HOSTS = 1000
CHAIN_LINKS = 1000
CAUGHT_TRIALS = 20
SMALL_CHANGES = (2, 3, 5, 10)  # percent
SMALL_CHANGE_TRIALS = 5

# The new command's units of work against the old one's 100, and whether a neighbour runs.
SCENARIOS = {"itself": (100, False), "neighbour": (100, True), "more": (110, False)}

Record = dict[str, Any]


def kept_records(name: str) -> tuple[Path, list[Record]]:
    KEPT.mkdir(exist_ok=True)
    path = KEPT / f"{name}.jsonl"
    if "MB_GATE_BATCH" not in os.environ:
        path.write_text("")
    path.touch()
    return path, [json.loads(line) for line in path.read_text().splitlines()]


def keep(path: Path, records: list[Record], record: Record) -> None:
    records.append(record)
    with path.open("a") as file:
        print(json.dumps(record), file=file)


def compare(*arguments: str) -> Record:
    """What mb compare found, whether or not the gate passed."""
    done = subprocess.run([MB, "compare", "--json", *arguments], capture_output=True, check=False)
    if done.returncode > 1:
        raise RuntimeError(done.stderr.decode())
    found: Record = json.loads(done.stdout)
    return found


@contextlib.contextmanager
def busy_neighbour() -> Iterator[None]:
    """Keeps a core and the memory bus busy."""
    stop = threading.Event()

    def work() -> None:
        while not stop.is_set():
            output([WORK, "200"])

    thread = threading.Thread(target=work)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def hyperfine_ratio(old: str, new: str) -> float:
    with tempfile.NamedTemporaryFile() as file:
        output(["hyperfine", "-N", "--warmup=1", "--runs=10", "--export-json", file.name, old, new])
        means = [result["mean"] for result in json.loads(Path(file.name).read_text())["results"]]
    return float(means[1] / means[0])


def command_trial(scenario: str, with_hyperfine: bool) -> Record:
    units, is_busy = SCENARIOS[scenario]
    old, new = f"{WORK} 100", f"{WORK} {units}"
    with busy_neighbour() if is_busy else contextlib.nullcontext():
        start = time.monotonic()
        found = compare("--exec", old, "--exec", new, "--timeout", "20")
        record = {"scenario": scenario, "seconds": time.monotonic() - start}
        record |= {"pairs": found["pairs"], **found["comparisons"][0]}
        if with_hyperfine:
            record["hyperfine"] = hyperfine_ratio(old, new)
    return record


def report_scenario(what: str, trials: list[Record], **target: Any) -> None:
    verdicts = [trial["verdict"] for trial in trials]
    seconds = [trial["seconds"] for trial in trials]
    tally = ", ".join(f"{verdicts.count(name)} {name}" for name in sorted(set(verdicts)))
    report(
        f"`--exec`, {what}",
        100 * verdicts.count("regression") / len(trials),
        unit="%",
        detail=f"{len(trials)} trials of a {statistics.median(t['base'] for t in trials):.3f} s "
        f"command: {tally}; median {statistics.median(seconds):.1f} s, longest {max(seconds):.1f} s",
        **target,
    )
    ratios = [trial["hyperfine"] for trial in trials if "hyperfine" in trial]
    slower = sum(ratio > 1 + THRESHOLD for ratio in ratios)
    faster = sum(ratio < 1 / (1 + THRESHOLD) for ratio in ratios)
    report(
        f"hyperfine's means, {what}",
        100 * slower / len(ratios),
        unit="%",
        detail=f"{len(ratios)} trials: {slower} over 5% slower, {faster} over 5% faster",
    )


def trials_of(*scenarios: str) -> list[list[Record]]:
    """Takes the trials that these scenarios still lack, in turn, and gives all that each has."""
    path, trials = kept_records("commands")
    end = time.monotonic() + BATCH_SECONDS
    while True:
        of = {name: [trial for trial in trials if trial["scenario"] == name] for name in scenarios}
        count, scenario = min((len(of[name]), name) for name in scenarios)
        if count >= COMMAND_TRIALS or (count > 0 and time.monotonic() > end):
            return list(of.values())
        keep(path, trials, command_trial(scenario, with_hyperfine=count % 2 == 0))


def commands() -> None:
    itself, more = trials_of("itself", "more")
    report_scenario("false alarms on a command against itself", itself, at_most=1)
    report_scenario("10% more work caught", more, at_least=90)


def neighbour() -> None:
    report_scenario("false alarms beside a busy neighbour", trials_of("neighbour")[0], at_most=1)


def chain_programs() -> dict[str, str]:
    """Builds one chain of multiplies with each tool. Short processes give the most pairs."""
    KEPT.mkdir(exist_ok=True)
    sources, lib = ROOT / "tests/tools", BUILD.resolve() / "lib"
    google, go, own = (str(KEPT / name) for name in ("google", "go", "libmb"))
    builds = {
        google: ["c++", "-O2", "-o", google, f"{sources}/google_chain.cc", "-lbenchmark", "-pthread"],
        go: ["go", "test", "-c", "-vet=off", "-o", go, f"{sources}/chain_test.go"],
        own: ["c++", "-O2", "-o", own, f"{sources}/libmb_chain.cc", f"-I{ROOT}/src/lib"]
        + [f"-L{lib}", f"-Wl,-rpath,{lib}", "-lmb"],
    }
    if not (lib / "libmb.so").exists():
        print("| libmb | not measured | | | the library is not built |")
        del builds[own]
    for program, build in builds.items():
        if "MB_GATE_BATCH" not in os.environ or not Path(program).exists():
            output(build)
    commands = {
        "Google Benchmark": f"{google} --benchmark_min_time=0.002",
        "Go": f"{go} -test.bench=. -test.benchtime=2ms",
        "libmb": f"{own} -t 0.005",
    }
    return {tool: line for tool, line in commands.items() if line.startswith(tuple(builds))}


def chain_trial(tool: str, command: str, percent: int, *options: str) -> Record:
    """The new side's chain is that much longer."""
    old, new = (f"env LINKS={CHAIN_LINKS * (100 + more) // 100} {command}" for more in (0, percent))
    start = time.monotonic()
    found = compare("--exec", old, "--exec", new, "--counters", "off", *options)
    return {
        "tool": tool,
        "percent": percent,
        "verdict": found["comparisons"][0]["verdict"],
        "seconds": time.monotonic() - start,
        "load": os.getloadavg()[0],
    }


def describe(trials: list[Record]) -> str:
    verdicts = [trial["verdict"] for trial in trials]
    tally = ", ".join(f"{verdicts.count(name)} {name}" for name in sorted(set(verdicts)))
    seconds, loads = ([trial[key] for trial in trials] for key in ("seconds", "load"))
    return (
        f"{len(trials)} trials: {tally}; median {statistics.median(seconds):.1f} s, longest "
        f"{max(seconds):.1f} s; load average {min(loads):.1f} to {max(loads):.1f}"
    )


def percent_caught(trials: list[Record]) -> float:
    return 100 * [trial["verdict"] for trial in trials].count("regression") / len(trials)


def select(trials: list[Record], tool: str, percent: int) -> list[Record]:
    return [trial for trial in trials if (trial["tool"], trial["percent"]) == (tool, percent)]


def tools() -> None:
    """Programs that time themselves, with the gate's default threshold and time."""
    programs, (path, trials) = chain_programs(), kept_records("tools")
    end = time.monotonic() + BATCH_SECONDS
    wanted = {10: CAUGHT_TRIALS, 0: COMMAND_TRIALS}
    while True:
        done, tool, percent = min(
            (len(select(trials, tool, percent)) / count, tool, percent)
            for tool in programs
            for percent, count in wanted.items()
        )
        if done >= 1 or (done > 0 and time.monotonic() > end):
            break
        keep(path, trials, chain_trial(tool, programs[tool], percent))
    for tool in programs:
        slower, same = select(trials, tool, 10), select(trials, tool, 0)
        what = f"`--exec`, {tool}, 10% slower: caught"
        report(what, percent_caught(slower), at_least=95, unit="%", detail=describe(slower))
        what = f"`--exec`, {tool}, against itself: false alarms"
        report(what, percent_caught(same), at_most=1, unit="%", detail=describe(same))


def smallest() -> None:
    """The least change that is caught in every trial of at most a minute, at a threshold of 1%."""
    programs, (path, trials) = chain_programs(), kept_records("smallest")
    end = time.monotonic() + BATCH_SECONDS
    for tool, command in programs.items():
        for percent in SMALL_CHANGES:
            while len(select(trials, tool, percent)) < SMALL_CHANGE_TRIALS and time.monotonic() < end:
                options = ("--threshold", "1%", "--timeout", "60")
                keep(path, trials, chain_trial(tool, command, percent, *options))
            taken = select(trials, tool, percent)
            if taken and (percent_caught(taken) == 100 or percent == SMALL_CHANGES[-1]):
                caught = percent if percent_caught(taken) == 100 else float("inf")
                what = f"`--exec`, {tool}: smallest change caught within a minute"
                report(what, caught, at_most=2, unit="%", detail=describe(taken))
                break


def slowed(document: Record, factor: float, only: str | None = None) -> Record:
    """A copy in which every benchmark, or one, took `factor` times as long."""
    document = copy.deepcopy(document)
    for result in document["results"]:
        for metric in result["metrics"].values() if only in (None, result["name"]) else []:
            scale = {"lower": factor, "higher": 1 / factor}.get(metric.get("better"), 1)
            if metric["value"] is not None:
                metric["value"] *= scale
            for key in {"samples", "ci95"} & metric.keys():
                metric[key] = [value * scale for value in metric[key]]
    return document


def regressions(base: Record, new: Record) -> set[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("base.json", "new.json")]
        for path, document in zip(paths, (base, new), strict=True):
            path.write_text(json.dumps(document))
        comparisons = compare(*map(str, paths))["comparisons"]
    return {c["name"] for c in comparisons if c["verdict"] == "regression"}


def run_quick() -> Record:
    start = time.monotonic()
    document = json.loads(output([MB, "run", "quick", "--json"]))
    return {"seconds": time.monotonic() - start, "document": document}


def saved() -> None:
    """Each run of the built-in suite is compared with the run before it."""
    path, runs = kept_records("saved")
    end = time.monotonic() + BATCH_SECONDS
    while len(runs) <= SAVED_TRIALS and time.monotonic() < end:
        keep(path, runs, run_quick())
    report("`mb run quick`, the longest run", max(r["seconds"] for r in runs), at_most=30, unit=" s")
    if len(runs) <= SAVED_TRIALS:
        return
    trials = [(base["document"], new["document"]) for base, new in zip(runs, runs[1:])]
    calm = sum(not regressions(base, new) for base, new in trials)
    report("two saved runs, no regression", calm, at_least=19, detail=f"of {len(trials)} trials")
    caught = sum(bool(regressions(base, slowed(new, 2))) for base, new in trials)
    report("two saved runs, all times doubled: caught", caught, at_least=len(trials))
    alone = [
        result["name"] in regressions(base, slowed(new, 2, result["name"]))
        for base, new in trials
        for result in new["results"]
    ]
    report("two saved runs, one benchmark's time doubled: caught", sum(alone), at_least=len(alone))


def fleet() -> None:
    """Copies of a real run, each host 2% off at random, and one host 30% slower."""
    document, noise = run_quick()["document"], random.Random(1)
    planted = noise.randrange(FLEET_HOSTS)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(FLEET_HOSTS):
            host = slowed(document, 1.3 if number == planted else noise.lognormvariate(0, 0.02))
            host["machine"]["hostname"] = f"node{number}"
            Path(folder, f"node{number}.json").write_text(json.dumps(host, indent=1))
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        start = time.monotonic()
        named = [outlier["host"] for outlier in compare("--fleet", folder)["outliers"]]
        seconds = time.monotonic() - start
    report("`--fleet` on 1,000 results", seconds, at_most=5, unit=" s", detail=f"{size / 1e6:.0f} MB")
    report(
        "`--fleet` names the planted host and no other",
        named == [f"node{planted}"],
        at_least=1,
        detail=f"planted node{planted}; named {', '.join(named) or 'none'}",
    )


PARTS = [commands, neighbour, tools, smallest, saved, fleet]
