"""The real command, killed at any point and run twice at once."""

import shutil
import subprocess
import sys
import time

import pytest

from tests.engine.workbench import SHOP, Workbench

# Dies before its nth statement, or after the last if there are fewer.
KILLED = """
import itertools, os, signal, sys
from onefold.main import run
from onefold_common.warehouse.duckdb import DuckDBWarehouse
from onefold_common.warehouse.duckdb_session import Session

execute, seen = Session.run, itertools.count()
def dying(self, statement):
    if sys.argv[1] in (str(next(seen)), statement):
        os.kill(os.getpid(), signal.SIGKILL)
    return execute(self, statement)
Session.run = dying
DuckDBWarehouse.close = lambda self: os.kill(os.getpid(), signal.SIGKILL)
run(sys.argv[2:])
"""
COMMAND = "from onefold.main import main; main()"


def people(start, stop):
    return [{"id": f"e{start}-{n}", "code": f"u{n // 3}", "cookie": f"c{n // 2}", "at": n % 9}
            for n in range(start, stop)]  # fmt: skip


def state(bench):
    tables = ["crm_bpp", "events_bpp", "bpp_users", "bpp_merges"]
    return [bench.select(f"FROM {table} ORDER BY ALL") for table in tables]


def arguments(bench):
    return ["reconcile", str(bench.source), "--out", str(bench.target)]


@pytest.fixture(scope="module")
def update(tmp_path_factory):
    """A target with an update waiting, and its state before and after that."""
    bench = Workbench(tmp_path_factory.mktemp("crashes"), SHOP)
    bench.write("crm", [{"id": f"a{n}", "code": f"u{n}", "email": f"{n}@x.it"} for n in range(99)])
    bench.write("events/1", people(0, 400))
    bench.reconcile()
    saved, before = shutil.copy(bench.target, bench.source.parent / "saved"), state(bench)
    bench.write(
        "crm", [{"id": f"a{n}", "code": f"u{n}", "email": f"{n // 2}@x.it"} for n in range(99)]
    )
    bench.write("events/2", people(300, 600))
    bench.reconcile()
    return bench, saved, before, state(bench)


@pytest.fixture
def waiting(update):
    bench, saved, before, after = update
    shutil.copy(saved, bench.target)
    assert before != after
    return bench, before, after


@pytest.mark.parametrize("moment", ["9", "40", "80", "COMMIT", "after the commit"])
def test_a_killed_run_leaves_a_whole_state_and_the_next_finishes_it(waiting, moment):
    bench, before, after = waiting
    killed = subprocess.run([sys.executable, "-c", KILLED, moment, *arguments(bench)], check=False)
    assert killed.returncode == -9
    assert state(bench) == (after if moment == "after the commit" else before)
    bench.reconcile()
    assert state(bench) == after


@pytest.mark.parametrize("moment", ["30", "COMMIT"])
def test_a_killed_first_run_publishes_nothing_and_the_next_does_it_all(tmp_path, moment):
    whole, killed = (Workbench(tmp_path / name) for name in ("whole", "killed"))
    for bench in (whole, killed):
        bench.write("events", people(0, 400))
    whole.reconcile()
    (config := tmp_path / "config.json").write_text(killed.configuration.model_dump_json())
    command = [sys.executable, "-c", KILLED, moment, *arguments(killed), "--config", config]
    assert subprocess.run(command, check=False).returncode == -9
    assert killed.select("FROM duckdb_tables()") == []
    killed.reconcile()
    assert killed.ids() == whole.ids()


def test_a_run_killed_while_the_file_grows(waiting):
    bench, before, after = waiting
    size = bench.target.stat().st_size
    with subprocess.Popen([sys.executable, "-c", COMMAND, *arguments(bench)]) as process:
        while process.poll() is None and bench.target.stat().st_size == size:
            time.sleep(0.0005)
        process.kill()
    assert state(bench) in (before, after)
    bench.reconcile()
    assert state(bench) == after


def test_two_runs_at_once_take_turns(waiting):
    bench, _, after = waiting
    runs = [subprocess.Popen([sys.executable, "-c", COMMAND, *arguments(bench)]) for _ in range(2)]
    assert [run.wait() for run in runs] == [0, 0]
    assert state(bench) == after
