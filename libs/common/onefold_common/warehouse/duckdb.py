"""The warehouse protocol on DuckDB."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path

import duckdb
from sqlglot import exp

from onefold_common.contracts.columns import Column
from onefold_common.errors import BadInput, Cancelled, Outage
from onefold_common.warehouse.duckdb_columns import relation_columns
from onefold_common.warehouse.duckdb_dialect import render
from onefold_common.warehouse.duckdb_errors import explained
from onefold_common.warehouse.duckdb_file import connected
from onefold_common.warehouse.local.source import open_source
from onefold_common.warehouse.protocol import Change, Layout, Row, Source
from onefold_common.warehouse.sql import identifier

_MARK = "Made by onefold"
_NO_ROWS = exp.Limit(expression=exp.Literal.number(0))
_MANY_ROWS = 2_000_000
_STREAM_BATCH = 10_000


class DuckDBWarehouse:
    """Reads a local source and keeps onefold's tables in `target`, or in memory without one."""

    bytes_billed = 0

    def __init__(
        self, source: Path | None, target: Path | None = None, root: Path | None = None
    ) -> None:
        if source and target and source.resolve() == target.resolve():
            raise BadInput("The source cannot be the target too.", "Name another file.")
        self._source_path, self._root = source, root
        self._resources = ExitStack()
        self._connection, self._file = self._resources.enter_context(connected(target))
        self._cancelled = threading.Event()
        self._scratch_count = 0
        self._in_transaction = self._is_writer = self._is_large = False

    @cached_property
    def source(self) -> Source:
        if self._source_path is None:
            raise BadInput("No source was named.")
        return open_source(self._source_path, self._connection, self._root)

    def external(self, name: str) -> exp.Table:
        return exp.Table(this=identifier(name), db=identifier("main"))

    def internal(self, name: str) -> exp.Table:
        return exp.Table(this=identifier(name), db=identifier(self._file.schema))

    def columns(self, table: exp.Table) -> tuple[Column, ...] | None:
        with self._explaining():
            try:
                return relation_columns(self._connection.sql(f"FROM {render(table)}"))
            except (duckdb.CatalogException, duckdb.BinderException):
                return None

    def estimate(self, query: exp.Query) -> int | None:
        return 0

    def rows(self, query: exp.Query, *, max_bytes: int | None = None) -> list[Row]:
        return self._run(render(query))

    def stream(self, query: exp.Query) -> Iterator[Row]:
        with self._explaining():
            result = self._connection.execute(render(query))
            while batch := result.fetchmany(_STREAM_BATCH):
                yield from batch

    def contents(self, table: exp.Table, limit: int | None = None) -> list[Row]:
        return self._run(f"FROM {render(table)} LIMIT {limit or 'ALL'}")

    def store(self, name: str, query: exp.Query, *, max_bytes: int | None = None) -> exp.Table:
        self._scratch_count += 1
        table = exp.Table(this=identifier(f"{name}_{self._scratch_count}"), db=identifier("temp"))
        self._run(f"CREATE TEMP TABLE {render(table.this)} AS {render(query)}")
        self._shed_cache()
        return table

    def step(self, name: str, query: exp.Query) -> exp.Table:
        return self.store(name, query)

    def store_all(self, queries: Mapping[str, exp.Query]) -> dict[str, exp.Table]:
        return {name: self.store(name, query) for name, query in queries.items()}

    def discard(self, *scratch: exp.Table) -> None:
        for table in scratch:
            if self._in_transaction and self._is_large:
                # A dropped table is held until COMMIT, but a dropped column is freed at once.
                for column in (self.columns(table) or ())[:-1]:
                    self._run(f"ALTER TABLE {render(table)} DROP {render(identifier(column.name))}")
            self._run(f"DROP TABLE IF EXISTS {render(table)}")

    def prepare(self) -> None:
        self._run(f"CREATE SCHEMA IF NOT EXISTS {self._file.schema}")

    @contextmanager
    def writing(self) -> Iterator[None]:
        with ExitStack() as held:
            if not self._is_writer:
                while not self._file.writer.acquire(timeout=0.1):
                    self._check()
                held.callback(self._file.writer.release)
                held.callback(setattr, self, "_is_writer", False)
                self._is_writer = True
            with self._transaction():
                yield

    def append_all(self, additions: Sequence[tuple[exp.Table, exp.Query, Layout]]) -> None:
        with self._transaction():
            for table, query, layout in additions:
                rows = render(query)
                self._make_room(table, rows, layout)
                if query.args.get("limit") != _NO_ROWS:
                    ((added,),) = self._run(f"INSERT INTO {render(table)} BY NAME ({rows})")
                    self._is_large |= added > _MANY_ROWS

    def define_views(self, views: Sequence[tuple[exp.Table, exp.Query]]) -> None:
        with self._transaction():
            for view, query in views:
                if self._kind(view) not in (None, "VIEW"):
                    raise _foreign(view)
                self._run(f"""CREATE OR REPLACE VIEW {render(view)} AS {render(query)};
                              COMMENT ON VIEW {render(view)} IS '{_MARK}'""")

    def drop(self, *relations: exp.Table) -> None:
        for relation in relations:
            if (kind := self._kind(relation)) in ("TABLE", "VIEW"):
                self._run(f"DROP {kind} {render(relation)}")

    def publish(self, changes: Sequence[Change], *, only_if: exp.Query | None = None) -> None:
        with self._transaction():
            if only_if is not None and self.rows(only_if) != [(True,)]:
                raise Outage("Another run changed the target meanwhile.", "Run again.")
            for change in changes:
                table, added = render(change.table), change.add
                if added and change.remove and _reads(added, change.table):
                    added = exp.select("*").from_(self.store("added", added))
                if change.remove is not None:
                    self._run(f"DELETE FROM {table} WHERE {render(change.remove)}")
                if added is not None:
                    self._run(f"INSERT INTO {table} BY NAME ({render(added)})")
                    self._shed_cache()

    def purge(self) -> None:
        self._run(f"CREATE TABLE IF NOT EXISTS {self._file.purge_mark} (due BOOLEAN)")
        self._file.written = True

    def cancel(self) -> None:
        self._cancelled.set()
        with suppress(duckdb.Error):  # already closed
            self._connection.interrupt()

    def close(self) -> None:
        try:
            self._resources.close()
        except duckdb.Error as error:
            raise explained(error) from None

    def _run(self, statement: str) -> list[Row]:
        with self._explaining():
            return self._connection.execute(statement).fetchall()

    def _shed_cache(self) -> None:
        if self._is_writer and self._is_large:
            with self._explaining():
                self._file.shed_cache(self._connection)

    def _check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("The work was cancelled.")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        self._check()
        try:
            yield
        except duckdb.Error as error:
            raise explained(error) from None

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        if self._in_transaction:
            yield
            return
        self._run("BEGIN")
        self._in_transaction = self._file.written = True
        try:
            yield
            self._run("COMMIT")
        except BaseException:
            with suppress(duckdb.Error):  # a failed COMMIT has already rolled back
                self._connection.execute("ROLLBACK")
            raise
        finally:
            self._in_transaction = False

    def _kind(self, relation: exp.Table) -> str | None:
        """TABLE or VIEW if onefold made it, FOREIGN if someone else did."""
        with self._explaining():
            found = self._connection.execute(
                """SELECT IF(comment = $mark, kind, 'FOREIGN')
                   FROM (SELECT 'TABLE' AS kind, table_name AS name, schema_name, database_name,
                                comment FROM duckdb_tables()
                         UNION ALL SELECT 'VIEW', view_name, schema_name, database_name, comment
                         FROM duckdb_views())
                   WHERE database_name = current_database() AND schema_name = $schema
                     AND lower(name) = lower($name)""",
                {"mark": _MARK, "schema": relation.db, "name": relation.name},
            ).fetchall()
        return str(found[0][0]) if found else None

    def _make_room(self, table: exp.Table, rows: str, layout: Layout) -> None:
        """Create the table, or the columns that it lacks."""
        with self._explaining():
            shape = relation_columns(self._connection.sql(rows))
        wanted = {column.name: f"{render(identifier(column.name))} {column.native_type}"
                  for column in shape}  # fmt: skip
        name, present = render(table), self.columns(table)
        if present is None:
            columns = ", ".join(
                spelled + " USING COMPRESSION uncompressed" * (column in layout.varied)
                for column, spelled in wanted.items()
            )
            self._run(f"CREATE TABLE {name} ({columns}); COMMENT ON TABLE {name} IS '{_MARK}'")
            return
        if table.db != self._file.schema and self._kind(table) != "TABLE":
            raise _foreign(table)
        taken = {column.name.lower() for column in present}
        for column, spelled in wanted.items():
            if column.lower() not in taken:
                self._run(f"ALTER TABLE {name} ADD COLUMN {spelled}")


def _reads(query: exp.Query, table: exp.Table) -> bool:
    return any((t.db, t.name) == (table.db, table.name) for t in query.find_all(exp.Table))


def _foreign(relation: exp.Table) -> BadInput:
    return BadInput(
        f"The target already holds {relation.name}, which onefold did not make.",
        "Rename it, or choose another target.",
    )
