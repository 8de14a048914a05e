"""`onefold analyze`, as a whole command: the shop beside a bare copy of it, and a wide dataset.

python -m benchmarks.analysis [--people 1000000] [--rows 10000 100000]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.shops import ONEFOLD, Timing, shop, timed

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
    duckdb.execute("SET enable_progress_bar = false")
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


def analyze(source: Path) -> Timing:
    return timed(ONEFOLD, "analyze", source, "--json")


def report(name: str, timing: Timing, note: str = "") -> None:
    print(f"{name:28}{timing.seconds:8.1f}{timing.peak_bytes / 2**20:7.0f}  {note}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, default=1_000_000)
    parser.add_argument(
        "--rows", type=int, nargs="*", default=[10_000, 100_000], help="of each wide table"
    )
    options = parser.parse_args()
    tables = shop(options.people) / "tables"
    print(f"{'':28}{'seconds':>8}{'MiB':>7}")
    with tempfile.TemporaryDirectory() as folder:
        copied = timed(sys.executable, "-c", COPY, tables, Path(folder, "copy.duckdb"))
    analysed = analyze(tables)
    report("shop: bare copy", copied)
    report("shop: analyze", analysed, f"{copied.seconds / analysed.seconds:.1f}x the copy's speed")
    for rows in options.rows:
        with tempfile.TemporaryDirectory() as folder:
            write_wide(Path(folder, "wide"), rows)
            report(f"{TABLES} x {COLUMNS} x {rows:,} rows", analyze(Path(folder, "wide")))


if __name__ == "__main__":
    main()
