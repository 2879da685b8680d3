"""mb join beside DuckDB and ClickHouse on the same tables, and streaming beside mb io."""

import contextlib
import functools
import statistics
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

from bench_groupby import has_peers, read_bandwidth
from clickhouse_shell import ClickHouse, clickhouse
from duckdb_shell import DuckDB, duckdb, literal
from pairs import BUILD, MB, interleave, mb, metric, ratio, report, stat

SCALE = ["--scale", "10"]
SHAPES = {"tpch": SCALE, "random": [*SCALE, "--keys", "random"], "star": [*SCALE, "--star"]}
# Both peers get the types that mb has: 64-bit keys, exact decimals, and labels as enums.
LABELS = {"o_orderpriority", "l_shipmode", "c_nation", "c_city", "s_nation", "s_city"}
TYPES = {
    "l_extendedprice": "Decimal(15,2)",
    "lo_revenue": "Int64",
    "o_orderdate": "Date",
    "d_year": "Int32",
    **dict.fromkeys(LABELS, "String"),
}
KEY_TYPE = "UInt64"
LINEITEM_ROW_BYTES = 17  # a row of the star has more
# ClickHouse joins in the order written, which is mb's. The plans that it picks itself take 1.7 times as
# long on TPC-H's shape, and 20 times on the star.
AS_WRITTEN = "SET query_plan_optimize_join_order_limit = 0, query_plan_join_swap_table = false"
TPCH = """SELECT l_shipmode, o_orderpriority, sum(l_extendedprice) FROM lineitem
    JOIN orders ON l_orderkey = o_orderkey WHERE o_orderdate > '1997-05-01' GROUP BY 1, 2"""
STAR = """SELECT c_city, s_city, d_year, sum(lo_revenue) FROM lineorder
    JOIN supplier ON lo_suppkey = s_suppkey JOIN customer ON lo_custkey = c_custkey
    JOIN date ON lo_orderdate = d_datekey
    WHERE c_nation = 'UNITED STATES' AND s_nation = 'UNITED STATES' AND d_year BETWEEN 1992 AND 1997
    GROUP BY 1, 2, 3"""


def tuned(*arguments: str) -> dict[str, Any]:
    return mb("join", "--tuned", "--counters", "off", *arguments)[0]


def parquet_files(name: str, engine: ClickHouse) -> list[Path]:
    """The tables that mb emits. They stay in the build folder for the next run."""
    kept = BUILD / f"bench-join-{name}"
    if not kept.exists():
        with tempfile.TemporaryDirectory(dir=BUILD) as folder:
            tuned(*SHAPES[name], "--threads", "2", "--repeat", "1", "--no-total", "--emit", folder)
            converted = Path(folder) / "parquet"
            converted.mkdir()
            for file in Path(folder).glob("*.csv"):
                with file.open() as lines:
                    columns = lines.readline().strip().split(",")
                types = ", ".join(f"{column} {TYPES.get(column, KEY_TYPE)}" for column in columns)
                engine.query(
                    f"INSERT INTO FUNCTION file({literal(converted / f'{file.stem}.parquet')}) "
                    f"SELECT * FROM file({literal(file)}, CSVWithNames, '{types}') "
                    "SETTINGS output_format_parquet_compression_method = 'lz4', "
                    "output_format_parquet_write_bloom_filter = 0"
                )
            converted.rename(kept)
    return sorted(kept.glob("*.parquet"))


def load(file: Path, duck: DuckDB, click: ClickHouse) -> None:
    """Puts one table in the memory of both engines."""
    duck_columns, click_columns = [], []
    for (column,) in duck.query(f"SELECT column_name FROM (DESCRIBE FROM {literal(file)})"):
        if column in LABELS:
            labels = [label for (label,) in duck.query(f"SELECT DISTINCT {column} FROM {literal(file)} ORDER BY 1")]
            duck_type = ", ".join(f"'{label}'" for label in labels)
            click_type = ", ".join(f"'{label}' = {code}" for code, label in enumerate(labels, start=-128))
            duck_columns.append(f"{column}::ENUM({duck_type}) AS {column}")
            click_columns.append(f"{column} Enum8({click_type})")
        else:
            duck_columns.append(column)
            click_columns.append(f"{column} {TYPES.get(column, KEY_TYPE)}")
    duck.query(f"CREATE TABLE {file.stem} AS SELECT {', '.join(duck_columns)} FROM {literal(file)}")
    click.query(f"CREATE TABLE {file.stem} ({', '.join(click_columns)}) ENGINE = Memory")
    click.query(f"INSERT INTO {file.stem} SELECT * FROM file({literal(file)})")


@contextlib.contextmanager
def loaded_peers(name: str) -> Iterator[tuple[DuckDB, ClickHouse]]:
    with duckdb() as duck, clickhouse() as click:
        for file in parquet_files(name, click):
            load(file, duck, click)
        click.query(AS_WRITTEN)
        yield duck, click


def groups_of(rows: Sequence[Sequence[str]]) -> dict[tuple[str, ...], Decimal]:
    """ClickHouse drops the trailing zeros of a decimal, so sums are compared as numbers."""
    return {tuple(row[:-1]): Decimal(row[-1]) for row in rows}


