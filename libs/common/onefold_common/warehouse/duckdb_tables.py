"""The tables and views of a DuckDB target, for the length of one transaction."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import count

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.errors import BadInput
from onefold_common.warehouse.duckdb_columns import folded, relation_columns
from onefold_common.warehouse.duckdb_dialect import quoted, render
from onefold_common.warehouse.duckdb_packs import PIECE, packed, unpacked
from onefold_common.warehouse.duckdb_session import Session
from onefold_common.warehouse.protocol import Layout
from onefold_common.warehouse.sql import identifier

_MARK = "Made by onefold"
_KINDS = f"""
    SELECT schema_name, name, IF(comment = '{_MARK}', kind, 'FOREIGN')
    FROM (SELECT 'TABLE' AS kind, table_name AS name, schema_name, database_name, comment
          FROM duckdb_tables()
          UNION ALL
          SELECT 'VIEW', view_name, schema_name, database_name, comment FROM duckdb_views())
    WHERE database_name = current_database()"""


def columns_in(session: Session, table: exp.Table) -> tuple[Column, ...] | None:
    with session.explaining():
        try:
            return relation_columns(session.connection.sql(f"FROM {render(table)}"))
        except (duckdb.CatalogException, duckdb.BinderException):
            return None


class Tables:
    """A table with packs is a view over its pieces: the plain `name/0`, and `name/1`, ..."""

    def __init__(self, session: Session, schema: str) -> None:
        self._session = session
        self._run = session.run
        self._schema = schema

    def kind(self, relation: exp.Table) -> str | None:
        """TABLE or VIEW if onefold made it, FOREIGN if someone else did."""
        return self._kinds.get(_key(relation))

    def require_free(self, relation: exp.Table) -> None:
        if self.kind(relation) == "FOREIGN":
            raise _foreign(relation)

    def append(self, table: exp.Table, rows: str, layout: Layout, files: str | None) -> int:
        """`files` are the Parquet files of a bulk load."""
        self.make_room(table, rows, layout.varied)
        if not (columns := packed(self._session, rows, files, layout.varied) if files else []):
            return self.insert(table, rows)
        if not self._pieces(table):
            self._run(f"ALTER TABLE {render(table)} RENAME TO {render(_piece(table, 0).this)}")
            self._kinds[_key(_piece(table, 0))] = self._kinds.pop(_key(table))
        pack = next(piece for number in count(1) if not self.kind(piece := _piece(table, number)))
        plain = [*layout.varied, *(column.name for column in columns if column.is_code)]
        self._create_table(pack, {column.name: column.type for column in columns}, plain)
        self._unite(table)
        values = ", ".join(f"{column.value} AS {quoted(column.name)}" for column in columns)
        return self.insert(pack, f"SELECT {values} FROM ({rows})")

    def make_room(
        self, table: exp.Table, rows: str | duckdb.Statement, uncompressed: Sequence[str]
    ) -> None:
        """Create the table, or the columns that it lacks."""
        if pieces := self._pieces(table):
            self.make_room(pieces[0], rows, uncompressed)
            self._unite(table)
            return
        shape = relation_columns(self._session.connection.sql(rows))
        types = {column.name: column.native_type for column in shape}
        if self.kind(table) is None:
            self._create_table(table, types, uncompressed)
            return
        if table.db != self._schema and self.kind(table) != "TABLE":
            raise _foreign(table)
        taken = {folded(column.name) for column in columns_in(self._session, table) or ()}
        for name, kind in types.items():
            if folded(name) not in taken:
                self._run(f"ALTER TABLE {render(table)} ADD {quoted(name)} {kind}")

    def insert(self, table: exp.Table, rows: str) -> int:
        into, *_ = self._pieces(table) or [table]
        ((added,),) = self._run(_insert(into, rows))
        return int(added)

    def insertion(self, table: exp.Table, rows: str) -> Callable[[], object]:
        """`insert` for later, parsed now."""
        usual = self._session.parsed(_insert(table, rows))
        return lambda: self.insert(table, rows) if self._pieces(table) else self._run(usual)

    def delete(self, table: exp.Table, test: str) -> None:
        plain, *packs = self._pieces(table) or [table]
        self._run(f"DELETE FROM {render(plain)} WHERE {test}")
        staying = "SELECT 1 FROM {} WHERE ({}) IS NOT TRUE LIMIT 1"
        emptied = [pack for pack in packs if not self._run(staying.format(render(pack), test))]
        for pack in packs:
            if pack in emptied:
                self.drop(pack)
            else:
                self._run(f"DELETE FROM {render(pack)} WHERE {test}")
        if emptied:
            self._unite(table)

    def define(self, view: exp.Table, rows: str) -> None:
        if self.kind(view) not in (None, "VIEW"):
            raise _foreign(view)
        self._create("VIEW", view, f"AS {rows}")

    def drop(self, relation: exp.Table) -> None:
        if self.kind(relation) in ("TABLE", "VIEW"):
            for each in (relation, *self._pieces(relation)):
                self._run(f"DROP {self._kinds.pop(_key(each))} {render(each)}")

    @cached_property
    def _kinds(self) -> dict[tuple[str, str], str]:
        return {(schema, name.lower()): kind for schema, name, kind in self._run(_KINDS)}

    def _create_table(self, table: exp.Table, types: dict[str, str], plain: Sequence[str]) -> None:
        columns = ", ".join(
            f"{quoted(name)} {kind}" + " USING COMPRESSION uncompressed" * (name in plain)
            for name, kind in types.items()
        )
        self._create("TABLE", table, f"({columns})")

    def _create(self, kind: str, relation: exp.Table, definition: str) -> None:
        name = f"{kind} {render(relation)}"
        verb = "CREATE OR REPLACE" if self.kind(relation) else "CREATE"
        self._run(f"{verb} {name} {definition}; COMMENT ON {name} IS '{_MARK}'")
        self._kinds[_key(relation)] = kind

    def _pieces(self, table: exp.Table) -> list[exp.Table]:
        if not self.kind(_piece(table, 0)):
            return []
        found = (PIECE.fullmatch(name) for schema, name in self._kinds if schema == table.db)
        numbers = sorted(int(m[2]) for m in found if m and m[1] == table.name.lower())
        return [_piece(table, number) for number in numbers]

    def _unite(self, table: exp.Table) -> None:
        plain, *packs = map(render, self._pieces(table))
        pieces = [f"FROM {plain}", *(unpacked(self._session, pack) for pack in packs)]
        self.define(table, " UNION ALL BY NAME ".join(pieces))


def _insert(table: exp.Table, rows: str) -> str:
    return f"INSERT INTO {render(table)} BY NAME ({rows})"


def _key(relation: exp.Table) -> tuple[str, str]:
    return relation.db, relation.name.lower()


def _piece(table: exp.Table, number: int) -> exp.Table:
    return exp.Table(this=identifier(f"{table.name}/{number}"), db=identifier(table.db))


def _foreign(relation: exp.Table) -> BadInput:
    return BadInput(
        f"The target already holds {relation.name}, which onefold did not make.",
        "Rename it, or choose another target.",
    )
