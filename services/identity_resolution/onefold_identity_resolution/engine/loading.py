"""Which parts of the source are read into the copies, and the reading itself.

A load's rows are appended at once, and stay unseen until a publication lists the load.
"""

import hashlib
import time
from bisect import bisect
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.columns import SourceTable
from onefold_common.contracts.configuration import Table, TableField
from onefold_common.errors import BadInput
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import MAX_COLUMNS
from onefold_common.profiles.reading import ROW, Reading
from onefold_common.profiles.state import Load, StoredTable
from onefold_common.profiles.tables import KEY_COLUMN
from onefold_common.warehouse.protocol import LOAD_COLUMN, Layout, Warehouse
from onefold_common.warehouse.sql import column, named, query, sql

FIRST_DAYS = timedelta(days=7)
BULK_ROWS = 250_000  # more are worth a look before they are read; fewer fit in memory
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Window(NamedTuple):
    """The events that a first reconciliation reads, besides the undated."""

    since: datetime
    until: datetime | None

    def holds(self, seen: exp.Expr) -> exp.Expr:
        return sql(
            "COALESCE(@seen BETWEEN @since AND @until, TRUE)",
            seen=seen,
            since=_micros(self.since),
            until=_micros(self.until) if self.until else 2**63 - 1,
        )


class TableChange(NamedTuple):
    stored: StoredTable  # as it will be
    added: dict[str, int]  # part -> load
    removed: tuple[int, ...] = ()
    relink: bool = False  # its links are made anew from the whole copy
    rows_read: int = 0
    dead: tuple[tuple[int, int], ...] = ()  # the loads between these are to be deleted
    holds_hashed_phones: bool = False

    @property
    def touches_rows(self) -> bool:
        return bool(self.added or self.removed or self.relink)

    @property
    def live(self) -> list[int]:
        return [load.number for load in self.stored.loads.values()]


def load_numbers() -> Iterator[int]:
    """Above those of any earlier attempt, even of one that was killed and is still writing."""
    first = time.time_ns() // 1_000_000 << 20
    return iter(range(first, first + (1 << 30)))


def plan_change(
    before: StoredTable | None,
    table: Table,
    live: SourceTable,
    wanted: Sequence[str],
    *,
    number: int,
    revision: int,
    numbers: Iterator[int],
    partial: bool,
    reload: bool,
) -> TableChange:
    """What it takes for the copy to hold the `wanted` parts as they are now."""
    _refuse_unfit(table, live)
    table = Table(
        name=table.name,
        type=table.type,
        time_column=table.time_column,
        time_format=table.time_format,
        fields=tuple(
            TableField(name=field.name, identifier_type=field.identifier_type)
            for field in sorted(table.identifier_fields, key=lambda field: field.name)
        ),
    )
    if before and not _columns(before.source) <= _columns(live):
        before = None  # a column's type has grown, so its rows move to a new copy
    reload = reload or before is None or _keyed_by(before.table) != _keyed_by(table)
    old = before.loads if before else {}
    versions = {part.name: part.version for part in live.parts}
    kept = {
        name: load
        for name, load in old.items()
        if not reload
        and load.version is not None
        and load.version == versions.get(name)
        and not load.partial
    }
    floor = next(numbers)
    added = {name: next(numbers) for name in wanted if name not in kept}
    removed = tuple(load.number for name, load in old.items() if name not in kept)
    earlier = before.dead if before else ()  # again, should a kill have come before their deletion
    staying = [load.number for load in kept.values()]
    dead = _gaps(staying, removed, floor) if added or removed else ()
    loads = {
        name: Load(number=load, version=versions[name], partial=partial)
        for name, load in added.items()
    }
    shape = hashlib.sha256(repr(sorted(_columns(live))).encode()).hexdigest()[:8]
    return TableChange(
        StoredTable(
            number=number,
            copy_name=before.copy_name if before else f"copy_{number}_{revision}_{shape}",
            table=table,
            source=live,
            loads=kept | loads,
            dead=dead or earlier,
            rows=before.rows if before else 0,
        ),
        added,
        removed=removed,
        dead=dead + earlier if dead else (),
        relink=reload or before is None or before.table != table,
    )


def additions(
    warehouse: Warehouse,
    kinds: Kinds,
    change: TableChange,
    window: Window | None,
    erased_keys: exp.Table | None,
    is_large: bool,
) -> tuple[exp.Table, exp.Query, Layout]:
    """What `append_all` needs to copy a change's new loads."""
    reading, source = Reading(change.stored, kinds), change.stored.source
    rows = query(
        f"SELECT {ROW}.*, @key FROM @rows AS {ROW} WHERE @wanted",
        key=named(reading.key(), KEY_COLUMN),
        rows=warehouse.source.scan(source, change.added),
        wanted=window.holds(reading.seen())
        if window and change.stored.table.type == "event"
        else True,
    )
    if erased_keys:
        rows = query(
            f"SELECT * FROM @rows AS {ROW} WHERE @key NOT IN (SELECT e.key FROM @erased AS e)",
            rows=rows,
            key=column(KEY_COLUMN, ROW),
            erased=erased_keys,
        )
    expected = (source.rows or 0) * len(change.added) // max(len(source.parts), 1)
    bulk = expected > BULK_ROWS and not (window or erased_keys)
    if source.rows is not None and expected <= BULK_ROWS:
        rows = warehouse.gathered(rows)
    layout = _layout(reading, is_large)._replace(bulk=bulk)
    return warehouse.internal(change.stored.copy_name), rows, layout


def _gaps(kept: list[int], removed: Sequence[int], floor: int) -> tuple[tuple[int, int], ...]:
    """Between the kept loads, where removed ones lie; and after them, where abandoned ones may."""
    bounds = [0, *sorted(kept), floor]
    places = {bisect(bounds, number) for number in removed} | {len(bounds) - 1}
    return tuple((bounds[place - 1], bounds[place]) for place in sorted(places))


def _layout(reading: Reading, is_large: bool) -> Layout:
    table, source = reading.stored.table, reading.stored.source
    types = {column.name: column.type for column in source.columns if not column.repeated}
    times = [
        name
        for wanted in (("date", "datetime", "timestamp"), ("integer",))
        for name in (table.time_column, source.partition_column)
        if name and table.type == "event" and types.get(name) in wanted
    ]
    identifiers = [s.path.name for s in reading.slots if types.get(s.path.name) == "string"]
    return Layout(
        partition_by=times[0] if times else None,
        cluster_by=(LOAD_COLUMN,),
        derived_from=(source.name,),
        varied=(LOAD_COLUMN, KEY_COLUMN, *identifiers * (is_large or table.type == "user")),
    )


def _refuse_unfit(table: Table, live: SourceTable) -> None:
    for name in (held.name for held in live.columns):
        if name.lower() in (LOAD_COLUMN, KEY_COLUMN):
            raise BadInput(f"onefold needs the name of {table.name}.{name}.", "Rename the column.")
    if len(table.identifier_fields) > MAX_COLUMNS:
        raise BadInput(f"{table.name} has more than {MAX_COLUMNS} identifier columns.")


def _columns(source: SourceTable) -> set[tuple[str, str]]:
    return {(column.name.lower(), column.native_type) for column in source.columns}


def _keyed_by(table: Table) -> list[str]:
    return [field.name for field in table.fields]


def _micros(moment: datetime) -> int:
    return (moment - _EPOCH) // timedelta(microseconds=1)
