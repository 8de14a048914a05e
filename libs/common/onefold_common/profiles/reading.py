"""How one source table's rows are keyed and dated."""

from collections.abc import Collection
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.configuration import IdentifierType
from onefold_common.identifiers.fingerprints import fingerprint
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import MAX_WIDTH
from onefold_common.profiles.state import StoredTable
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.fields import FieldPath, find_field
from onefold_common.warehouse.protocol import LOAD_COLUMN
from onefold_common.warehouse.sql import column, named, query, sql
from onefold_common.warehouse.times import as_micros

ROW = "src"  # the alias of a source or copy in every query over its columns
SEPARATOR = "\x1f"  # between the items of an array of identifiers


class Slot(NamedTuple):
    path: FieldPath
    kind: IdentifierType
    place: int

    def raw(self) -> exp.Expr:
        text = self.path.text(ROW)
        if self.path.repeated:
            return sql("ARRAY_TO_STRING(@items, @separator)", items=text, separator=SEPARATOR)
        return text


class Reading:
    def __init__(self, stored: StoredTable, kinds: Kinds) -> None:
        self.stored = stored
        self.kinds = kinds
        self.slots = [
            Slot(self.path(field.name), kind, place)
            for place, (field, kind) in enumerate(kinds.slots(stored.table))
        ]
        self.in_pairs = len(self.slots) > MAX_WIDTH or any(s.path.repeated for s in self.slots)
        self.width = 2 if self.in_pairs else len(self.slots)

    def path(self, name: str) -> FieldPath:
        found = find_field(self.stored.source.columns, name)
        assert found, "the integrity check has seen every column that a run needs"
        return found

    def key(self) -> exp.Expr:
        """One number for a row's raw identifiers. It does not depend on their types or roles."""
        by_name = sorted(self.slots, key=lambda slot: slot.path.name)
        return fingerprint([s.raw() for s in by_name], [self.stored.number], self.kinds.salt)

    def raw_rows(self, rows: exp.Table | exp.Query, condition: exp.Expr) -> exp.Query:
        """(key, raw_0, ...) of keyed rows."""
        return query(
            f"SELECT @key AS key, @raws FROM @rows AS {ROW} WHERE @condition",
            key=column(KEY_COLUMN, ROW),
            raws=[named(slot.raw(), f"raw_{slot.place}") for slot in self.slots],
            rows=rows,
            condition=condition,
        )

    def seen(self) -> exp.Expr:
        """A row's time in microseconds."""
        table = self.stored.table
        if table.time_column is None:
            return sql("CAST(NULL AS INT64)")
        path = self.path(table.time_column)
        if not path.repeated:
            return as_micros(path.value(ROW), path.type, table.time_format)
        return sql(
            "(SELECT MIN(@micros) FROM UNNEST(@times) AS _time)",
            micros=as_micros(exp.column("_time"), path.type, table.time_format),
            times=path.value(ROW),
        )


def in_loads(numbers: Collection[int]) -> exp.Expr:
    """Constant, so that the warehouse can skip the other loads' blocks."""
    if not numbers:
        return exp.false()
    load, low, high = column(LOAD_COLUMN, ROW), min(numbers), max(numbers)
    within = sql("@load BETWEEN @low AND @high", load=load, low=low, high=high)
    if high - low < len(numbers):
        return within
    return sql("@within AND @load IN (@listed)", within=within, load=load, listed=sorted(numbers))
