"""A run's table as a CSV file. It is streamed from the warehouse, and kept nowhere else."""

import csv
import io
import json
import re
from collections.abc import Generator, Iterable
from contextlib import AbstractContextManager
from datetime import date, time
from decimal import Decimal
from itertools import islice

from onefold_common.contracts.exports import Output
from onefold_common.warehouse.protocol import Row, Warehouse
from onefold_common.warehouse.sql import column, query

_ROWS_PER_CHUNK = 10_000
# Where lists are separated by semicolons or tabs, a spreadsheet starts a new cell after those.
_FORMULA = re.compile(
    r"""(?:^|[;\t\r\n])(?=[ "\x00-\x08\x0b\x0c\x0e-\x1f]*[-=+@－＝＋＠])|^(?=[\t\r\n])"""
)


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
        head = [(output.preamble,)] * bool(output.preamble) + [output.columns]
        yield lines([*head, *islice(rows, _ROWS_PER_CHUNK)])
        while chunk := lines(islice(rows, _ROWS_PER_CHUNK)):
            yield chunk


def lines(rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return value if value.isalnum() else _FORMULA.sub(r"\g<0>'", value)
    match value:
        case bool():
            return "true" if value else "false"
        case None | int() | float():
            return value
        case Decimal():
            return f"{value:f}"
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.hex()
        case list() | dict():
            return _cell(json.dumps(value, ensure_ascii=False, default=str)) if value else None
    return _cell(str(value))
