"""Generated shops, and whole commands timed from outside."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

PEER = Path(__file__).parent / "shop"
ONEFOLD = Path(sys.executable).with_name("onefold")
SHOPS = Path(os.environ.get("ONEFOLD_BENCH_SHOPS", Path(tempfile.gettempdir(), "onefold-shops")))


@dataclass(frozen=True, order=True)
class Timing:
    seconds: float
    peak_bytes: int


def shop(people: int, seed: int = 1, until: str = "2027-01-01") -> Path:
    """Made once, and kept in SHOPS."""
    folder = SHOPS / f"{people}-{seed}-{until}"
    if not (folder / "config.json").exists():
        options = ["--people", people, "--seed", seed, "--until", until]
        timed(sys.executable, PEER / "make_shop.py", folder, *options)
    return folder


def timed(*command: object) -> Timing:
    start = time.perf_counter()
    process = subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed")
    return Timing(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
