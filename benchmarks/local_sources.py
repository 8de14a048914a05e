"""Reading local sources, beside DuckDB's own readers on the same files.

    python -m benchmarks.local_sources [--rows 2000000] [--large-rows 100000000]

Times are processor seconds of this process, so they add up over cores.
"""

import argparse
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import duckdb

from onefold_common.warehouse.duckdb import DuckDBWarehouse

DAYS = 365
EVENTS = """
    SELECT range AS id, TIMESTAMP '2026-01-01' + to_seconds(range * 31536000 // {rows}) AS seen_at,
           'user' || hash(range) % 100000 || '@example.com' AS email,
           (hash(range, 1) % 50000) / 100 AS amount, 'page ' || range % 40 AS page
    FROM range({rows})"""


def seconds(work):
    start = time.process_time()
    result = work()
    return time.process_time() - start, result


def write(folder: Path, rows: int, large_rows: int) -> dict[str, tuple[Path, str]]:
    """Each kind of source, with the SQL by which DuckDB reads it alone."""
    db = duckdb.connect(folder / "events.duckdb")
    db.execute(
        f"SET enable_progress_bar = false; CREATE TABLE events AS {EVENTS.format(rows=rows)}"
    )
    sources = {}
    for suffix in ("parquet", "csv", "jsonl"):
        one, daily = folder / f"one {suffix}", folder / f"daily {suffix}"
        one.mkdir()
        (daily / "events").mkdir(parents=True)
        db.execute(f"COPY events TO '{one}/events.{suffix}'")
        for day in range(DAYS):
            between = f"id >= {day * rows // DAYS} AND id < {(day + 1) * rows // DAYS}"
            db.execute(f"COPY (FROM events WHERE {between}) TO '{daily}/events/{day}.{suffix}'")
        sources[f"1 {suffix} file"] = one, f"CREATE TEMP TABLE t AS FROM '{one}/*.{suffix}'"
        sources[f"{DAYS} {suffix} files"] = (
            daily,
            f"CREATE TEMP TABLE t AS FROM '{daily}/*/*.{suffix}'",
        )
    attach = f"ATTACH '{folder}/events.duckdb' AS s (READ_ONLY)"
    sources["DuckDB file"] = (
        folder / "events.duckdb",
        f"{attach}; CREATE TEMP TABLE t AS FROM s.events",
    )
    large = folder / "large"
    large.mkdir()
    db.execute(f"COPY ({EVENTS.format(rows=large_rows)}) TO '{large}/events.parquet'")
    db.close()
    return sources


def measure(path: Path, bare: str) -> list[float]:
    with closing(DuckDBWarehouse(path)) as warehouse:
        source = warehouse.source
        describing, table = seconds(lambda: source.describe("events"))
        loads = {part.name: number for number, part in enumerate(table.parts)}
        copying, _ = seconds(lambda: warehouse.store("copy", source.scan(table, loads)))
    with closing(DuckDBWarehouse(path)) as warehouse:
        unchanged, _ = seconds(lambda: warehouse.source.describe("events", table))
    with duckdb.connect(config={"preserve_insertion_order": False}) as db:
        db.execute("SET enable_progress_bar = false")
        alone, _ = seconds(partial(db.execute, bare))
    return [describing, copying, alone, sampling(path), unchanged]


def sampling(path: Path) -> float:
    with closing(DuckDBWarehouse(path)) as warehouse:
        table = warehouse.source.describe("events")
        return seconds(lambda: warehouse.store("some", warehouse.source.sample(table, 100_000)))[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--large-rows", type=int, default=100_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="onefold-bench-") as folder:
        sources = write(Path(folder), options.rows, options.large_rows)
        header = ("describe", "copy", "DuckDB alone", "sample", "nothing new")
        print(f"{f'{options.rows:,} rows':<20}", *(f"{name:>13}" for name in header))
        for name, (path, bare) in sources.items():
            print(f"{name:<20}", *(f"{value:>13.3f}" for value in measure(path, bare)))
        large = sampling(Path(folder, "large"))
        print(f"A sample of 100,000 from {options.large_rows:,} Parquet rows: {large:.2f} s")


if __name__ == "__main__":
    main()
