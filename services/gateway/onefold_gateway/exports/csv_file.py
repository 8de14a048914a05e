"""A run's table as a CSV file. It is streamed from the warehouse, and kept nowhere else."""

import json
import re
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from datetime import date, time
from decimal import Decimal
from itertools import islice
from types import NoneType

from onefold_common.contracts.exports import Output
from onefold_common.warehouse.protocol import Row, Warehouse
from onefold_common.warehouse.sql import column, query

_ROWS_PER_CHUNK = 10_000
# Where lists are separated by semicolons or tabs, a spreadsheet starts a new cell after those.
_FORMULA = re.compile(
    r"""(?:^|[;\t\r\n])(?=[ "\x00-\x08\x0b\x0c\x0e-\x1f]*[-=+@－＝＋＠])|^(?=[\t\r\n])"""
)
_ODD_START = re.compile(r"\x00[^\w\x00]")  # among cells that each follow a NUL
_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def chunks(
    opening: AbstractContextManager[Warehouse], output: Output
) -> Generator[bytes, None, None]:
    with opening as warehouse:
        rows = warehouse.stream(
            query(
                "SELECT @columns FROM @table AS _output",
                columns=[column(name, "_output") for name in output.columns],
                table=warehouse.external(output.table),
            )
        )
        preamble = lines([(output.preamble,)]) if output.preamble else b""
        yield preamble + lines([output.columns]) + lines(islice(rows, _ROWS_PER_CHUNK))
        while chunk := lines(islice(rows, _ROWS_PER_CHUNK)):
            yield chunk


def lines(rows: Iterable[Row]) -> bytes:
    """Column by column, since most need no care: the `csv` module is several times slower."""
    columns = map(_cells, zip(*rows, strict=True))
    return "\r\n".join([*map(",".join, zip(*columns, strict=True)), ""]).encode()


def _cells(values: Row) -> Iterable[str]:
    if not set(map(type, values)) <= {str, NoneType}:
        return map(_cell, values)
    texts = [value or "" for value in values]
    joined = "\0".join(["", *texts])
    if _ODD_START.search(joined) or any(mark in joined for mark in '",;\t\r\n'):
        return map(_guarded, texts)
    return texts


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case int() | float():
            return str(value)
        case Decimal():
            return f"{value:f}"
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case list() | dict():
            return _guarded(json.dumps(value, ensure_ascii=False, default=str)) if value else ""
    return _guarded(str(value))


def _guarded(text: str) -> str:
    """Text that stays one cell, and no formula."""
    if text.isalnum():
        return text
    text = _FORMULA.sub(r"\g<0>'", text)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