def compare(peers: Mapping[str, DuckDB | ClickHouse], options: Sequence[str], sql: str, target: float | None) -> None:
    """By total_time_s, since the peers are told nothing beforehand either. Every answer is compared."""
    answers, without_setup = [], []

    def ours() -> float:
        result = tuned(*options)
        answers.append(groups_of(result["groups"]["rows"]))
        without_setup.append(metric(result, "time_s"))
        return metric(result, "total_time_s")

    def theirs(name: str) -> float:
        seconds, rows = peers[name].timed(sql)
        answers.append(groups_of(rows))
        return seconds

    sides = {"mb": ours, **{name: functools.partial(theirs, name) for name in peers}}
    times = interleave(sides, rounds=5 if target else 3)
    if any(answer != answers[0] for answer in answers):
        raise RuntimeError(f"the answers of {', '.join(sides)} differ")
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    faster = min(peers, key=lambda name: medians[name])
    report(
        f"`join --tuned {' '.join(options)}` against the faster peer, {faster}",
        ratio(times[faster], times["mb"]),
        at_least=target,
        unit="×",
        detail=", ".join(f"{name} {seconds:.3f} s" for name, seconds in medians.items())
        + f"; `time_s` {statistics.median(without_setup):.3f} s; the same {len(answers[0])} groups and sums",
    )


def against_peers(name: str, sql: str, targets: Mapping[int, float | None]) -> None:
    """One row for each number of threads."""
    if not has_peers(f"`join --tuned {' '.join(SHAPES[name])}`"):
        return
    with loaded_peers(name) as (duck, click):
        for threads, target in targets.items():
            duck.query(f"SET threads = {threads}")
            click.query(f"SET max_threads = {threads}")
            compare({"DuckDB": duck, "ClickHouse": click}, [*SHAPES[name], "-m", str(threads)], sql, target)


def tpch() -> None:
    against_peers("tpch", TPCH, {1: 10, 2: None})


def random_keys() -> None:
    against_peers("random", TPCH, {1: 6})


def star() -> None:
    against_peers("star", STAR, {1: 3})


def two_threads_and_memory() -> None:
    results: dict[str, dict[str, Any]] = {}

    def ours(name: str, threads: int) -> float:
        results[f"{name} {threads}"] = tuned(*SHAPES[name], "-m", str(threads))
        return metric(results[f"{name} {threads}"], "total_time_s")

    sides = {f"{name} {threads}": functools.partial(ours, name, threads) for name in SHAPES for threads in (1, 2)}
    figures = interleave(sides | {f"read {n}": functools.partial(read_bandwidth, n) for n in (1, 2)}, rounds=3)
    read = ratio(figures["read 2"], figures["read 1"])
    for name, shape in SHAPES.items():
        gain = ratio(figures[f"{name} 1"], figures[f"{name} 2"])
        what = f"gain from two threads, of read bandwidth's: `{' '.join(shape)}`"
        report(what, 100 * gain / read, at_least=85, unit="%", detail=f"{gain:.2f}× against {read:.2f}×")
    largest = max(results.values(), key=lambda result: metric(result, "peak_bytes"))
    peak, outer = metric(largest, "peak_bytes"), largest["params"]["rows"] * LINEITEM_ROW_BYTES
    detail = f"{peak / 2**20:.0f} MiB for `{largest['name']}`"
    report("working memory over the outer table alone, at worst", peak / outer, at_most=1.5, unit="×", detail=detail)


def kernels() -> None:
    naive, *others = mb("join", *SCALE, "--counters", "off", "--no-total")
    for result in others:
        report(
            f"`join --{result['params']['kernel']}` against `--naive`",
            metric(result, "speedup"),
            unit="×",
            detail=f"{metric(result, 'time_s'):.3f} s against {metric(naive, 'time_s'):.3f} s",
        )


def streaming() -> None:
    """On the storage under the build folder."""
    runs: dict[str, list[dict[str, Any]]] = {"pinned": [], "rebuild": []}

    def stream(way: str) -> float:
        runs[way].append(tuned(*SCALE, "--stream", str(BUILD), "--inner", way, "--repeat", "3"))
        return metric(runs[way][-1], "bytes_per_s")

    def storage() -> float:
        settings = ["--seq", "--direct", "--blocksize", "1M", "--depth", "32", "--size", "1200M", "-t", "1"]
        return metric(mb("io", str(BUILD), *settings)[0], "bytes_per_s")

    sides = {"pinned": lambda: stream("pinned"), "rebuild": lambda: stream("rebuild"), "io": storage}
    rates = interleave(sides, rounds=3)
    in_memory = metric(runs["pinned"][0], "bytes_read") / metric(tuned(*SCALE), "time_s")
    report(
        "streaming against the slower of `mb io` and the join in memory",
        100 * ratio(rates["pinned"], [min(rate, in_memory) for rate in rates["io"]]),
        at_least=85,
        unit="%",
        detail=f"{statistics.median(rates['pinned']) / 1e9:.2f} GB/s; `mb io` "
        f"{statistics.median(rates['io']) / 1e9:.2f} GB/s, in memory {in_memory / 1e9:.2f} GB/s",
    )
    idle = {way: [metric(result, "storage_idle_s") for result in results] for way, results in runs.items()}
    report(
        "storage's idle time, pinned against rebuild",
        ratio(idle["pinned"], idle["rebuild"]),
        at_most=0.5,
        unit="×",
        detail=", ".join(f"{way} {statistics.median(times) * 1e3:.1f} ms" for way, times in idle.items()),
    )


def streaming_memory() -> None:
    def peak(rows: str) -> float:
        join = ["join", "--tuned", "--scale", "1", "--rows", rows, "--stream", str(BUILD), "--repeat", "1"]
        return metric(stat([MB, *join]), "max_rss_bytes")

    small, large = peak("12M"), peak("120M")
    report(
        "peak memory of streaming, 120 M outer rows against 12 M",
        large / small,
        at_most=1.05,
        unit="×",
        detail=f"{large / 2**20:.0f} MiB against {small / 2**20:.0f} MiB resident",
    )


PARTS = [tpch, random_keys, star, two_threads_and_memory, kernels, streaming, streaming_memory]
