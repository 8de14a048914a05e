"""How a CSV file is laid out: its separator, and its header beneath any title."""

import csv
import gzip
import io
import zlib
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from onefold_common.warehouse.local.formats import broken
from onefold_common.warehouse.local.listing import File

MAX_COLUMNS = 10_000
_SEPARATORS = ",;\t|"
_HEAD_BYTES = 1 << 17  # no more than the csv module takes in one field
_HEAD_ROWS = 60
_MAX_TITLE_ROWS = 20


@dataclass(frozen=True)
class Layout:
    separator: str
    skip: int  # rows above the header
    names: tuple[str, ...]  # blank where the header is


def read_head(file: File) -> str:
    try:
        with (gzip.open if file.gzipped else open)(file.path, "rb") as stream:
            head: bytes = stream.read(_HEAD_BYTES)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise broken(file, "is not a whole gzip file", "Compress or copy it again.") from None
    except OSError as error:
        raise broken(file, f"cannot be opened: {error.strerror}", "Let onefold read it.") from None
    if len(head) == _HEAD_BYTES:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1]
    try:
        return head.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = head.count(b"\n", 0, error.start) + 1
        raise broken(file, "is not UTF-8 text", "Save it as UTF-8.", line) from None


def find_layout(file: File) -> Layout:
    head = read_head(file)
    if "\0" in head:
        raise broken(file, "is not UTF-8 text", "Save it as UTF-8.")
    parsed = {separator: _rows(head, separator) for separator in _SEPARATORS}
    separator = max(parsed, key=lambda separator: _regularity(parsed[separator]))
    rows = parsed[separator]
    if not any(map(_filled, rows)):
        raise broken(file, "is empty", "Give it a header row, or remove it.")
    skip = _header_row(rows)
    if len(rows[skip]) > MAX_COLUMNS:
        raise broken(file, f"has more than {MAX_COLUMNS:,} columns", "Leave some out.")
    return Layout(separator, skip, _distinct(rows[skip]))


def _rows(head: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(head, newline=""), delimiter=separator), _HEAD_ROWS))


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator cuts most rows, the header too, into the same number of cells."""
    widths = Counter(len(row) for row in rows if _filled(row))
    cut = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    return cut if cut[0] >= widths[1] or cut[0] > 1 else (0, 0)


def _header_row(rows: list[list[str]]) -> int:
    """A title is much shorter than the rows beneath it, or fills few cells, from the left."""
    filled = [number for number, row in enumerate(rows) if _filled(row)]
    fullest = max(_filled(rows[number]) for number in filled)
    for number in filled[:_MAX_TITLE_ROWS]:
        row = rows[number]
        count = _filled(row)
        if count > min(fullest / 2, 2) or not row[0].strip():
            return number
    return filled[0]


def _distinct(header: list[str]) -> tuple[str, ...]:
    names: list[str] = []
    taken: set[str] = set()
    for cell in header:
        name, repeat = cell.strip(), 1
        while name and name.lower() in taken:
            repeat += 1
            name = f"{cell.strip()}_{repeat}"
        names.append(name)
        taken.add(name.lower())
    return tuple(names)
