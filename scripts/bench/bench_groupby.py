"""The GROUP BY kernels against each other, and against the faster of DuckDB and ClickHouse.

All comparisons with a peer are on one thread and by total_time_s, because the peers' clocks hold their
page faults too. MB_BENCH_SCALE=0.01 makes every table that much smaller, for a trial run.
"""

import array
import contextlib
import os
import random
import shutil
import statistics
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import u64_parquet
from clickhouse_shell import ClickHouse, clickhouse, has_clickhouse
from duckdb_shell import DuckDB, duckdb, literal
from pairs import interleave, mb, metric, ratio, report

SCALE = float(os.environ.get("MB_BENCH_SCALE", "1"))
DEFAULT_ROWS = 99_997_497
PAIRS = 3
# A trial that takes longer than this counts as the first pair, since its cold start matters little.
WARM_SECONDS = 1
# A trial that takes longer than this is the only pair.
SLOW_SECONDS = 15
# A peer that was this much slower than the other on the small table is not tried on the large one.
CLEAR_LEAD = 1.3

Result = dict[str, Any]
Peers = dict[str, DuckDB | ClickHouse]


class Column(NamedTuple):
    duckdb_type: str
    clickhouse_type: str
    size: int  # of a value in mb's memory, with the offset of a text


INTEGER = Column("INTEGER", "Int32", 4)
COLUMNS = {"id1": Column("VARCHAR", "String", 13), "id2": Column("VARCHAR", "String", 13)}
COLUMNS |= {"id3": Column("VARCHAR", "String", 20)}
COLUMNS |= {name: INTEGER for name in ("id4", "id5", "id6", "v1", "v2")}
COLUMNS |= {"v3": Column("DOUBLE", "Float64", 8)}
QUERIES = ["q1", "q2", "q3", "q4", "q5", "q7", "q10"]


def rows(count: int) -> tuple[str, str]:
    return "--rows", str(round(count * SCALE))


def kernels(*arguments: str) -> dict[str, Result]:
    """Without counters there is no second run to estimate stalls from."""
    return {result["params"]["kernel"]: result for result in mb("groupby", "--counters", "off", *arguments)}


def tuned(*arguments: str, repeat: int = 1) -> Result:
    return kernels("--tuned", "--repeat", str(repeat), *arguments)["tuned"]


def total(result: Result) -> float:
    return metric(result, "total_time_s")


def passes(result: Result) -> list[float]:
    return [float(seconds) for seconds in result["metrics"]["time_s"]["samples"]]


def read_bandwidth(threads: int) -> float:
    return metric(mb("mem", "--seq", "--threads", str(threads), "-t", "0.3")[0], "bytes_per_s")


def query_of(result: Result) -> tuple[list[str], list[str]]:
    """Its keys and its aggregates."""
    return result["params"].get("by", "key").split(","), result["params"].get("agg", "count(*)").split(",")


def memory_share(result: Result) -> float:
    """The peak working memory over the input and the answer together."""
    keys, aggregates = query_of(result)
    sizes = {"key": 8, "*": 0} | {name: column.size for name, column in COLUMNS.items()}
    read = {*keys, *(aggregate.rstrip(")").partition("(")[2] for aggregate in aggregates)}
    row_bytes = sum(sizes[name] for name in read)
    group_bytes = sum(sizes[name] for name in keys) + 8 * len(aggregates)
    check = result["check"]
    return metric(result, "peak_bytes") / float(check["rows"] * row_bytes + check["groups"] * group_bytes)


def has_peers(what: str) -> bool:
    if shutil.which("duckdb") and has_clickhouse():
        return True
    print(f"| {what} | not run | | | needs the programs duckdb, node and npm |")
    return False


@contextlib.contextmanager
def peers_with(duckdb_source: str, clickhouse_source: str) -> Iterator[Peers]:
    """Both peers on one thread, each with a table t in memory that it has read from that source."""
    with duckdb() as duck, clickhouse() as click:
        duck.query(f"CREATE TABLE t AS FROM {duckdb_source}; SET threads = 1")
        click.query(f"CREATE TABLE t ENGINE = Memory AS SELECT * FROM {clickhouse_source}")
        click.query("SET max_threads = 1, max_bytes_ratio_before_external_group_by = 0")
        yield {"DuckDB": duck, "ClickHouse": click}


@contextlib.contextmanager
def peers_with_keys(*shape: str) -> Iterator[Peers]:
    with tempfile.TemporaryDirectory() as folder:
        raw, wrapped = Path(folder, "keys.u64"), Path(folder, "keys.parquet")
        tuned("--no-total", "--emit", str(raw), *shape)
        u64_parquet.convert(raw, wrapped)
        with peers_with(f"read_parquet({literal(wrapped)})", f"file({literal(raw)}, RowBinary, 'key UInt64')") as peers:
            raw.unlink()
            wrapped.unlink()
            yield peers


