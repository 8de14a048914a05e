"""Whole commands on the shop in each local format, beside DuckDB's own copy of the same files.

python -m benchmarks.commands [--people 10000 100000]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb

from benchmarks.shops import ONEFOLD, shop, timed

FORMATS = ("parquet", "csv", "jsonl", "duckdb")
COPY = """
import duckdb, pathlib, sys
source, db = pathlib.Path(sys.argv[1]), duckdb.connect(sys.argv[2])
if source.is_file():
    db.execute(f"ATTACH '{source}' AS s (READ_ONLY); COPY FROM DATABASE s TO bare")
for file in source.glob("*"):
    db.execute(f"CREATE TABLE {file.stem} AS FROM '{file}'")
"""


def saved_as(suffix: str, tables: Path, folder: Path) -> Path:
    source = folder / f"source.{suffix}"
    with duckdb.connect(source if suffix == "duckdb" else ":memory:") as db:
        db.execute("SET enable_progress_bar = false")
        for table in tables.iterdir():
            db.execute(f"CREATE TABLE {table.stem} AS FROM '{table}'")
            if suffix != "duckdb":
                source.mkdir(exist_ok=True)
                db.execute(f"COPY {table.stem} TO '{source}/{table.stem}.{suffix}'")
    return source


def measure(made: Path, suffix: str, folder: Path) -> dict[str, float]:
    source, target = saved_as(suffix, made / "tables", folder), folder / "target.duckdb"
    crm = made / "tables/crm_contacts.parquet"
    ((code,),) = duckdb.sql(f"SELECT max(customer_code) FROM '{crm}'").fetchall()
    person = f"customer_code={code}"
    reconcile = (ONEFOLD, "reconcile", source, "--out")
    commands = {
        "DuckDB's copy": (sys.executable, "-c", COPY, source, folder / "bare.duckdb"),
        "analyze": (ONEFOLD, "analyze", source),
        "no --config": (*reconcile, folder / "drafted.duckdb"),
        "--config": (*reconcile, target, "--config", made / "config.json"),
        "nothing new": (*reconcile, target),
        "explain": (ONEFOLD, "explain", target, person),
        "set-aside": (ONEFOLD, "set-aside", target),
        "block": (ONEFOLD, "block", target, person),
        "trust": (ONEFOLD, "trust", target, person),
        "erase": (ONEFOLD, "erase", target, person),
    }
    return {name: timed(*command).seconds for name, command in commands.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--people", type=int, nargs="+", default=[10_000, 100_000])
    for people in parser.parse_args().people:
        columns = []
        for suffix in FORMATS:
            with tempfile.TemporaryDirectory(prefix="onefold-bench-") as folder:
                columns.append(measure(shop(people), suffix, Path(folder)))
        print(f"{f'{people:,} people':<16}", *(f"{suffix:>8}" for suffix in FORMATS))
        for name in columns[0]:
            print(f"{name:<16}", *(f"{column[name]:>8.2f}" for column in columns))


if __name__ == "__main__":
    main()
