"""What a folder asks of each file format."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.errors import BadInput
from onefold_common.warehouse.fields import FieldPath
from onefold_common.warehouse.local.listing import File

MAX_COLUMNS = 10_000
FILE_INDEX = "file_index"  # DuckDB's count of the files that one call reads, from 0
# An address, a phone number, a hash or UUID, or a moment: no column is called so.
_VALUE = re.compile(
    r"[^@\s]{1,64}@[^@\s]{1,200}\.\w+|\+?\d{9,}|[0-9a-fA-F-]{32,}|[-\d]{10}[T ]\d\d:\d\d:\d\d.*"
)


class Shape(NamedTuple):
    columns: tuple[Column, ...]
    rows: int
    notes: dict[str, str]


class Batch(NamedTuple):
    """Files that one call reads."""

    files: Sequence[File]
    rows: exp.Select


class Format(Protocol):
    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        """The shape that holds these files and those `before` them, with these files' rows.

        It has no columns if the files are blank.
        """

    def as_written(self, shape: Shape, identifiers: Sequence[FieldPath]) -> Shape:
        """The shape in which no two of these fields' identifiers become one value."""

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        """Every row, as `shape.columns`."""

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]: ...

    def check(self, file: File) -> None:
        """Raise BadInput if this file is at fault. DuckDB's own complaints quote values."""


def holds_a_value(names: Iterable[str]) -> bool:
    """Names are shown, logged and sent to a language model, so no value may pass for one."""
    return any(_VALUE.fullmatch(name.strip()) for name in names)


def broken(file: File, cause: str, remedy: str, line: int | None = None) -> BadInput:
    where = file.name if line is None else f"{file.name}, line {line},"
    return BadInput(f"{where} {cause}.", remedy)
