"""What the commands print. Names and values are only ever text, whatever they hold."""

import sys
import time
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

QUIET_SECONDS = 2.0  # without a terminal, a run shorter than this prints no progress


class Step(Protocol):
    @property
    def step(self) -> str: ...
    @property
    def done(self) -> int: ...
    @property
    def total(self) -> int: ...


def printable(text: str) -> str:
    """Escapes what a terminal would obey: control characters, and those that turn text around."""
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in ("Cc", "Cs", "Zl", "Zp")
        or "\u202a" <= letter <= "\u202e"
        or "\u2066" <= letter <= "\u2069"
        else letter
        for letter in text
    )


def say(*lines: str) -> None:
    encoding = sys.stdout.encoding
    for line in lines:
        print(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def say_json(document: str) -> None:
    """JSON is UTF-8, whatever the locale."""
    sys.stdout.buffer.write(document.encode() + b"\n")


def complain(message: str) -> None:
    print(f"onefold: {printable(message)}", file=sys.stderr)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def table(header: Sequence[str], rows: Sequence[Sequence[str | int]]) -> list[str]:
    """Aligned lines, with numbers to the right."""
    numeric = [any(isinstance(row[n], int) for row in rows) for n in range(len(header))]
    cells = [
        [f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row]
        for row in (header, *rows)
    ]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, n: int) -> str:
        gap = " " * (widths[n] - _width(cell))
        return gap + cell if numeric[n] else cell + gap

    return ["  ".join(padded(cell, n) for n, cell in enumerate(row)).rstrip() for row in cells]


@contextmanager
def progress() -> Iterator[Callable[[Step], None]]:
    """A bar on a terminal. Elsewhere a line for each step, once the wait is long."""
    if not sys.stderr.isatty():
        started, shown = time.monotonic(), set()

        def line(now: Step) -> None:
            if time.monotonic() - started > QUIET_SECONDS and now.step not in shown:
                shown.add(now.step)
                print(f"[{now.done}/{now.total}] {printable(now.step)}", file=sys.stderr)

        yield line
        return
    from rich import progress as bars
    from rich.console import Console

    with bars.Progress(
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        bars.TextColumn("{task.description}", markup=False),
        console=Console(stderr=True),
        transient=True,
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda now: bar.update(
            task, description=printable(now.step), completed=now.done, total=now.total, refresh=True
        )


def _width(text: str) -> int:
    return sum(
        0 if unicodedata.combining(letter) else 1 + (unicodedata.east_asian_width(letter) in "WF")
        for letter in text
    )
