"""What the rows just copied turn out to be, and whose fault it is when they cannot be read."""

from collections.abc import Sequence

from sqlglot import exp

from onefold_common.errors import BadInput, UnreadableTable
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.reading import ROW, Reading, in_loads
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql, union_all
from onefold_identity_resolution.engine.loading import TableChange

# A date that does not begin with its year: 01/02/2026, 1 Feb 2026, Feb 1, 2026.
_SPELLED = r"^\s*(?:\d\d?[-/. ](?:\d\d?|\pL{3,}\.?)|\pL{3,}\.? \d\d?,?)[-/. ]\d\d"

_COUNTS = f"""
    SELECT @number, COUNT(*), COUNTIF(@hashed_phone), COUNTIF(@unread_date)
    FROM @copy AS {ROW} WHERE @added"""


class CopyFailed(Exception):
    """A table that looked sound could not be read to its end."""

    def __init__(self, error: BadInput, changes: Sequence[TableChange]) -> None:
        self._error = error
        self._changes = [change for change in changes if change.added]

    def faults(self, warehouse: Warehouse) -> list[UnreadableTable]:
        """Reads each table alone if the error names none. Raises it if all of them can be read."""
        if isinstance(self._error, UnreadableTable):
            return [self._error]
        faults = []
        for change in self._changes:
            name = change.stored.table.name
            try:
                rows = warehouse.source.scan(change.stored.source, change.added)
                warehouse.discard(warehouse.store("trial", rows))
            except BadInput as error:
                cause = f"The table {name} cannot be read. {error.cause}"
                faults.append(UnreadableTable(name, cause, error.remedy))
        if not faults:
            raise self._error from None
        return faults


def counted(
    warehouse: Warehouse, kinds: Kinds, changes: Sequence[TableChange]
) -> list[TableChange]:
    """The changes, each with what is known of the rows that it read."""
    by_number = {change.stored.number: change for change in changes}
    counts = [_counts(warehouse, kinds, change) for change in changes if change.added]
    for number, rows, hashed, unread in warehouse.rows(union_all(counts)) if counts else ():
        table = by_number[number].stored.table
        if unread:
            raise UnreadableTable(
                table.name,
                f"{table.name}.{table.time_column} holds dates as text, and they could be day "
                "first or month first, or stand beside values that are no dates.",
                "Give the table a time_format, such as %d/%m/%Y.",
            )
        by_number[number] = by_number[number]._replace(
            rows_read=rows, holds_hashed_phones=bool(hashed)
        )
    return list(by_number.values())


def _counts(warehouse: Warehouse, kinds: Kinds, change: TableChange) -> exp.Query:
    reading, table = Reading(change.stored, kinds), change.stored.table
    hashed = [
        sql("REGEXP_CONTAINS(@raw, '[0-9a-fA-F]{64}')", raw=slot.raw())
        for slot in reading.slots
        if slot.kind.format == "phone"
    ]
    unread: exp.Expr = exp.false()
    if table.time_column and not table.time_format:
        time = reading.path(table.time_column)
        if time.type == "string" and not time.repeated:
            unread = sql("REGEXP_CONTAINS(@text, @spelled)", text=time.text(ROW), spelled=_SPELLED)
    return query(
        _COUNTS,
        number=change.stored.number,
        hashed_phone=exp.or_(exp.false(), *hashed),
        unread_date=unread,
        copy=warehouse.internal(change.stored.copy_name),
        added=in_loads(change.added.values()),
    )
