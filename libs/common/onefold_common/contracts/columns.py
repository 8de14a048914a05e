"""The shape of a source table, in terms that every warehouse shares."""

from typing import Literal

from pydantic import Field

from onefold_common.contracts.base import Contract

DataType = Literal[
    "string", "integer", "float", "decimal", "boolean", "date", "datetime", "timestamp", "time",
    "bytes", "json", "struct", "other",
]  # fmt: skip


class Column(Contract):
    name: str
    type: DataType
    native_type: str = ""  # as the engine spells it, whole: `DECIMAL(10,2)`, `ARRAY<INT64>`
    repeated: bool = False
    fields: tuple["Column", ...] = ()


class Part(Contract):
    """A file, shard or partition: the unit in which a table changes."""

    name: str
    version: str | None  # changes when its rows do; None where the source cannot tell (a view)


class SourceTable(Contract):
    name: str
    columns: tuple[Column, ...]
    parts: tuple[Part, ...]
    rows: int | None = None  # from metadata; may be an estimate
    size_bytes: int | None = None
    partition_column: str | None = None
    withheld: tuple[str, ...] = ()  # columns under a policy tag: not in `columns`, never read
    types_inferred: bool = False  # read from text, so new rows may widen a column's type
    # The source's own memory of how to read it. Never data values.
    notes: dict[str, str] = Field(default_factory=dict)
