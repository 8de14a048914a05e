"""How a CSV file is laid out: its separator, and its header beneath any title."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from onefold_common.warehouse.local.formats import MAX_COLUMNS, broken, holds_a_value
from onefold_common.warehouse.local.listing import File
from onefold_common.warehouse.local.text import MAX_ROW_BYTES, lines

_SEPARATORS = ",;\t|"
_HEAD_LINES = 200
_HEAD_ROWS = 60
_REMARK = re.compile(r":\s*$|\d[-/.:]\d")

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))


@dataclass(frozen=True)
class Layout:
    gzipped: bool
    separator: str
    skip: int  # rows above the header
    header: tuple[str, ...]  # as written

    @property
    def padded(self) -> bool:
        """Typed with a space after each separator."""
        return len(self.header) > 1 and all(cell.startswith(" ") for cell in self.header[1:])

    @property
    def names(self) -> list[str]:
        names: dict[str, str] = {}
        for position, cell in enumerate(self.header, 1):
            name = written = " ".join(cell.split()) or f"unnamed_column_{position}"
            while name.lower() in names:
                name = f"{written}_{position}" if name == written else f"{name}_"
            names[name.lower()] = name
        return list(names.values())


def find_layout(file: File) -> Layout | None:
    """None if the file is blank."""
    head = list(islice(lines(file), _HEAD_LINES))
    try:
        parsed = {each: _rows(head, each) for each in _SEPARATORS}
    except csv.Error:
        raise _too_long(file, None) from None
    separator = max(parsed, key=lambda separator: _regularity(parsed[separator]))
    rows = parsed[separator]
    if not any(map(_filled, rows)):
        if any(line.strip(f'{_SEPARATORS} \r\n"') for line in lines(file)):
            raise broken(file, f"has no header in its first {_HEAD_ROWS} rows", "Move it up.")
        return None
    skip = _header_row(rows)
    if len(rows[skip]) > MAX_COLUMNS:
        raise broken(file, f"has more than {MAX_COLUMNS:,} columns", "Leave some out.")
    if holds_a_value(rows[skip]):
        raise broken(file, "begins with values, not with a header", "Add a row of column names.")
    as_written = next(islice(csv.reader(head, delimiter=separator), skip, None))
    spaced = [
        " " * raw.startswith(" ") + cell for raw, cell in zip(as_written, rows[skip], strict=False)
    ]
    return Layout(file.gzipped, separator, skip, tuple(spaced))


def check_rows(file: File, layout: Layout) -> int:
    """The number of rows beneath the header that are not blank. Raises BadInput at a bad one."""
    reader = csv.reader(lines(file), delimiter=layout.separator, strict=True, skipinitialspace=True)
    width, count, line = len(layout.header), 0, 1
    try:
        for position, row in enumerate(reader):
            if position > layout.skip and _filled(row):
                if len(row) < width or any(row[width:]):
                    cause = f"does not have the header's {width} cells, but {len(row)}"
                    remedy = "Mend that row, and quote cells that hold a separator or a line break."
                    raise broken(file, cause, remedy, line)
                count += 1
            line = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            raise _too_long(file, line) from None
        remedy = 'Close each quote, and write a quote inside a cell as "".'
        raise broken(file, "has a stray quote", remedy, line) from None
    return count


def _too_long(file: File, line: int | None) -> Exception:
    cause = f"has a cell of more than {MAX_ROW_BYTES >> 20} MiB"
    return broken(file, cause, "Check that every quote is closed.", line)


def _rows(head: list[str], separator: str) -> list[list[str]]:
    return list(islice(csv.reader(head, delimiter=separator, skipinitialspace=True), _HEAD_ROWS))


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip(" "))


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """The right separator cuts most rows, the header too, into the same number of cells."""
    widths = Counter(len(row) for row in rows if _filled(row))
    cut = max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))
    return cut if cut[0] >= widths[1] or cut[0] > 1 else (0, 0)


def _header_row(rows: list[list[str]]) -> int:
    """A title fills few cells, from the left. A header's first cell may be blank."""
    filled = [number for number, row in enumerate(rows) if _filled(row)]
    ((width, _),) = Counter(len(rows[number]) for number in reversed(filled)).most_common(1)
    fullest = max(_filled(rows[number][:width]) for number in filled)
    for number in filled:
        row = rows[number]
        count = _filled(row)
        indexed = not row[0].strip() and count == width - 1
        # "Exported:", or a date, on a line that stops short of the last column
        remark = count == _filled(row[:count]) < fullest and any(map(_REMARK.search, row))
        if indexed or (not remark and (count > fullest / 2 or (len(row) >= width and count > 2))):
            return number
    return filled[0]
