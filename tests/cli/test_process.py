"""What only a real process shows: terminals, signals, pipes and what gets imported."""

import os
import pty
import re
import resource
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import duckdb

from tests.cli.conftest import select

ONEFOLD = [sys.executable, "-m", "onefold"]
ODD_NAME = "[bold]x[red]\x1b]0;title\x07crm_è"


def at_a_terminal(arguments, react=lambda process, terminal, shown: False):
    """The exit status and all that was shown. `react` is called until it returns True."""
    terminal, theirs = pty.openpty()
    with subprocess.Popen(
        [*ONEFOLD, *arguments],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "200"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        shown, reacted = b"", False
        deadline = threading.Timer(90, process.kill)
        deadline.start()
        with suppress(OSError):  # Linux's way to say that the other end has closed
            while more := os.read(terminal, 65536):
                shown += more
                reacted = reacted or react(process, terminal, shown)
        os.close(terminal)
        process.wait()
        deadline.cancel()
        return process.returncode, shown.decode()


def test_a_terminal_gets_a_bar_and_obeys_no_name(shop):
    (shop / "crm.csv").rename(shop / f"{ODD_NAME}.csv")
    status, shown = at_a_terminal(["reconcile", "shop", "--out", "t.duckdb"])
    assert status == 0
    assert "━" in shown
    assert "[bold]x[red]\\x1b]0;title\\x07crm_è_bpp" in shown
    assert "\x07" not in shown


def test_erase_asks_first_at_a_terminal(target):
    def answer(word):
        return lambda _, terminal, shown: b"[y/N]" in shown and os.write(terminal, word)

    arguments = ["erase", target, "code=C1"]
    assert "anna@example.com" in at_a_terminal(arguments, answer(b"\n"))[1]
    assert select(target, "SELECT count(*) FROM crm_bpp") == [(3,)]
    assert at_a_terminal(arguments, answer(b"y\n"))[0] == 0
    assert select(target, "SELECT count(*) FROM crm_bpp") == [(2,)]


def test_ctrl_c_stops_a_query_and_leaves_no_target(shop):
    with duckdb.connect("endless.duckdb") as source:
        source.execute("""
            CREATE VIEW crm AS SELECT range AS code, 'a' AS email, now() AS updated_at
                FROM range(1e15::BIGINT);
            CREATE TABLE orders AS FROM 'shop/orders.csv'""")
    before = set(Path().iterdir())

    def interrupt(process, _terminal, shown):
        return re.search(rb"0:00:(?!00)", shown) and not process.send_signal(signal.SIGINT)

    arguments = ["reconcile", "endless.duckdb", "--out", "t.duckdb", "--config", "config.json"]
    status, shown = at_a_terminal(arguments, interrupt)
    assert status == 130
    assert shown.endswith("onefold: Interrupted.\r\n")
    assert set(Path().iterdir()) == before


def test_a_refused_write_is_named_and_the_next_run_succeeds(onefold, shop):
    arguments = ["reconcile", "shop", "--out", "t.duckdb", "--config", "config.json"]
    refused = subprocess.run(
        [*ONEFOLD, *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert refused.returncode == 1
    assert refused.stderr == "onefold: The target cannot be written: File too large.\n"
    onefold(*arguments)
    assert select("t.duckdb", "SELECT count(bpp_user_id) FROM crm_bpp") == [(3,)]


def test_a_run_that_spills_leaves_no_folder(shop):
    program = """
import os
from onefold_common.warehouse.duckdb_instance import start_ahead
from onefold_common.warehouse.opening import open_warehouse
from onefold_common.warehouse.sql import query
start_ahead()
with open_warehouse("shop", "t.duckdb") as warehouse:
    many = "SELECT a * b * 7919 AS n FROM UNNEST(@all) AS a, UNNEST(@all) AS b"
    warehouse.store("many", query(many.replace("@all", "GENERATE_ARRAY(1, 3000)")))
    print(os.listdir("t.duckdb.tmp"), flush=True)
os._exit(0)"""
    before = set(Path().iterdir())
    environment = os.environ | {"ONEFOLD_MEMORY_LIMIT": "40MB"}
    spilled = subprocess.check_output([sys.executable, "-c", program], env=environment)
    assert b".tmp" in spilled
    assert set(Path().iterdir()) == before


def test_a_full_disk_under_the_output_is_named(shop):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*ONEFOLD, "analyze", "shop"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 1
    assert done.stderr.startswith(b"onefold: The disk is full.")


def test_a_closed_pipe_is_no_error(shop):
    with subprocess.Popen(
        [*ONEFOLD, "analyze", "shop", "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert b"onefold" not in process.stderr.read()
    assert process.returncode == 141


def test_a_run_loads_no_server_library_and_needs_no_locale(shop):
    (shop / "crm.csv").rename(shop / "crm_è.csv")
    done = subprocess.run(
        [
            sys.executable,
            "-X",
            "importtime",
            "-m",
            "onefold",
            "reconcile",
            "shop",
            "--out",
            "t.duckdb",
        ],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
        text=True,
    )
    assert "crm_\\xe8_bpp" in done.stdout
    loaded = {
        line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()
    }
    assert "duckdb" in loaded
    assert not loaded & {"google", "faststream", "fastapi", "openai", "redis", "rich", "yaml"}
