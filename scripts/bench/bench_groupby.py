"""The GROUP BY kernels against each other, and against DuckDB on the same keys."""

import array
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import u64_parquet
from duckdb_shell import DuckDB, duckdb, literal
from pairs import MB, interleave, mb, metric, ratio, report

# Counting the groups, rather than storing or printing them, asks less of DuckDB than of our kernels.
QUERY = "SELECT count(*), sum(n) FROM (SELECT key, count(*) AS n FROM keys GROUP BY key)"

Result = dict[str, Any]


def kernels(*arguments: str, total: bool = False) -> dict[str, Result]:
    """Without counters there is no second run to estimate stalls from."""
    results = mb("groupby", "--counters", "off", *([] if total else ["--no-total"]), *arguments)
    return {result["params"]["kernel"]: result for result in results}


def tuned(*arguments: str) -> Result:
    return kernels("--tuned", *arguments)["tuned"]


def passes(result: Result) -> list[float]:
    return [float(seconds) for seconds in result["metrics"]["time_s"]["samples"]]


def seconds(result: Result) -> float:
    return metric(result, "time_s")


def has_duckdb(what: str) -> bool:
    if not shutil.which("duckdb"):
        print(f"| {what} | not run | | | needs the duckdb program |")
        return False
    return True


@contextlib.contextmanager
def duckdb_with_keys(*shape: str) -> Iterator[DuckDB]:
    """DuckDB on one thread, with the generated keys of that shape in its table `keys`."""
    with duckdb() as database:
        with tempfile.TemporaryDirectory() as folder:
            raw, wrapped = Path(folder, "keys.u64"), Path(folder, "keys.parquet")
            tuned("--repeat", "1", "--emit", str(raw), *shape)
            u64_parquet.convert(raw, wrapped)
            database.query(f"CREATE TABLE keys AS FROM read_parquet({literal(wrapped)})")
        database.query("SET threads = 1")
        yield database