@contextlib.contextmanager
def peers_with_table(*shape: str) -> Iterator[Peers]:
    """The table of db-benchmark. A column is the same whichever query has it generated."""
    counts = ",".join(f"count({name})" for name in COLUMNS)
    duckdb_types = ", ".join(f"{name}: '{column.duckdb_type}'" for name, column in COLUMNS.items())
    clickhouse_types = ", ".join(f"{name} {column.clickhouse_type}" for name, column in COLUMNS.items())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        tuned("--no-total", "--by", "id1", "--agg", counts, "--emit", str(path), *shape)
        with peers_with(
            f"read_csv({literal(path)}, header = true, auto_detect = false, columns = {{{duckdb_types}}})",
            f"file({literal(path)}, CSVWithNames, '{clickhouse_types}')",
        ) as peers:
            path.unlink()
            yield peers


def peer_seconds(peer: DuckDB | ClickHouse, result: Result) -> float:
    """The peer keeps only the largest of each aggregate, where our kernels write every group out."""
    keys, aggregates = query_of(result)
    named = ", ".join(f"{aggregate} AS a{i}" for i, aggregate in enumerate(aggregates))
    largest = ", ".join(f"max(a{i})" for i in range(len(aggregates)))
    seconds, answer = peer.timed(f"SELECT count(*), {largest} FROM (SELECT {named} FROM t GROUP BY {', '.join(keys)})")
    if int(answer[0][0]) != result["check"]["groups"]:
        raise RuntimeError(f"{result['name']}: the peer found {answer[0][0]} groups, and tuned {result['check']}")
    return seconds


class Comparison(NamedTuple):
    speedup: float
    results: list[Result]
    rivals: list[str]  # the peers that were not clearly beaten by the other


def compare(what: str, peers: Peers, arguments: Sequence[str], at_least: float) -> Comparison:
    """One trial of each peer finds the faster, which is then paired with tuned."""
    results: list[Result] = []

    def ours() -> float:
        results.append(tuned(*arguments, repeat=1 if "q10" in arguments else 3))
        return total(results[-1])

    times = {"ours": [ours()]}
    trials = {name: peer_seconds(peer, results[0]) for name, peer in peers.items()}
    faster = min(trials, key=lambda name: trials[name])
    times["theirs"] = [trials[faster]]
    if trials[faster] < SLOW_SECONDS:
        kept = int(trials[faster] > WARM_SECONDS)
        sides = {"ours": ours, "theirs": lambda: peer_seconds(peers[faster], results[0])}
        times = {side: times[side][:kept] + later for side, later in interleave(sides, PAIRS - kept).items()}
    detail = f"{statistics.median(times['ours']):.3g} s against {faster}'s {statistics.median(times['theirs']):.3g} s"
    detail += " in one pair" if len(times["ours"]) == 1 else ""
    detail += "".join(f"; {name} {seconds:.3g} s" for name, seconds in trials.items() if name != faster)
    speedup = ratio(times["theirs"], times["ours"])
    report(f"tuned over the faster peer, {what}", speedup, at_least=at_least, unit="×", detail=detail)
    return Comparison(speedup, results, [name for name in trials if trials[name] < CLEAR_LEAD * trials[faster]])


def default_query() -> None:
    if not has_peers("the default query"):
        return
    with peers_with_keys(*rows(DEFAULT_ROWS)) as peers:
        results = compare("default query", peers, rows(DEFAULT_ROWS), at_least=10).results
    # The keys are read, written to partitions and read again; then the groups are written.
    moved = 3 * 8 * results[0]["check"]["rows"] + 16 * results[0]["check"]["groups"]
    bandwidth = statistics.median(read_bandwidth(1) for _ in range(3))
    seconds = statistics.median(metric(result, "time_s") for result in results)
    detail = f"{seconds:.3g} s for {moved / 1e9:.2g} GB; one core reads {bandwidth / 1e9:.3g} GB/s"
    what = "default query's `time_s` over the time to move its bytes"
    report(what, seconds * bandwidth / moved, at_most=3, unit="×", detail=detail)
    report("default query's working memory over input and answer", memory_share(results[0]), at_most=1.5, unit="×")


def few_groups() -> None:
    shape = (*rows(DEFAULT_ROWS), "--groups", "1K")
    if has_peers("1K groups"):
        with peers_with_keys(*shape) as peers:
            compare("default query with 1K groups", peers, shape, at_least=1)


def seven_queries() -> None:
    if not has_peers("the queries of db-benchmark"):
        return
    earlier: dict[str, Comparison] = {}
    shares = {}
    for millions in (10, 30):
        shape = rows(millions * 1_000_000)
        with peers_with_table(*shape) as peers:
            for query in QUERIES:
                rivals = {name: peers[name] for name in earlier[query].rivals} if query in earlier else peers
                earlier[query] = compare(f"{query}, {millions}M rows", rivals, ("--query", query, *shape), at_least=1.5)
                shares[f"{query}, {millions}M rows"] = memory_share(earlier[query].results[0])
        mean = statistics.geometric_mean(comparison.speedup for comparison in earlier.values())
        report(f"geometric mean of the seven queries, {millions}M rows", mean, at_least=4, unit="×")
    worst = max(shares, key=lambda name: shares[name])
    report("their working memory over input and answer, at worst", shares[worst], at_most=1.5, unit="×", detail=worst)


