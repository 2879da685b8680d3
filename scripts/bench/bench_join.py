"""mb join beside DuckDB on the same tables, and streaming beside mb io."""

import json
import statistics
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from duckdb_shell import duckdb, literal
from pairs import BUILD, MB, interleave, mb, metric, output, ratio, report

SCALE = ["--scale", "10"]
# DuckDB gets the types that mb has: 64-bit keys, exact decimals and one-byte labels.
TYPES = {
    "o_orderkey": "UBIGINT",
    "l_orderkey": "UBIGINT",
    "l_extendedprice": "DECIMAL(15,2)",
}
LABELS = {
    "orders": ["o_orderpriority"],
    "lineitem": ["l_shipmode"],
    "customer": ["c_nation", "c_city"],
    "supplier": ["s_nation", "s_city"],
}
TPCH = """SELECT l_shipmode, o_orderpriority, sum(l_extendedprice) FROM lineitem, orders
    WHERE l_orderkey = o_orderkey AND o_orderdate > '1997-05-01' GROUP BY 1, 2"""
STAR = """SELECT c_city, s_city, d_year, sum(lo_revenue) FROM lineorder, customer, supplier, date
    WHERE lo_custkey = c_custkey AND lo_suppkey = s_suppkey AND lo_orderdate = d_datekey
    AND c_nation = 'UNITED STATES' AND s_nation = 'UNITED STATES' AND d_year BETWEEN 1992 AND 1997
    GROUP BY 1, 2, 3"""


def tuned(*arguments: str) -> dict[str, Any]:
    return mb("join", "--tuned", "--counters", "off", *arguments)[0]


def database(name: str, shape: Sequence[str]) -> Path:
    """A DuckDB file of the tables that mb emits. It stays in the build folder for the next run."""
    path = BUILD / f"bench-join-{name}.duckdb"
    if path.exists():
        return path
    with tempfile.TemporaryDirectory(dir=BUILD) as folder:
        tuned(*shape, "--repeat", "1", "--emit", folder)
        with duckdb() as db:
            db.query(f"ATTACH {literal(Path(folder) / 'new.duckdb')} AS new; USE new")
            for file in Path(folder).glob("*.csv"):
                with file.open() as lines:
                    columns = lines.readline().strip().split(",")
                types = ", ".join(f"{column}: '{TYPES[column]}'" for column in columns if column in TYPES)
                options = f", types={{{types}}}" if types else ""
                db.query(f"CREATE TABLE {file.stem} AS FROM read_csv({literal(file)}{options})")
        (Path(folder) / "new.duckdb").rename(path)
    return path


def against_duckdb(name: str, shape: Sequence[str], sql: str, targets: Mapping[int, float | None]) -> None:
    """One row for each number of threads, by total_time_s: DuckDB is told nothing beforehand either."""
    with duckdb() as db:
        db.query(f"ATTACH {literal(database(name, shape))} AS stored (READ_ONLY)")
        for (table,) in db.query("SELECT table_name FROM duckdb_tables() WHERE database_name = 'stored'"):
            for column in LABELS.get(table, []):
                db.query(f"CREATE TYPE {column}_t AS ENUM (SELECT DISTINCT {column} FROM stored.{table})")
            casts = ", ".join(f"{column}::{column}_t AS {column}" for column in LABELS.get(table, []))
            db.query(f"CREATE TABLE {table} AS SELECT * {f'REPLACE ({casts})' if casts else ''} FROM stored.{table}")
        db.query("DETACH stored")
        answer = sorted(db.query(sql))
        without_setup: list[float] = []
        for threads, target in targets.items():
            db.query(f"SET threads = {threads}")
            without_setup.clear()

            def ours(threads: int = threads) -> float:
                result = tuned(*shape, "--threads", str(threads), "--repeat", "1")
                if sorted(result["groups"]["rows"]) != answer:
                    raise RuntimeError("the groups differ from DuckDB's")
                without_setup.append(metric(result, "time_s"))
                return metric(result, "total_time_s")

            times = interleave({"mb": ours, "duckdb": lambda: db.timed(sql)[0]}, rounds=9 if target else 3)
            report(
                f"`join --tuned {' '.join(shape)} -m {threads}` against DuckDB",
                ratio(times["duckdb"], times["mb"]),
                at_least=target,
                unit="×",
                detail=f"{statistics.median(times['mb']):.3f} s against "
                f"{statistics.median(times['duckdb']):.3f} s; {statistics.median(without_setup):.3f} s without "
                f"set-up; the same {len(answer)} groups and sums",
            )


def tpch() -> None:
    against_duckdb("tpch", SCALE, TPCH, {1: 4, 2: 4})


def random_keys() -> None:
    against_duckdb("random", [*SCALE, "--keys", "random"], TPCH, {1: None})


def star() -> None:
    against_duckdb("star", [*SCALE, "--star"], STAR, {1: None})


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
        with tempfile.TemporaryDirectory() as folder:
            saved = Path(folder) / "stat.json"
            output([MB, "stat", "-q", "-o", str(saved), "--", MB, *join])
            return metric(json.loads(saved.read_text())["results"][0], "max_rss_bytes")

    small, large = peak("12M"), peak("120M")
    report(
        "peak memory of streaming, 120 M outer rows against 12 M",
        large / small,
        at_most=1.05,
        unit="×",
        detail=f"{large / 2**20:.0f} MiB against {small / 2**20:.0f} MiB resident",
    )


PARTS = [tpch, random_keys, star, kernels, streaming, streaming_memory]
