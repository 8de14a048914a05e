"""Generated shops, and whole commands timed from outside."""

import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

PEER = Path(__file__).parent / "shop"
ONEFOLD = Path(sys.executable).with_name("onefold")
SHOPS = Path(os.environ.get("ONEFOLD_BENCH_SHOPS", Path(tempfile.gettempdir(), "onefold-shops")))

# In a small process of its own: a child's peak memory starts at its parent's size.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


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
    done = subprocess.run(
        [sys.executable, "-c", _MEASURE, *map(str, command)], stdout=subprocess.PIPE, check=True
    )
    seconds, peak = done.stdout.split()
    return Timing(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))
