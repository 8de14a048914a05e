"""`onefold reconcile` beside the peer: rebuilds, a new day, no news, and a tight memory limit.

    python -m benchmarks.reconcile [PEOPLE...]

Each figure is the median of several rounds, in which the commands take turns.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import duckdb

from benchmarks.shop.score import score
from benchmarks.shops import ONEFOLD, PEER, Timing, shop, timed

DAYS = {"ga4_events": "event_date", "orders": "COALESCE(strftime(ordered_at, '%Y%m%d'), 'undated')"}


def rounds_for(people: int) -> int:
    """A short command's time varies most, and costs least to measure again."""
    return 21 if people <= 10_000 else 7


def reconcile(source: Path, config: Path, target: Path, *options: str) -> Timing:
    return timed(ONEFOLD, "reconcile", source, "--out", target, "--config", config, *options)


def read_outputs(target: Path) -> float:
    start = time.perf_counter()
    with duckdb.connect(target, read_only=True) as db:
        views = """SELECT table_name FROM duckdb_columns()
                   WHERE schema_name = 'main' AND column_name = 'bpp_user_id'"""
        for (view,) in db.execute(views).fetchall():
            db.execute(f"SELECT bit_xor(hash(bpp_user_id)) FROM {view}").fetchall()
    return time.perf_counter() - start


def by_day(year: Path, folder: Path) -> None:
    """The shop with a file for each day of each event table."""
    shutil.copytree(year / "tables", folder, ignore=lambda *_: [f"{t}.parquet" for t in DAYS])
    with duckdb.connect() as db:
        for table, day in DAYS.items():
            (folder / table).mkdir()
            db.execute(f"""CREATE OR REPLACE TABLE dated AS
                           SELECT *, {day} AS day FROM '{year}/tables/{table}.parquet'""")
            for (name,) in db.execute("SELECT DISTINCT day FROM dated").fetchall():
                db.execute(f"""COPY (SELECT * EXCLUDE (day) FROM dated WHERE day = '{name}')
                               TO '{folder}/{table}/{name}.parquet'""")


def add_last_day(year: Path, before: Path, folder: Path) -> None:
    for file in (year / "tables").iterdir():
        if file.stem not in DAYS:
            shutil.copy(file, folder)
            continue
        duckdb.execute(f"""
            COPY (FROM '{file}' WHERE id NOT IN (SELECT id FROM '{before}/tables/{file.name}'))
            TO '{folder}/{file.stem}/last.parquet'""")


def measure(people: int, work: Path) -> dict[str, str]:
    year, eve = shop(people), shop(people, until="2026-12-31")
    config, daily = year / "config.json", work / "daily"
    ours, peers, base = (work / f"{name}.duckdb" for name in ("ours", "peer", "base"))
    by_day(eve, daily)
    from_days = reconcile(daily, config, base)
    add_last_day(year, eve, daily)

    rounds = []
    for _ in range(rounds_for(people)):
        # Each just before its own turn: on a virtual machine, memory just freed is cheaper to get.
        peers.unlink(missing_ok=True)
        peer = timed(sys.executable, PEER / "baseline.py", year, peers)
        ours.unlink(missing_ok=True)
        rebuild = reconcile(year / "tables", config, ours)
        reading = read_outputs(ours)
        size = ours.stat().st_size / peers.stat().st_size
        shutil.copy(base, ours)
        timed("sync")  # or the update would pay for writing out the copy
        day, nothing = (reconcile(daily, config, ours).seconds for _ in range(2))
        rounds.append((peer.seconds, rebuild.seconds + reading, day, nothing))
    peer_time, rebuild_time, day, nothing = map(median, zip(*rounds, strict=True))
    right = score(year, ours)

    ours.unlink()
    tight = reconcile(year / "tables", config, ours, "--memory-limit", "1GiB")
    return {
        "peer": f"{peer_time:.2f} s",
        "rebuild and read": f"{rebuild_time:.2f} s, {peer_time / rebuild_time:.2f}x",
        "rebuild from daily files": f"{from_days.seconds:.2f} s",
        "one new day": f"{day:.2f} s, {peer_time / day:.1f}x",
        "nothing new": f"{nothing:.2f} s",
        "file, to the peer's": f"{size:.2f}",
        "peak memory": f"{rebuild.peak_bytes / 2**30:.2f} GiB",
        "with a 1 GiB limit": f"{tight.seconds:.2f} s, {tight.peak_bytes / 2**30:.2f} GiB",
        "merged, split, lost": f"{right['merged']:.4%}, {right['split']:.4%}, {right['lost']}",
    }


if __name__ == "__main__":
    for people in map(int, sys.argv[1:] or (10_000, 100_000, 1_000_000)):
        print(f"{people:,} people")
        with tempfile.TemporaryDirectory() as folder:
            for name, figure in measure(people, Path(folder)).items():
                print(f"  {name:<26}{figure}", flush=True)
