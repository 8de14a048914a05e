"""A DuckDB file as a source, attached read-only.

DuckDB keeps no version of a table. While the file is untouched nothing is read; once it has
changed, each block of rows is hashed, so that an update copies only the blocks that differ.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column, Part, SourceTable
from onefold_common.errors import BadInput, Outage, UnreadableTable
from onefold_common.identifiers.fingerprints import realigned
from onefold_common.warehouse.duckdb_dialect import literal, quoted
from onefold_common.warehouse.duckdb_errors import explained
from onefold_common.warehouse.local.nodes import (
    Connection,
    call,
    cast,
    columns_of,
    fetch,
    fitted,
    no_rows,
    recent_parts,
    select_from,
    stored,
    thinned,
    whole_row,
    widened,
)
from onefold_common.warehouse.protocol import LOAD_COLUMN
from onefold_common.warehouse.shards import fold_shards
from onefold_common.warehouse.sql import column, named, sql, union_all

BLOCK_ROWS = 122_880 * 4  # whole row groups
_FILE = "file"  # the note that holds the file's size and time
_RELATIONS = """
    SELECT schema_name, table_name, false FROM duckdb_tables()
    WHERE database_name = $catalog AND NOT starts_with(schema_name, 'bpp_internal')
    UNION ALL
    SELECT schema_name, view_name, true FROM duckdb_views() WHERE database_name = $catalog"""


class _Relation(NamedTuple):
    table: exp.Table
    is_view: bool


class DatabaseSource:
    def __init__(self, path: Path, connection: Connection, *, confined: bool) -> None:
        self._path = path
        self._connection = connection
        self._confined = confined
        self._catalog = f"source_{sha256(bytes(path)).hexdigest()[:12]}"
        self._columns: dict[str, tuple[Column, ...]] = {}
        self._described: dict[str, SourceTable] = {}

    def tables(self) -> list[str]:
        if not self._members:
            raise BadInput(f"{self._path.name} holds no tables.")
        return list(self._members)

    def describe_ahead(self, names: Sequence[str]) -> None:
        """Nothing here waits for a server."""

    def describe(
        self, name: str, known: SourceTable | None = None, identifiers: Sequence[str] = ()
    ) -> SourceTable:
        members = self._members_of(name)
        files = (self._path, self._path.with_name(f"{self._path.name}.wal"))
        stamp = "-".join(f"{f.stat().st_size}-{f.stat().st_mtime_ns}" for f in files if f.exists())
        # A view may read other files or the clock, so only its rows can tell.
        has_view = any(self._relations[member].is_view for member in members)
        if known and known.notes.get(_FILE) == stamp and not has_view:
            return known
        if name not in self._described:
            with self._reading(name):
                blocks = [block for member in members for block in self._blocks(member)]
                self._described[name] = SourceTable(
                    name=name,
                    columns=widened(self._connection, [self._columns_of(m) for m in members]),
                    parts=tuple(part for part, _ in blocks),
                    rows=sum(rows for _, rows in blocks),
                    notes={_FILE: stamp},
                )
        return self._described[name]

    def parts_since(self, table: SourceTable, time_column: str, since: datetime) -> list[Part]:
        with self._reading(table.name):
            return recent_parts(self, self._connection, table, time_column, since)

    def scan(self, table: SourceTable, loads: Mapping[str, int] | None = None) -> exp.Query:
        with self._reading(table.name):
            if loads is None:
                return union_all([self._rows(m, table) for m in self._members_of(table.name)])
            selects: list[exp.Query] = []
            for part, number in loads.items():
                member, _, block = part.rpartition("#")
                rows = self._rows(member, table)
                if self._has_row_ids(member):
                    first = int(block) * BLOCK_ROWS
                    rows.where(column("rowid").between(first, first + BLOCK_ROWS - 1), copy=False)
                load = named(cast(exp.convert(number), "BIGINT"), LOAD_COLUMN)
                selects.append(rows.select(load, copy=False))
            return union_all(selects) if selects else no_rows(table, loads)

    def sample(self, table: SourceTable, rows: int) -> exp.Query:
        selects: list[exp.Query] = []
        with self._reading(table.name):
            for number, member in enumerate(self._members_of(table.name)):
                key = (
                    column("rowid") + number * 2**40
                    if self._has_row_ids(member)
                    else whole_row(self._columns_of(member))
                )
                selects.append(thinned(self._rows(member, table), key, rows / (table.rows or 1)))
        return union_all(selects)

    @cached_property
    def _relations(self) -> dict[str, _Relation]:
        """By name. A name that several schemas use is prefixed with its schema, except in main."""
        try:
            self._attach(self._connection)
        except duckdb.Error as error:
            if "lock" in str(error).replace(str(self._path), ""):
                cause = f"Another program is writing to {self._path.name}."
                raise Outage(cause, "Close it there, then try again.") from None
            raise BadInput(f"{self._path.name} cannot be opened as a DuckDB database.") from None
        found = self._connection.execute(_RELATIONS, {"catalog": self._catalog}).fetchall()
        uses = Counter(name.lower() for _, name, _ in found)
        return {
            name if schema == "main" or uses[name.lower()] == 1 else f"{schema}_{name}": _Relation(
                exp.table_(name, schema, self._catalog, quoted=True), is_view
            )
            for schema, name, is_view in found
        }

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        return fold_shards(self._relations)

    def _members_of(self, name: str) -> list[str]:
        if name not in self._members:
            raise UnreadableTable(name, f"{self._path.name} holds no table {name}.", "Put it back.")
        return self._members[name]

    def _attach(self, connection: Connection) -> None:
        path, catalog = literal(self._path), quoted(self._catalog)
        connection.execute(f"ATTACH IF NOT EXISTS {path} AS {catalog} (TYPE duckdb, READ_ONLY)")

    def _columns_of(self, member: str) -> tuple[Column, ...]:
        if member not in self._columns:
            table, is_view = self._relations[member]
            everything = select_from(table.copy(), [exp.Star()])
            if is_view and self._confined:  # it must do without any other file
                with duckdb.connect() as sealed:
                    self._attach(sealed)
                    sealed.execute("SET enable_external_access = false")
                    columns_of(sealed, everything)
            self._columns[member] = columns_of(self._connection, everything)
        return self._columns[member]

    def _has_row_ids(self, member: str) -> bool:
        hidden = any(c.name.lower() == "rowid" for c in self._columns_of(member))
        return not (hidden or self._relations[member].is_view)

    def _rows(self, member: str, table: SourceTable) -> exp.Select:
        values = fitted(table.columns, self._columns_of(member))
        return select_from(self._relations[member].table.copy(), values)

    def _blocks(self, member: str) -> list[tuple[Part, int]]:
        block = sql("DIV(rowid, @size)", size=BLOCK_ROWS) if self._has_row_ids(member) else sql("0")
        texts = [c for c in self._columns_of(member) if c.native_type == "VARCHAR"]
        shifted = [realigned(stored(text)) for text in texts]
        digest = call("hash", call("hash", whole_row(self._columns_of(member)), *shifted))
        values = [block, sql("COUNT(*)"), call("sum", digest)]
        summary = select_from(self._relations[member].table.copy(), values).group_by("1")
        names = sha256(repr([c.name for c in self._columns_of(member)]).encode()).hexdigest()[:8]
        return [
            (Part(name=f"{member}#{number}", version=f"{rows}-{digest:x}-{names}"), rows)
            for number, rows, digest in sorted(fetch(self._connection, summary))
        ]

    @contextmanager
    def _reading(self, name: str) -> Iterator[None]:
        try:
            yield
        except (duckdb.InterruptException, duckdb.OutOfMemoryException) as error:
            raise explained(error) from None
        except duckdb.PermissionException:
            cause = f"The view {name} reads from outside {self._path.name}."
            raise UnreadableTable(name, cause, "Store its rows as a table.") from None
        except duckdb.Error as error:
            cause = f"DuckDB cannot read {name} in {self._path.name} ({type(error).__name__})."
            raise UnreadableTable(name, cause, "Check that a query on it works.") from None
