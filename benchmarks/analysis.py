"""`onefold analyze`, as a whole command: the shop beside a bare copy of it, and a wide dataset.

python -m benchmarks.analysis [--people 1000000] [--shop DIR] [--rows 10000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import duckdb

TABLES, COLUMNS = 200, 50
COPY = """
import sys, duckdb, pathlib
target = duckdb.connect(sys.argv[2])
for file in pathlib.Path(sys.argv[1]).iterdir():
    target.execute(f"CREATE TABLE {file.stem} AS FROM '{file}'")
target.close()
"""
# Small numbers under names that say nothing are the worst case: they all overlap each other.
FILLERS = (
    "1 + HASH(i, {n}) % (20 + {n})",
    "1 + HASH(i, {n}) % {rows}",
    "'K{n}-' || HASH(i, {n}) % 5000",
    "HASH(i, {n}) % 100000 / 100",
    "['new', 'open', 'closed'][1 + (HASH(i, {n}) % 3)::INT]",
    "TIMESTAMP '2026-01-01' + TO_SECONDS((HASH(i, {n}) % 30000000)::INT)",
    "HASH(i, {n}) % 2 = 0",
    "'some words about ' || HASH(i, {n}) % 900",
    "MD5((i + {n} * {rows})::VARCHAR)",
)


def write_wide(folder: Path, rows: int) -> None:
    """A table of customers, and tables of which every other one refers to it."""
    folder.mkdir()
    for table in range(TABLES):
        customer = "i" if table == 0 else f"HASH(i, {table}) % {rows}"
        columns = ["i + 1 AS id"]
        if table % 2 == 0:
            columns.append(f"'C' || (100000 + 7 * ({customer})) AS ref")
        if table % 10 == 0:
            columns.append(f"'p' || {customer} || '@mail.example' AS contact")
        for n in range(len(columns), COLUMNS):
            filler = FILLERS[n % len(FILLERS)].format(n=table * COLUMNS + n, rows=rows)
            columns.append(f"{filler} AS f{n}")
        name = f"t{table}" if table else "customers"
        select = f"SELECT {', '.join(columns)} FROM range({rows}) AS t(i)"
        duckdb.sql(select).write_parquet(str(folder / f"{name}.parquet"))


def run(*arguments: str | Path) -> tuple[float, float, bytes]:
    """Seconds, peak memory in MiB, and what the command printed."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - started, usage.ru_maxrss * unit / 2**20, printed


def analyze(source: Path) -> tuple[float, float, str]:
    seconds, memory, printed = run("-m", "onefold", "analyze", source, "--json")
    tables = json.loads(printed)["tables"]
    used = sum(table["type"] != "unused" for table in tables)
    return seconds, memory, f"{used} of {len(tables)} tables used"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument("--shop", type=Path, help="one that make_shop.py has already written")
    parser.add_argument("--rows", type=int, default=10_000, help="of each wide table")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        shop = options.shop or folder / "shop"
        if not options.shop:
            run("-m", "benchmarks.shop.make_shop", shop, "--people", str(options.people))
        write_wide(folder / "wide", options.rows)
        copied, analysed = (
            run("-c", COPY, shop / "tables", folder / "copy.duckdb"),
            analyze(shop / "tables"),
        )
        results = {
            "shop: bare copy": (*copied[:2], ""),
            "shop: analyze": (*analysed[:2], f"{copied[0] / analysed[0]:.1f}x the copy's speed"),
            f"{TABLES} x {COLUMNS} x {options.rows:,} rows": analyze(folder / "wide"),
        }
    print(f"{'':28}{'seconds':>8}{'MiB':>7}")
    for name, (seconds, memory, note) in results.items():
        print(f"{name:28}{seconds:8.1f}{memory:7.0f}  {note}")


if __name__ == "__main__":
    main()
