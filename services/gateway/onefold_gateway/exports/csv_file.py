"""A run's table as a CSV file. It is streamed from the warehouse, and kept nowhere else."""

import re
from collections.abc import Callable, Generator, Iterable
from contextlib import AbstractContextManager
from datetime import date, datetime, time
from decimal import Decimal
from itertools import islice
from types import NoneType
from typing import Any

from pydantic_core import to_json

from onefold_common.contracts.exports import Output
from onefold_common.warehouse.protocol import Row, Warehouse
from onefold_common.warehouse.sql import column, query

_ROWS_PER_CHUNK = 10_000
# Where lists are separated by semicolons or tabs, a spreadsheet starts a new cell after those.
_FORMULA = re.compile(
    r"""(?:^|[;\t\r\n])(?=[ "\x00-\x08\x0b\x0c\x0e-\x1f]*[-=+@－＝＋＠])|^(?=[\t\r\n])"""
)
_ODD_START = re.compile(r"\x00[^\w\x00\[{]")  # among cells that each follow a NUL
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_HARMLESS: dict[type, Callable[[Any], str]] = {
    NoneType: lambda _: "",
    bool: lambda flag: "true" if flag else "false",
    int: str,
    float: str,
    Decimal: "{:f}".format,
    date: date.isoformat,
    datetime: datetime.isoformat,
    time: time.isoformat,
    bytes: bytes.hex,
}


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
    kinds = set(map(type, values))
    write = {kind: _HARMLESS.get(kind, _as_json if kind in (list, dict) else str) for kind in kinds}
    texts = [write[type(value)](value) for value in values]
    if kinds <= _HARMLESS.keys():
        return texts
    joined = "\0".join(["", *texts])
    if _ODD_START.search(joined) or any(mark in joined for mark in ";\t\r\n"):
        texts = [_FORMULA.sub(r"\g<0>'", text) for text in texts]
    return map(_quoted, texts) if any(mark in joined for mark in '",\r\n') else texts


def _as_json(value: object) -> str:
    if not value:
        return ""
    return to_json(value, bytes_mode="hex", inf_nan_mode="null", fallback=str).decode()


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
