"""A ClickHouse process that stays alive, so that its tables are loaded before anything is timed.

It runs inside node through chdb, its makers' npm package, which is installed on first use.
"""

import contextlib
import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from pairs import output

PACKAGE = "chdb@3.4.0"
FOLDER = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "mb-bench", PACKAGE)


class ClickHouse:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        assert process.stdin and process.stdout
        self.questions, self.answers = process.stdin, process.stdout

    def query(self, sql: str) -> list[list[str]]:
        """The rows of the answer."""
        print(json.dumps(sql), file=self.questions, flush=True)
        if not (line := self.answers.readline()):
            raise RuntimeError(f"ClickHouse failed on: {sql}")
        return [row.split("\t") for row in json.loads(line).splitlines()]

    def timed(self, sql: str) -> tuple[float, list[list[str]]]:
        """The seconds that the query took, and its rows."""
        start = time.perf_counter()
        rows = self.query(sql)
        return time.perf_counter() - start, rows


def has_clickhouse() -> bool:
    """Whether it can be installed and run."""
    return bool(shutil.which("node") and shutil.which("npm"))


@contextlib.contextmanager
def clickhouse() -> Iterator[ClickHouse]:
    modules = FOLDER / "node_modules"
    if not (modules / "chdb").is_dir():
        output(["npm", "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", str(FOLDER), PACKAGE])
    command = ["node", str(Path(__file__).with_suffix(".js"))]
    environment = {**os.environ, "NODE_PATH": str(modules)}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment) as process:
        yield ClickHouse(process)