def against_each_other() -> None:
    command = [MB, "groupby", "--json", "--repeat", "5", "--no-total"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        results = {r["params"]["kernel"]: r for r in json.load(process.stdout)["results"]}
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise RuntimeError("mb groupby failed")
    for slow, fast, target in (("naive", "prefetch", None), ("naive", "radix", 3), ("radix", "tuned", 1.5)):
        report(
            f"{fast} over {slow}, default shape",
            ratio(passes(results[slow]), passes(results[fast])),
            at_least=target,
            unit="×",
            detail=f"{seconds(results[fast]):.2f} s against {seconds(results[slow]):.2f} s",
        )
    report("resident memory, all four kernels", usage.ru_maxrss * 1024 / 1e9, at_most=4.5, unit=" GB")
    if "memory_stall_share" in results["naive"]["metrics"]:
        naive, radix = (metric(results[name], "memory_stall_share") for name in ("naive", "radix"))
        detail = f"{naive:.0f}% against {radix:.0f}%"
        report("estimated stall share, naive less radix", naive - radix, at_least=20, unit=" points", detail=detail)


def on_shape(name: str, *shape: str, threads: int = 1, target: float = 1) -> None:
    """By total_time_s, because DuckDB's clock holds its page faults too."""
    what = f"tuned over DuckDB, {name}"
    if not has_duckdb(what):
        return
    results: list[Result] = []
    answers: list[list[list[str]]] = []

    def ours() -> float:
        results.append(kernels("--tuned", "--repeat", "1", "--threads", str(threads), *shape, total=True)["tuned"])
        return metric(results[-1], "total_time_s")

    def theirs() -> float:
        elapsed, answer = database.timed(QUERY)
        answers.append(answer)
        return elapsed

    with duckdb_with_keys(*shape) as database:
        database.query(f"SET threads = {threads}")
        times = interleave({"ours": ours, "theirs": theirs}, rounds=3)
    check = results[0]["check"]
    if answers[0] != [[str(check["groups"]), str(check["rows"])]]:
        raise RuntimeError(f"{name}: DuckDB found {answers[0]}, and tuned {check}")
    detail = (
        f"{statistics.median(times['ours']):.2f} s against {statistics.median(times['theirs']):.2f} s; "
        f"{statistics.median(map(seconds, results)):.2f} s without set-up"
    )
    report(what, ratio(times["theirs"], times["ours"]), at_least=target, unit="×", detail=detail)


def against_duckdb() -> None:
    on_shape("default shape", target=12)


def against_duckdb_on_two_threads() -> None:
    on_shape("default shape, 2 threads", threads=2, target=12)


def two_threads() -> None:
    def bandwidth(threads: str) -> float:
        return metric(mb("mem", "--seq", "--threads", threads, "-t", "0.3")[0], "bytes_per_s")

    rates = interleave(
        {
            "rows 1": lambda: 1 / seconds(tuned("--threads", "1")),
            "rows 2": lambda: 1 / seconds(tuned("--threads", "2")),
            "bytes 1": lambda: bandwidth("1"),
            "bytes 2": lambda: bandwidth("2"),
        },
        rounds=5,
    )
    rows, read = ratio(rates["rows 2"], rates["rows 1"]), ratio(rates["bytes 2"], rates["bytes 1"])
    detail = f"{rows:.2f}× against {read:.2f}×"
    report("tuned's gain from two threads, of read bandwidth's", 100 * rows / read, at_least=90, unit="%", detail=detail)


def against_next_best() -> None:
    shapes = [("--groups", groups) for groups in ("1K", "100K", "1M", "100M")]
    for shape in shapes + [("--dist", name) for name in ("zipf", "clustered", "sorted", "sequential")]:
        results = kernels(*shape)
        ours = results.pop("tuned")
        rival = min(results.values(), key=seconds)
        report(
            f"tuned over our next best, `{' '.join(shape)}`",
            ratio(passes(rival), passes(ours)),
            at_least=0.91,
            unit="×",
            detail=f"{rival['params']['kernel']}, {seconds(rival):.3f} s",
        )


def few_groups() -> None:
    for groups in ("1K", "100K", "1M"):
        on_shape(f"{groups} groups", "--groups", groups)


def all_distinct() -> None:
    on_shape("100M groups", "--groups", "100M")


def skewed() -> None:
    for distribution in ("zipf", "clustered"):
        on_shape(distribution, "--dist", distribution)


def ordered() -> None:
    for distribution in ("sorted", "sequential"):
        on_shape(distribution, "--dist", distribution)


def growth() -> None:
    shares = []

    def ns_per_row(rows: int) -> float:
        result = tuned("--rows", str(rows))
        shares.append(metric(result, "peak_bytes") / (8 * rows))
        return 1e9 * seconds(result) / rows

    times = interleave({"30M": lambda: ns_per_row(30_000_000), "300M": lambda: ns_per_row(300_000_000)}, rounds=5)
    detail = f"{statistics.median(times['30M']):.2f} to {statistics.median(times['300M']):.2f} ns"
    grown = 100 * (ratio(times["300M"], times["30M"]) - 1)
    report("tuned's time for a row grows, 30M to 300M rows", grown, at_most=30, unit="%", detail=detail)
    report("tuned's working memory over its input, at worst", max(shares), at_most=1.3, unit="×")


def strides() -> None:
    """Keys that defeat a weak hash: 1M groups of 4 rows, shifted."""
    times: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "keys.u64")
        for shift in (0, 1, 20, 32, 44):
            path.write_bytes(array.array("Q", range(0, 1_000_000 << shift, 1 << shift)).tobytes() * 4)
            for kernel, result in kernels("--input", str(path), "--repeat", "5").items():
                times.setdefault(kernel, []).append(seconds(result))
    spreads = {kernel: max(each) / min(each) for kernel, each in times.items()}
    detail = ", ".join(f"{kernel} {spread:.2f}×" for kernel, spread in spreads.items())
    report("slowest over fastest of keys i << 0, 1, 20, 32, 44", max(spreads.values()), at_most=2, unit="×", detail=detail)


def agreement() -> None:
    what = "groups that differ from DuckDB's, 10M zipf rows"
    if not has_duckdb(what):
        return
    shape = ("--rows", "10M", "--dist", "zipf")
    with duckdb_with_keys(*shape) as database, tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "groups.csv")
        kernels("--repeat", "1", "--dump", str(dump), *shape)
        ours = f"FROM read_csv({literal(dump)}, header = true, types = [UBIGINT, BIGINT])"
        theirs = "SELECT key, count(*) FROM keys GROUP BY key"
        rows = database.query(f"SELECT count(*) FROM (({ours} EXCEPT ALL {theirs}) UNION ALL ({theirs} EXCEPT ALL {ours}))")
    report(what, int(rows[0][0]), at_most=0)


PARTS = [
    against_each_other,
    against_duckdb,
    against_duckdb_on_two_threads,
    two_threads,
    few_groups,
    all_distinct,
    skewed,
    ordered,
    against_next_best,
    growth,
    strides,
    agreement,
]
