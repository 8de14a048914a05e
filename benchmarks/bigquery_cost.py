"""Statements in sequence, and the bytes that BigQuery would bill, for a rebuild and for a night.

Runs on the emulator. The bytes are computed from the columns and partitions that each statement
reads, at BigQuery's logical sizes; nothing here has been billed by Google.

    python -m benchmarks.bigquery_cost [--people 2000] [--steps]
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import duckdb

from onefold_common.contracts.configuration import Configuration
from onefold_identity_resolution.engine.run import reconcile
from tests.support.bigquery.emulator import Emulator
from tests.support.bigquery.fixtures import stood_in
from tests.support.bigquery.sequence import measured

MAKE_SHOP = Path(__file__).parent / "shop" / "make_shop.py"
EVENTS = {"ga4_events": "make_timestamp(event_timestamp)", "orders": "ordered_at"}
PARTITIONED = {
    "ga4_events": {"timePartitioning": {"type": "DAY"}},
    "orders": {"timePartitioning": {"type": "DAY", "field": "ordered_at"}},
}
LAST_DAY = "2026-12-31"
DOLLARS_PER_TIB = 6.25
SCALES = (10**8, 10**10)


def make_shop(folder, people, until):
    command = [sys.executable, MAKE_SHOP, folder, "--people", str(people), "--until", until]
    subprocess.run(command, check=True, capture_output=True)
    return folder


def load(project, shop, since):
    """User tables are snapshots. Events are added, each to its day's partition."""
    for file in sorted((shop / "tables").glob("*.parquet")):
        name = file.stem
        if name not in EVENTS:
            project.client.delete_table(project.id(name), not_found_ok=True)
            project.load(name, file)
            continue
        empty = shop / "empty.parquet"
        duckdb.sql(f"FROM '{file}' LIMIT 0").write_parquet(str(empty))
        project.load(name, empty, **PARTITIONED[name])
        arrival = f", {EVENTS[name]}::DATE AS _ingested" * (name == "ga4_events")
        project.load_directly(
            name, f"SELECT *{arrival} FROM '{file}' WHERE {EVENTS[name]} >= '{since}'"
        )


def run(project, configuration, **options):
    bills = project.stand_in.executor.bills
    bills.clear()
    with measured() as sequence, project.open() as warehouse:
        reconcile(warehouse, configuration, **options)
    return sequence, list(bills)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--people", type=int, default=2_000)
    parser.add_argument("--steps", action="store_true", help="list the costliest statements")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        Emulator(Path(name)) as emulator,
        stood_in(emulator) as project,
    ):
        year = make_shop(Path(name) / "year", arguments.people, LAST_DAY)
        configuration = Configuration.model_validate_json((year / "config.json").read_text())
        load(project, year, "2000-01-01")
        runs = {"first build": run(project, configuration)}
        load(project, make_shop(Path(name) / "next", arguments.people, "2027-01-01"), LAST_DAY)
        runs["night"] = run(project, configuration)
        runs["nothing new"] = run(project, configuration)
        runs["rebuild"] = run(project, configuration, full=True)
        tables = [project.client.get_table(project.id(table)) for table in EVENTS]
        report(
            project.dataset, runs, sum(t.num_bytes for t in tables), sum(t.num_rows for t in tables)
        )
        for title, (sequence, bills) in runs.items() if arguments.steps else ():
            print(f"\n{title}: {' '.join(sequence.steps)}")
            for bill in sorted(bills, key=lambda bill: -bill.processed)[:10]:
                read = {path[2][:24]: size for path, size in bill.read.items() if size > 10_000}
                print(f"{bill.processed:>12,} {written(bill):32}{read}")


def written(bill):
    named = re.match(r"(?:CREATE TABLE|INSERT INTO|MERGE|DELETE FROM) \S+`\.`(\w+)", bill.text)
    return named[1][:30] if named else "(a read)"


def report(source, runs, event_bytes, events):
    print(f"{events:,} events in a year, {event_bytes / events:.0f} bytes each\n")
    heads = ("in sequence", "clustering", "source events", "all tables", "with minimums")
    print(" " * 12 + "".join(f"{head:>15}" for head in heads))
    shares = {}
    for title, (sequence, bills) in runs.items():
        read = sum((Counter(bill.read) for bill in bills), Counter())
        from_events = sum(
            size for path, size in read.items() if path[1] == source and path[2] in EVENTS
        )
        shares[title] = sum(bill.processed for bill in bills) / event_bytes
        minimums = sum(bill.billed for bill in bills) / 2**30
        print(
            f"{title:12}{sequence.others:>15}{sequence.clustering:>15}"
            f"{from_events / event_bytes:>15.2%}{shares[title]:>15.0%}{minimums:>11.1f} GiB"
        )
    print(f"\nBytes are shares of the source's event bytes. Estimates at ${DOLLARS_PER_TIB} a TiB:")
    for scale in SCALES:
        whole = event_bytes / events * scale / 2**40 * DOLLARS_PER_TIB
        rebuild, night = (whole * shares[title] for title in ("rebuild", "night"))
        print(f"{scale:>16,} events: a rebuild ${rebuild:,.2f}, a night ${night:,.2f}")


if __name__ == "__main__":
    main()