def two_threads() -> None:
    def side(threads: int, shape: Sequence[str]) -> Callable[[], float]:
        return lambda: total(tuned("--threads", str(threads), *shape))

    shapes: dict[str, Sequence[str]] = {"default query": rows(DEFAULT_ROWS)}
    shapes |= {f"{query}, 10M rows": ("--query", query, *rows(10_000_000)) for query in ("q1", "q3", "q5")}
    sides = {f"{name} {threads}": side(threads, shape) for name, shape in shapes.items() for threads in (1, 2)}
    figures = interleave(sides | {"read 1": lambda: read_bandwidth(1), "read 2": lambda: read_bandwidth(2)}, rounds=3)
    read = ratio(figures["read 2"], figures["read 1"])
    for name in shapes:
        gain = ratio(figures[f"{name} 1"], figures[f"{name} 2"])
        what = f"gain from two threads, of read bandwidth's: {name}"
        report(what, 100 * gain / read, at_least=85, unit="%", detail=f"{gain:.2f}× against {read:.2f}×")


def growth() -> None:
    for name in ("default query", "q1", "q3", "q5"):
        query = ("--query", name) if name in QUERIES else ()
        results = [tuned(*query, *rows(count), repeat=3) for count in (10_000_000, 100_000_000)]
        small, large = (1e9 * total(result) / result["check"]["rows"] for result in results)
        what = f"time for a row grows, 10M to 100M rows: {name}"
        report(what, 100 * (large / small - 1), at_most=30, unit="%", detail=f"{small:.2f} to {large:.2f} ns")


def report_cost(what: str, plain: dict[str, Result], hard: Sequence[dict[str, Result]]) -> None:
    costs = {kernel: max(total(each[kernel]) for each in hard) / total(result) for kernel, result in plain.items()}
    detail = ", ".join(f"{kernel} {cost:.2f}×" for kernel, cost in costs.items())
    report(what, max(costs.values()), at_most=2, unit="×", detail=detail)


def hard_keys() -> None:
    """Each against random keys of the same type, length and number."""
    rng = random.Random(1)
    groups = round(250_000 * SCALE)
    order = rng.sample(range(groups), groups) * 4
    scattered = [rng.getrandbits(63) for _ in range(groups)]
    with tempfile.TemporaryDirectory() as folder:

        def on_keys(key: Callable[[int], int]) -> dict[str, Result]:
            Path(folder, "keys.u64").write_bytes(array.array("Q", map(key, order)).tobytes())
            return kernels("--input", f"{folder}/keys.u64")

        def on_column(key: Callable[[int], object]) -> dict[str, Result]:
            Path(folder, "keys.csv").write_text("key\n" + "".join(f"{key(group)}\n" for group in order))
            return kernels("--input", f"{folder}/keys.csv", "--by", "key")

        def shifted(bits: int) -> Callable[[int], int]:
            return lambda group: group << bits

        for name, run in (("default query", on_keys), ("`--by`", on_column)):
            hard = [run(shifted(bits)) for bits in (20, 32, 44)]
            report_cost(f"cost of the keys i << 20, 32, 44: {name}", run(scattered.__getitem__), hard)
        plain = on_column(lambda group: f"k{scattered[group]:016x}" + "-" * 80)
        prefixed = on_column(lambda group: "-" * 80 + f"k{group:016x}")
        report_cost("cost of texts that share their first 80 bytes", plain, [prefixed])
    for name in ("default query", "q3"):
        shape = (*(("--query", name) if name in QUERIES else ()), *rows(3_000_000))
        report_cost(f"cost of zipf:1.2 keys: {name}", kernels(*shape), [kernels(*shape, "--dist", "zipf:1.2")])


def against_each_other() -> None:
    """By time_s. The kernels take turns on the same keys in one process."""
    results = {r["params"]["kernel"]: r for r in mb("groupby", "--no-total", *rows(DEFAULT_ROWS))}
    for slow, fast, target in (("naive", "prefetch", None), ("naive", "radix", 3), ("radix", "tuned", 1.5)):
        report(
            f"{fast} over {slow}, default query",
            ratio(passes(results[slow]), passes(results[fast])),
            at_least=target,
            unit="×",
            detail=f"{metric(results[fast], 'time_s'):.2f} s against {metric(results[slow], 'time_s'):.2f} s",
        )
    if "memory_stall_share" in results["naive"]["metrics"]:
        naive, radix = (metric(results[name], "memory_stall_share") for name in ("naive", "radix"))
        detail = f"{naive:.0f}% against {radix:.0f}%"
        report("estimated stall share, naive less radix", naive - radix, at_least=20, unit=" points", detail=detail)


PARTS = [default_query, seven_queries, few_groups, two_threads, growth, hard_keys, against_each_other]
