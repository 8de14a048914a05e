"""What a folder asks of each file format."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.errors import BadInput
from onefold_common.warehouse.local.listing import File


@dataclass(frozen=True)
class Shape:
    columns: tuple[Column, ...]
    rows: int = 0
    notes: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Batch:
    """Files that one call reads. DuckDB's `file_index` counts them from 0."""

    files: Sequence[File]
    rows: exp.Select


class Format(Protocol):
    def inspect(self, files: Sequence[File], before: Shape | None) -> Shape:
        """The shape that holds these files and those `before` them, with these files' rows."""

    def read(self, files: Sequence[File], shape: Shape) -> list[Batch]:
        """Every row, as `shape.columns`."""

    def sample(self, files: Sequence[File], shape: Shape, rows: int) -> list[Batch]: ...

    def fault(self, file: File, message: str) -> BadInput:
        """DuckDB's complaint about a file, in words that quote none of it."""


def broken(file: File, cause: str, remedy: str, line: int | None = None) -> BadInput:
    where = file.name if line is None else f"{file.name}, line {line},"
    return BadInput(f"{where} {cause}.", remedy)


def line_number(message: str) -> int | None:
    match = re.search(r"\bline:? (\d+)", message.partition("\n")[0], re.IGNORECASE)
    return int(match[1]) if match else None
